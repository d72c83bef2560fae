"""Finds the names that a piece of Python reads."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from .syntax import imported_words, root_name, tail_name, walk

# These compile a function or keep its results, so that a call may not run its body.
KEEPS_RESULTS = re.compile(
    r"jit|cache|memo|once|lazy|singleton|compile|script|kernel|vectorize|autotune|stencil|cfunc",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+")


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
        for node in walk(nodes, with_annotations):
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
        if getattr(call.func, "id", "") in ("eval", "exec") and len(call.args) == 1:
            self.names.add("globals")  # With no namespace given, it runs in the module's.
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

    @property
    def uses_sys_modules(self) -> bool:
        return "sys" in self.attributes.get("modules", ())

    def has(self, name: str) -> bool:
        return name in self.names or name in self.attributes
