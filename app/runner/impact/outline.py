"""Splits Python source into definitions."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Union

from .definitions import ASSIGNMENT, CLASS, EFFECT, FUNCTION, IMPORT, Definition
from .syntax import first_line, local_names, tail_name

_Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
_NOT_ON_IMPORT = ("__name__ == '__main__'", "TYPE_CHECKING")
_CONTAINER = re.compile("list|dict|set|deque|counter|cache", re.IGNORECASE)


@dataclass(frozen=True)
class _Place:
    path: str
    owners: tuple[str, ...] = ()
    conditions: tuple[ast.AST, ...] = ()
    branch: str = ""
    top: ast.stmt | None = None  # the outermost class
    class_variables: frozenset[str] = frozenset()


def outline(path: str, source: bytes) -> list[Definition]:
    """List a module's definitions in their order. It raises what `ast.parse` raises."""
    return list(_block(ast.parse(source).body, _Place(path)))


def main_blocks(source: bytes) -> tuple[str, ...]:
    """Describe what a module runs only as a program, which its outline leaves out."""
    nodes = ast.walk(ast.parse(source)) if b"__main__" in source else ()
    branches = (node for node in nodes if isinstance(node, ast.If))
    return tuple(ast.dump(node) for node in branches if "__main__" in ast.dump(node.test))


def _block(statements: Sequence[ast.stmt], place: _Place) -> Iterator[Definition]:
    for node in statements:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield _function(node, place)
        elif isinstance(node, ast.ClassDef):
            heading = [*node.decorator_list, *node.bases, *node.keywords]
            yield _definition(node, place, CLASS, [node.name], heading)
            inside = replace(place, owners=(*place.owners, node.name), top=place.top or node)
            yield from _block(node.body, replace(inside, class_variables=_containers(node)))
        elif isinstance(node, ast.If):
            is_skipped = ast.unparse(node.test).endswith(_NOT_ON_IMPORT)
            is_skipped &= isinstance(node.test, (ast.Name, ast.Attribute, ast.Compare))
            yield from _branch([] if is_skipped else node.body, place, "if", [node.test])
            yield from _branch(node.orelse, place, "else", [node.test])
        elif isinstance(node, ast.Try) and _only_defines(node):
            # Which branch runs depends on all that is tried.
            tried = [*node.body, *(handler.type for handler in node.handlers if handler.type)]
            yield from _branch(node.body, place, "try", tried)
            for handler in node.handlers:
                yield from _branch(handler.body, place, "except", tried)
            yield from _branch([*node.orelse, *node.finalbody], place, "else", tried)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            yield from _imports(node, place)
        elif not isinstance(node, ast.Pass):
            yield _statement(node, place)


def _containers(made: ast.ClassDef) -> frozenset[str]:
    """List the lists, dicts and sets that all instances of a class share."""
    return frozenset(
        tail_name(node.target if isinstance(node, ast.AnnAssign) else node.targets[0])
        for node in made.body
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value
        if isinstance(node.value, (ast.List, ast.Dict, ast.Set))
        or _CONTAINER.search(tail_name(node.value))
    )


def _only_defines(node: ast.Try) -> bool:
    return all(isinstance(child, (ast.Import, ast.ImportFrom, ast.Assign)) for child in node.body)


def _branch(
    statements: Sequence[ast.stmt], place: _Place, name: str, conditions: Iterable[ast.AST]
) -> Iterator[Definition]:
    inner = replace(place, conditions=(*place.conditions, *conditions), branch=place.branch + name)
    return _block(statements, inner)


def _definition(
    node: ast.stmt, place: _Place, kind: str, names: Iterable[str], heading: Iterable[ast.AST]
) -> Definition:
    lines = range(first_line(node), node.lineno + 1) if kind == CLASS else _span(node)
    parts = [*place.conditions, *heading, *getattr(node, "type_params", ())]
    spans = list(map(_span, (place.top or node, *place.conditions)))
    return Definition(
        place.path, kind, (*names,), place.owners, lines, node, parts, place.branch, spans
    )


def _span(node: ast.AST) -> range:
    return range(first_line(node), vars(node)["end_lineno"] + 1)


def _function(node: _Function, place: _Place) -> Definition:
    returns = [ast.arg("return", node.returns)] if node.returns else []
    found = _definition(
        node, place, FUNCTION, [node.name], [*node.decorator_list, node.args, *returns]
    )
    found.body = node.body[found.docstring is not None :] or [ast.Pass()]
    found.class_variables = place.class_variables
    return found


def _imports(node: ast.Import | ast.ImportFrom, place: _Place) -> Iterator[Definition]:
    for alias in node.names:
        if isinstance(node, ast.Import):
            alone: ast.stmt = ast.Import([alias])
        else:
            alone = ast.ImportFrom(node.module, [alias], node.level)
        is_future = getattr(node, "module", "") == "__future__"
        kind = EFFECT if alias.name == "*" or is_future else IMPORT
        name = alias.asname or alias.name.rpartition(".")[2]
        yield _definition(
            node, place, kind, [] if is_future else [name], [ast.copy_location(alone, node)]
        )


def _statement(node: ast.stmt, place: _Place) -> Definition:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return _definition(node, place, ASSIGNMENT, ["__doc__"], [node])
    bound = sorted(local_names(ast.Module([node], [])))
    targets = getattr(node, "targets", [getattr(node, "target", None)])
    assigns = isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Delete))
    is_plain = assigns and not any(
        isinstance(part, (ast.Attribute, ast.Subscript))
        for target in targets
        if target
        for part in ast.walk(target)
    )
    return _definition(node, place, ASSIGNMENT if is_plain else EFFECT, bound, [node])
