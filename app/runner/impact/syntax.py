"""Small questions about Python's syntax trees."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SCOPES = (*FUNCTIONS, ast.ClassDef, ast.Lambda, ast.comprehension)


def walk(nodes: Iterable[ast.AST], with_annotations: bool) -> Iterator[ast.AST]:
    pending = list(nodes)
    for node in pending:
        yield node
        is_docstring = type(node) is ast.Expr and type(node.value) is ast.Constant
        if not is_docstring and (with_annotations or not isinstance(node, ast.arg)):
            pending += ast.iter_child_nodes(node)


def own_nodes(function: ast.AST) -> Iterator[ast.AST]:
    """Walk a function, but not into those that it defines."""
    pending = list(ast.iter_child_nodes(function))
    for node in pending:
        yield node
        if not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)


def imported_words(node: ast.Import | ast.ImportFrom) -> list[str]:
    """Return `a`, `b` and `c` for `from a.b import c`. The first is "" if it is relative."""
    module = ["." * node.level + (node.module or "")] if isinstance(node, ast.ImportFrom) else []
    return ".".join([*module, *(alias.name for alias in node.names)]).split(".")


def calls(nodes: Iterable[ast.AST]) -> Iterator[ast.Call]:
    return (node for node in walk(nodes, with_annotations=False) if isinstance(node, ast.Call))


def bare_calls(statement: ast.AST) -> list[ast.Call]:
    """List the calls that are made for their effect alone."""
    values = (node.value for node in ast.walk(statement) if isinstance(node, ast.Expr))
    return [value for value in values if isinstance(value, ast.Call)]


def tail_name(node: ast.AST) -> str:
    """Return `c` for `a.b.c(x)`."""
    while isinstance(node, (ast.Call, ast.Subscript)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def root_name(node: ast.AST) -> str:
    """Return `a` for `a.b.c(x)`."""
    while isinstance(node, (ast.Call, ast.Subscript, ast.Attribute)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")


def local_names(function: ast.AST) -> set[str]:
    """List a function's own variables, which hide a module's."""
    found, declared = set(), set()
    for node in own_nodes(function):
        if isinstance(node, ast.arg):
            found.add(node.arg)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            found.add(node.id)
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            declared.update(node.names)
        elif isinstance(node, ast.alias):
            found.add(node.asname or node.name.partition(".")[0])
        elif name := vars(node).get("name"):  # a definition, `except … as`, or a pattern
            found.add(name)
    return found - declared


def declared_names(nodes: Iterable[ast.AST]) -> set[str]:
    """List the names that these nodes declare `global` or `nonlocal`."""
    statements = (node for node in nodes if isinstance(node, (ast.Global, ast.Nonlocal)))
    return {name for statement in statements for name in statement.names}


def searched_in(code: ast.AST) -> Iterator[ast.expr]:
    """List each `b` of an `a in b` or an `a not in b`."""
    for node in ast.walk(code):
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)):
            yield node.comparators[0]


def stored_names(function: ast.AST) -> set[str]:
    """List what a function, or one inside it, assigns to."""
    names = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}


def first_line(node: ast.AST) -> int:
    decorators = vars(node).get("decorator_list")
    return int(vars(decorators[0] if decorators else node)["lineno"])
