"""Finds where a function sets something only if it is unset, as in `if x is None: x = f()`."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .definitions import Definition
from .references import References
from .syntax import calls, declared_names, root_name, searched_in, tail_name
from .writes import changed_objects, is_assigned, receiver, variable_of

_NOT_FOUND = {"KeyError", "LookupError", "AttributeError", "NameError"}


class Memo(NamedTuple):
    variable: str  # `a` for `a.b[c] = d`
    line: int
    has_keys: bool
    guarded: range  # the lines that run only if it is unset


def memos(function: Definition, filled: Collection[str]) -> set[Memo]:
    """`filled` names the containers that some function of its module adds to."""
    body = function.body
    nodes = [node for statement in body for node in ast.walk(statement)]
    declared = declared_names(nodes)
    copies: dict[str, list[ast.expr]] = {}
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            copies.setdefault(node.targets[0].id, []).append(node.value)
    variables = (node for node in nodes if isinstance(node, ast.Name) and node.id in declared)
    stores = [*changed_objects(body), *(n for n in variables if isinstance(n.ctx, ast.Store))]
    # An object of the module may store what it is given, as in `CACHE.set(key, value)`.
    receivers = (found for call in function.bare_calls for found in receiver(call))
    stores += (found for found in receivers if _is_outer(found, function))
    defaults = (call for call in calls(body) if tail_name(call) == "setdefault")
    found = {Memo(root_name(call), call.lineno, True, _lines(call, call)) for call in defaults}
    for test, lines in _guards(nodes, body) if stores or function.bare_calls else ():
        tested = _names([test])
        tested |= _names([value for name in tested for value in copies.get(name, ())])
        for store in stores:
            if store.lineno in lines and tail_name(store) in tested:
                variable = variable_of(store, function.class_variables)
                found.add(Memo(variable, store.lineno, not is_assigned(store), lines))
        # A helper may do the storing, as in `if key not in table: load(key)`.
        helpers = [call.lineno for call in function.bare_calls if call.lineno in lines]
        for table in (part for part in searched_in(test) if tail_name(part) in filled):
            variable = variable_of(table, function.class_variables)
            found.update(Memo(variable, line, True, lines) for line in helpers)
    return found


def _guards(nodes: Sequence[ast.AST], body: Sequence[ast.stmt]) -> Iterator[tuple[ast.AST, range]]:
    """List each test, with the lines that it may skip."""
    for node in nodes:
        if isinstance(node, ast.If):
            returns = any(isinstance(part, ast.Return) for part in node.body)
            yield node.test, _lines(node, body[-1] if returns else node)
        elif isinstance(node, ast.Try) and _NOT_FOUND & _caught(node):
            yield node.body[0], _lines(node, body[-1])
        elif isinstance(node, ast.Assign) and isinstance(node.value, (ast.BoolOp, ast.IfExp)):
            yield node.value, _lines(node, node)


def _lines(first: ast.stmt | ast.expr, last: ast.stmt | ast.expr) -> range:
    return range(first.lineno, (last.end_lineno or last.lineno) + 1)


def _caught(node: ast.Try) -> set[str]:
    return _names([handler.type for handler in node.handlers if handler.type])


def _is_outer(node: ast.expr, function: Definition) -> bool:
    return isinstance(node, ast.Name) and node.id in function.body_references.names


def _names(nodes: Sequence[ast.AST]) -> set[str]:
    return set(References.of(nodes, with_annotations=False).lines)
