"""Finds the definitions that use a name, parsing no more of the project than it must."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .definitions import CLASS, FUNCTION, Definition
from .imports import Imports
from .references import References
from .sources import Sources, module_name
from .syntax import root_name, tail_name
from .writes import changed_objects, is_assigned

# Past this, a test file that mentions a changed name counts whole, which takes no parsing.
MAX_PARSED_TEST_BYTES = 1 << 19
_EVERY_PART = ""
_IMPORTERS = ("import_module", "__import__", "importorskip")
INSPECTORS = (
    *("signature", "getfullargspec", "getdoc", "get_type_hints"),
    *("__defaults__", "__kwdefaults__", "__annotations__", "__code__", "__doc__"),
)


class Use(NamedTuple):
    definition: Definition
    on_import: bool  # and not when it is called
    name: str = ""  # that it uses, if that is known


_Part = tuple[Use, References]


class Readers:
    def __init__(self, sources: Sources) -> None:
        self.unparsed: set[str] = set()  # the test files that may use a name
        self._sources, self._parsed_test_bytes = sources, 0
        self._imports = Imports(sources)
        self._of_module: dict[str, list[Use]] = {}
        self._indexes: dict[str, dict[str, list[_Part]]] = {}

    def of_name(self, path: str, name: str) -> Iterator[Use]:
        """List the uses of a module's name, or with no path, of any object's attribute."""
        sources = self._sources
        modules = sources.mentioning(name)
        if path and (sources.only_holds_tests(path) or name in sources.imported_names(path)):
            importers = {path, *sources.mentioning(module_name(path))}
            package = path.removesuffix("__init__.py")  # in which `from . import` need not name it
            modules = [
                found for found in modules if found in importers or found.startswith(package)
            ]
        for use, references in self.callers(name, modules):
            reader = use.definition
            in_class = reader.path if reader.owners and use.on_import else ""
            if self._imports.reads(reader, references, path or in_class, name):
                yield use
        for member in sources.named(name) if path else ():
            if (member.path, member.kind) == (path, FUNCTION) and name in member.owners:
                yield Use(member, False)

    def of_module(self, path: str) -> list[Use]:
        """List the code that takes a module whole, as `getattr(module, name)` does."""
        if path not in self._of_module:
            self._of_module[path] = list(self._taking_whole(path))
        return self._of_module[path]

    def _taking_whole(self, path: str) -> Iterator[Use]:
        module, sources = module_name(path), self._sources
        word = re.escape(module.encode())
        whole = re.compile(rb"%b(?!\w|\.\w| import|\n|,)|[(=,] ?(\w+\.)*%b[\n,]" % (word, word))
        others = (
            other for other in sources.mentioning(module) if whole.search(sources.text(other))
        )
        aliases = {other: self._aliases(path, other) for other in sorted({path, *others})}
        for use, references in self._parts(list(aliases)):
            reader = use.definition
            if reader.path == path:
                is_at_top = use.on_import and references.names & {"locals", "vars"}
                is_whole = is_at_top or "globals" in references.names or references.uses_sys_modules
            else:
                imports = any(map(references.has, _IMPORTERS)) or references.uses_sys_modules
                is_whole = references.has(module) and imports
            if is_whole:
                yield use
            for alias in sorted(references.values.keys() & aliases[reader.path]):
                yield use._replace(name=alias)

    def _aliases(self, path: str, importer: str) -> set[str]:
        return self._imports.aliases_of(path, importer) if self._index_of(importer) else set()

    def of_signature(self, name: str) -> Iterator[Use]:
        """List what may notice a function's heading without running the function."""
        for use, references in self.callers(name, self._sources.mentioning(name)):
            is_test = self._sources.only_holds_tests(use.definition.path)
            if (is_test and not use.definition.imported) or _inspects(references, name):
                yield use

    def of_docstring(self, name: str) -> Iterator[Use]:
        """List what reads any docstring, if a function is passed on, as to a table of commands."""
        mentions = self.callers(name, self._sources.mentioning(name))
        if any(name in references.values for _, references in mentions):
            for word in "__doc__", "getdoc":
                readers = self.callers(word, self._sources.mentioning(word))
                yield from (use for use, _ in readers if not use.on_import)

    def setting(self, attribute: str) -> Iterator[Use]:
        """List the functions that assign to this attribute of another object."""
        for use, _ in self.callers(attribute, self._sources.mentioning(attribute)):
            stored = filter(is_assigned, changed_objects(use.definition.body))
            if any(tail_name(part) == attribute and root_name(part) != "self" for part in stored):
                yield use

    def of_subclasses(self, made: Definition) -> Iterator[Use]:
        """List what can find a class by asking its base class for it."""
        modules = self._sources.mentioning("__subclasses__") if made.kind == CLASS else []
        return (use for use, _ in self.callers("__subclasses__", modules))

    def callers(self, name: str, modules: list[str]) -> Iterator[_Part]:
        for path in modules:
            yield from self._index_of(path).get(name, ())

    def _parts(self, modules: list[str]) -> Iterator[_Part]:
        return self.callers(_EVERY_PART, modules)

    def _index_of(self, path: str) -> dict[str, list[_Part]]:
        """Index the headings and bodies in a module by the names that they have."""
        if path not in self._indexes:
            if self._is_too_much_to_parse(path):
                self.unparsed.add(path)
                return {}
            index = self._indexes[path] = defaultdict(list)
            for definition in self._sources.definitions(path):
                parts = [(True, definition.heading_references)]
                if definition.kind == FUNCTION:
                    parts.append((False, definition.body_references))
                for on_import, references in parts:
                    for name in {_EVERY_PART, *references.names, *references.attributes}:
                        index[name].append((Use(definition, on_import, name), references))
        return self._indexes[path]

    def _is_too_much_to_parse(self, path: str) -> bool:
        if self._sources.is_parsed(path) or not self._sources.only_holds_tests(path):
            return False
        self._parsed_test_bytes += len(self._sources.text(path))
        return self._parsed_test_bytes > MAX_PARSED_TEST_BYTES


def _inspects(references: References, name: str) -> bool:
    is_only_called = name in references.called and name not in references.values
    return not is_only_called and any(map(references.has, INSPECTORS))
