"""Tells what can read a class's members without naming them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import cached_property

from .definitions import CLASS, FUNCTION, Definition
from .runs import Runs
from .sources import Sources
from .syntax import root_name, tail_name, walk

_PLAIN_BASES = {"object", "Generic", "ABC", "Exception", "ValueError", "TypeError", "RuntimeError"}
# These bases and decorators read a class's fields, but leave its methods alone.
_RECORDS = {"NamedTuple", "Enum", "IntEnum", "StrEnum", "Protocol", "dataclass", "total_ordering"}
_READS_ANNOTATIONS = ("__annotations__", "get_type_hints", "__init_subclass__", "dataclass")
_REFLECTION = ("getattr", "hasattr", "vars", "dir", "getmembers", "__dict__")
_TESTS_STRUCTURE = (b"Protocol", b"__instancecheck__", b"__subclasscheck__", b"__subclasshook__")


class Classes:
    def __init__(self, sources: Sources, runs: Runs) -> None:
        self._sources, self._runs = sources, runs
        self._nominal: dict[str, bool] = {}

    @cached_property
    def reflecting(self) -> int:
        """The scopes in which the project read some object's attributes without naming them."""
        sources, scopes = self._sources, 0
        for path in sorted({path for word in _REFLECTION for path in sources.mentioning(word)}):
            for function in () if sources.only_holds_tests(path) else sources.definitions(path):
                scopes |= self._runs.at(function, _lines_of_unspelled_names(function))
        return scopes

    def is_read_by_name(self, member: Definition) -> bool:
        """Whether only code that spells out the name of a member can read it."""
        name, sources = member.names[0] if len(member.names) == 1 else "__", self._sources
        if name.startswith("__") or member.path in sources.test_files:
            return False
        # A public name that the project never uses is there for a library to call.
        is_own = name.startswith("_") or sources.is_used(member.path, name)
        return is_own and self._is_plain(member, _reflects_on_itself)

    def is_unread_annotation(self, member: Definition) -> bool:
        def reads(method: Definition) -> bool:
            return any(map(method.body_references.has, _READS_ANNOTATIONS))

        is_annotation = isinstance(member.node, ast.AnnAssign) and not member.node.value
        return is_annotation and self._is_plain(member, reads)

    def is_nominal(self, name: str) -> bool:
        """Whether a name is that of a class for which `isinstance` looks only at the bases."""
        if name not in self._nominal:
            texts = [self._sources.text(found.path) for found in self._headings(name)]
            self._nominal[name] = bool(texts) and not any(
                word in text for text in texts for word in _TESTS_STRUCTURE
            )
        return self._nominal[name]

    def _headings(self, name: str) -> list[Definition]:
        named = self._sources.named(name) if name else ()
        return [found for found in named if found.kind == CLASS and name in found.names]

    def _is_plain(self, member: Definition, reads_any: Callable[[Definition], bool]) -> bool:
        """Whether its class owes nothing to a library, and has no method that reads any member."""
        is_method = member.kind == FUNCTION and not member.names[0].endswith("_")
        classes, seen = [member.owners[-1]], _PLAIN_BASES | (_RECORDS if is_method else set())
        for name in classes:
            nodes = [vars(heading.node) for heading in self._headings(name)]
            decorators = {tail_name(found) for node in nodes for found in node["decorator_list"]}
            if not nodes or decorators - seen or any(node["keywords"] for node in nodes):
                return False
            if any(map(reads_any, self._sources.named(name))):
                return False
            bases = {tail_name(base) for node in nodes for base in node["bases"]} - seen
            classes += sorted(bases)
            seen |= bases
        return True


def _reflections(function: Definition) -> Iterator[ast.expr]:
    """List where a function lists an object's attributes, or gets one by a name that may vary."""
    for node in walk(function.body, with_annotations=False):
        if isinstance(node, ast.Attribute) and node.attr == "__dict__":
            yield node
        elif isinstance(node, ast.Call) and tail_name(node) in _REFLECTION and node.args:
            is_fixed = any(isinstance(name, ast.Constant) for name in node.args[1:2])
            yield from () if is_fixed else [node]


def _reflects_on_itself(method: Definition) -> bool:
    objects = (getattr(node, "args", [node])[0] for node in _reflections(method))
    return any(root_name(found) in ("self", "cls", "type") for found in objects)


def _lines_of_unspelled_names(function: Definition) -> Iterator[int]:
    """A name that a function is only handed is spelled out somewhere else, and is found there."""
    for node in _reflections(function):
        names = getattr(node, "args", [])[1:2]
        if not any(getattr(name, "id", "") in function.arguments for name in names):
            yield node.lineno
