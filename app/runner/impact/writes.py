"""Finds the variables and objects that a piece of Python changes."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from .syntax import calls, root_name, searched_in, stored_names, tail_name, walk

MUTATORS = {"append", "extend", "insert", "add", "update", "register", "put"}
SETTERS = {"setattr", "delattr"}


class Write(NamedTuple):
    variable: str
    attribute: str = ""


def writes_of(function: ast.AST, class_variables: Collection[str]) -> set[Write]:
    """List what a function changes outside itself."""
    nodes = list(ast.walk(function))
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    stored = stored_names(function)
    inner = (
        node
        for node in nodes
        if isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.ExceptHandler))
    )
    local = (stored - declared) | {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.name or "" for node in inner if node is not function} | set(dir(builtins))
    found, aliases = {Write(name) for name in declared & stored}, aliases_in(function)
    makes_class = vars(function)["name"] in ("__init__", "__init_subclass__")
    for target in changed_objects([function]):
        root, tail = variable_of(target, class_variables), tail_name(target)
        if makes_class and getattr(getattr(target, "value", None), "id", "") == "cls":
            continue  # This is a member of the new class, and no state that classes share.
        if root in aliases and (aliases[root] not in local or aliases[root] == root):
            found.add(Write(aliases[root]))
        elif root and (root == "cls" or root not in local) and not tail.startswith("__"):
            found.add(Write(root, "" if root == tail else tail))
    return found


def variable_of(target: ast.AST, class_variables: Collection[str]) -> str:
    """Return `a` for `a.b[c]`, or "cls" for what `self` shares with its class."""
    steps = {tail_name(node) for node in ast.walk(target) if not is_assigned(node)}
    root = root_name(target)
    is_shared = root == "self" and not steps.isdisjoint({"__class__", *class_variables})
    return "cls" if is_shared or root == "type" else root


def is_assigned(node: ast.AST) -> bool:
    """Whether it is set whole, and not added to."""
    return isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Store)


def changed_objects(nodes: Iterable[ast.AST]) -> Iterator[ast.expr]:
    """List what the code assigns to, or adds to with a method such as `append`."""
    for node in walk(nodes, with_annotations=False):
        if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            yield node
        elif isinstance(node, ast.Expr) and tail_name(node.value) in MUTATORS:
            yield from receiver(node.value)  # `numpy.add(a, b)` is used for its value instead.
        elif isinstance(node, ast.Call) and tail_name(node) == "setdefault":
            yield from receiver(node)
        elif isinstance(node, ast.Call) and tail_name(node) in SETTERS:
            yield from node.args[:1]


def receiver(call: ast.AST) -> list[ast.expr]:
    method = getattr(call, "func", None)
    return [method.value] if isinstance(method, ast.Attribute) else []


def only_stores_in(function: ast.AST, name: str) -> bool:
    """Whether a function only adds to a container, and asks whether it has a key."""
    nodes = list(ast.walk(function))
    stored = changed_objects([function])
    known = {part.value if isinstance(part, ast.Subscript) else part for part in stored}
    known.update(searched_in(function))
    mentions = (node for node in nodes if isinstance(node, (ast.Name, ast.Attribute)))
    has_default = any(tail_name(call) == "setdefault" for call in calls([function]))
    return not has_default and all(node in known for node in mentions if tail_name(node) == name)


def aliases_in(function: ast.AST) -> dict[str, str]:
    """Map the variables that stand for another, as in `table = TABLE` or `def f(table=TABLE)`."""
    pairs: list[tuple[str, ast.AST]] = []
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            pairs.append((getattr(node.targets[0], "id", ""), node.value))
        elif isinstance(node, ast.arguments):
            pairs += zip((argument.arg for argument in node.args[::-1]), node.defaults[::-1])
    return {name: value.id for name, value in pairs if name and isinstance(value, ast.Name)}
