"""Finds the names that a piece of Python reads or changes."""

from __future__ import annotations

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

# These compile a function or keep its results, so that a call may not run its body.
KEEPS_RESULTS = re.compile(
    r"jit|cache|memo|once|lazy|singleton|compile|script|kernel|vectorize|autotune|stencil|cfunc",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)
MUTATORS = {"append", "extend", "insert", "add", "update", "register", "put"}


class Write(NamedTuple):
    variable: str
    attribute: str = ""


@dataclass
class References:
    names: set[str] = field(default_factory=set)  # variables
    # Attributes, imported names and words in strings, which may be any module's. Each has the
    # variables that it is taken from, where "" stands for anything else.
    attributes: dict[str, set[str]] = field(default_factory=dict)
    # What is passed on, and not just called or looked into. Each has the variables it is in.
    values: dict[str, set[str]] = field(default_factory=dict)
    called: dict[str, set[str]] = field(default_factory=dict)  # likewise
    compiled: set[str] = field(default_factory=set)  # passed to a compiler or a cache
    lines: dict[str, list[int]] = field(default_factory=dict)  # of each name and attribute
    type_tests: dict[str, list[int]] = field(default_factory=dict)  # those in `isinstance`

    @classmethod
    def of(cls, nodes: Iterable[ast.AST], with_annotations: bool) -> References:
        found, partly_used = cls(), set()
        for node in _walk(nodes, with_annotations):
            if isinstance(node, (ast.Name, ast.Attribute)):
                found._add_name(node, is_value=node not in partly_used)
                partly_used.add(getattr(node, "value", node))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                if " " not in node.value or "{" in node.value or "import " in node.value:
                    found._add(_WORD.findall(node.value), node.lineno)
            elif isinstance(node, (ast.Import, ast.ImportFrom)):
                found._add(filter(None, imported_words(node)), node.lineno)
            elif isinstance(node, ast.Call):
                partly_used.add(node.func)
                found._add_call(node)
        return found

    def _add_name(self, node: ast.Name | ast.Attribute, is_value: bool) -> None:
        if isinstance(node, ast.Attribute):
            self._add([node.attr], node.lineno, getattr(node.value, "id", ""))
        elif isinstance(node.ctx, ast.Store):
            return
        else:
            self.names.add(node.id)
            self.lines.setdefault(node.id, []).append(node.lineno)
        if is_value:
            self.values.setdefault(tail_name(node), set()).add(root_name(node))

    def _add_call(self, call: ast.Call) -> None:
        self.called.setdefault(name := tail_name(call), set()).add(root_name(call))
        if KEEPS_RESULTS.search(name):
            passed = (part for part in call.args if not isinstance(part, ast.Call))
            self.compiled.update(map(tail_name, passed))
        for types in call.args[1:] if name in ("isinstance", "issubclass") else ():
            for tested in getattr(types, "elts", [types]):
                if isinstance(tested, (ast.Name, ast.Attribute)):
                    self.type_tests.setdefault(tail_name(tested), []).append(tested.lineno)

    def lines_beyond_type_tests(self, name: str) -> list[int]:
        return list(Counter(self.lines.get(name, ())) - Counter(self.type_tests.get(name, ())))

    def _add(self, attributes: Iterable[str], line: int, owner: str = "") -> None:
        for attribute in attributes:
            self.lines.setdefault(attribute, []).append(line)
            self.attributes.setdefault(attribute, set()).add(owner)

    def has(self, name: str) -> bool:
        return name in self.names or name in self.attributes


def _walk(nodes: Iterable[ast.AST], with_annotations: bool) -> Iterator[ast.AST]:
    pending = list(nodes)
    for node in pending:
        yield node
        is_docstring = type(node) is ast.Expr and type(node.value) is ast.Constant
        if not is_docstring and (with_annotations or not isinstance(node, ast.arg)):
            pending += ast.iter_child_nodes(node)


def imported_words(node: ast.Import | ast.ImportFrom) -> list[str]:
    """Return `a`, `b` and `c` for `from a.b import c`. The first is "" if it is relative."""
    module = ["." * node.level + (node.module or "")] if isinstance(node, ast.ImportFrom) else []
    return ".".join([*module, *(alias.name for alias in node.names)]).split(".")


def calls(nodes: Iterable[ast.AST]) -> Iterator[ast.Call]:
    return (node for node in _walk(nodes, with_annotations=False) if isinstance(node, ast.Call))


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


def changed_objects(nodes: Iterable[ast.AST]) -> Iterator[ast.expr]:
    """List what the code assigns to, or adds to with a method such as `append`."""
    for node in _walk(nodes, with_annotations=False):
        if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            yield node
        elif isinstance(node, ast.Expr) and tail_name(node.value) in MUTATORS:
            yield from _receiver(node.value)  # `numpy.add(a, b)` is used for its value instead.
        elif isinstance(node, ast.Call) and tail_name(node) == "setdefault":
            yield from _receiver(node)
        elif isinstance(node, ast.Call) and tail_name(node) == "setattr":
            yield from node.args[:1]


def only_stores_in(function: ast.AST, name: str) -> bool:
    """Whether a function only adds to a container, and asks whether it has a key."""
    nodes = list(ast.walk(function))
    stored = changed_objects([function])
    known = {part.value if isinstance(part, ast.Subscript) else part for part in stored}
    for node in nodes:
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)):
            known.add(node.comparators[0])
    mentions = (node for node in nodes if isinstance(node, (ast.Name, ast.Attribute)))
    has_default = any(tail_name(call) == "setdefault" for call in calls([function]))
    return not has_default and all(node in known for node in mentions if tail_name(node) == name)


def _receiver(call: ast.AST) -> list[ast.expr]:
    method = getattr(call, "func", None)
    return [method.value] if isinstance(method, ast.Attribute) else []


def own_nodes(function: ast.AST) -> Iterator[ast.AST]:
    """Walk a function, but not into those that it defines."""
    pending = list(ast.iter_child_nodes(function))
    for node in pending:
        yield node
        if not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)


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


def stored_names(function: ast.AST) -> set[str]:
    """List what a function, or one inside it, assigns to."""
    names = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}


def writes_of(function: ast.AST) -> set[Write]:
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
        root, tail = root_name(target), tail_name(target)
        if makes_class and getattr(getattr(target, "value", None), "id", "") == "cls":
            continue  # This is a member of the new class, and no state that classes share.
        if root in aliases and (aliases[root] not in local or aliases[root] == root):
            found.add(Write(aliases[root]))
        elif root and (root == "cls" or root not in local) and not tail.startswith("__"):
            found.add(Write(root, "" if root == tail else tail))
    return found


def aliases_in(function: ast.AST) -> dict[str, str]:
    """Map the variables that stand for another, as in `table = TABLE` or `def f(table=TABLE)`."""
    pairs: list[tuple[str, ast.AST]] = []
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            pairs.append((getattr(node.targets[0], "id", ""), node.value))
        elif isinstance(node, ast.arguments):
            pairs += zip((argument.arg for argument in node.args[::-1]), node.defaults[::-1])
    return {name: value.id for name, value in pairs if name and isinstance(value, ast.Name)}
