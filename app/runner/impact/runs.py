"""Looks up the scopes in which a piece of the project's Python ran."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..tracing.dependencies import IMPORT, LINES, SIGNATURE, SOURCE
from .definitions import Definition
from .maps import TestMap
from .regions import Region, closures, regions_at
from .sources import Sources
from .syntax import first_line


class _File(NamedTuple):
    by_line: dict[int, int]
    by_function: dict[int, int]  # by its first line, where the tracer saw no more than that
    read: dict[range, int]  # as source


class Runs:
    def __init__(self, test_map: TestMap, sources: Sources) -> None:
        self._map, self._sources = test_map, sources
        self._files: dict[str, _File] = {}
        self._definitions: dict[Definition, int] = {}
        self._lines: dict[tuple[Definition, int], int] = {}

    def of(self, definition: Definition) -> int:
        """Return the scopes in which a function, or a lambda in another statement, ran."""
        if definition not in self._definitions:
            lines = definition.lines if self._sources.is_recorded(definition) else ()
            self._definitions[definition] = self._within(definition.path, lines)
        return self._definitions[definition]

    def reading(self, definition: Definition) -> int:
        """Return the scopes that read any of a definition's source."""
        scopes, own = 0, definition.lines
        for lines, readers in self._file(definition.path).read.items():
            if lines.start < own.stop and own.start < lines.stop:
                scopes |= readers
        return scopes if self._sources.is_recorded(definition) else 0

    def reading_other_text(self, path: str, now: bytes) -> int:
        """Return the scopes that read source which a file no longer has, to the letter."""
        scopes, recorded = 0, self._sources.text(path).splitlines(keepends=True)
        for lines, readers in self._file(path).read.items():
            if b"".join(recorded[lines.start - 1 : lines.stop - 1]) not in now:
                scopes |= readers
        return scopes

    def inspecting(self, function: Definition) -> int:
        """Return the scopes that looked at a function's arguments, as `inspect.signature` does."""
        scopes = self._map.users(f"{SIGNATURE}{function.lines.start}:{function.path}")
        return scopes if self._sources.is_recorded(function) else 0

    def of_file(self, path: str) -> int:
        file = self._file(path)
        return self._within(path, {*file.by_line, *file.by_function})

    def importing(self, statement: Definition) -> int:
        """Return the scopes in which an import ran a statement."""
        scopes = 0
        for number, scope in self._map.members(self._map.import_of(statement.path)):
            line = int(scope.removeprefix(IMPORT).partition(":")[0])
            if not line or statement.is_run_at(line):
                scopes |= 1 << number
        return scopes

    def at(self, function: Definition, lines: Iterable[int]) -> int:
        """Return the scopes that reached the statements on these lines of a function."""
        scopes = 0
        for line in lines if self.of(function) else ():
            if (function, line) not in self._lines:
                # An inner function that never ran may be a kernel, which a compiler read.
                regions = regions_at(line, function.node)
                seen = (found for found in regions if self._has_run(function.path, found.function))
                self._lines[function, line] = self._reaching(function.path, next(seen, regions[-1]))
            scopes |= self._lines[function, line]
        return scopes

    def surely_at(self, function: Definition, line: int) -> int:
        """Return the scopes that were seen on a line, and not just in its function."""
        return self._file(function.path).by_line.get(line, 0)

    def reaching(self, path: str, regions: Iterable[Region]) -> int:
        """Return the scopes that reached the first of these regions that any did."""
        return next(filter(None, (self._reaching(path, region) for region in regions)), 0)

    def _reaching(self, path: str, region: Region) -> int:
        scopes = self._of_region(path, region)
        # A closure that an import or a fixture made carries the change to its callers.
        for closure in closures(region.function) if scopes & ~self._map.tests else ():
            scopes |= self._of_region(path, closure)
        return scopes

    def _has_run(self, path: str, function: ast.AST) -> bool:
        return bool(self._of_region(path, Region.of(vars(function)["body"], function)))

    def _of_region(self, path: str, region: Region) -> int:
        entered = self._file(path).by_function.get(first_line(region.function), 0)
        return entered | self._within(path, region.lines)

    def _within(self, path: str, lines: Iterable[int]) -> int:
        (by_line, by_function, _), scopes = self._file(path), 0
        for line in lines:
            if line in by_line or line in by_function:
                scopes |= by_line.get(line, 0) | by_function.get(line, 0)
        return scopes

    def _file(self, path: str) -> _File:
        if path not in self._files:
            file = self._files[path] = _File(defaultdict(int), defaultdict(int), {})
            for place in self._map.code.get(path, ()):
                scopes = self._map.users(f"{place}:{path}")
                lines = list(map(int, place[1:].split(",")))
                if place[0] == SOURCE:
                    file.read[range(lines[0], lines[1] + 1)] = scopes
                    continue
                for line in lines:
                    (file.by_line if place[0] == LINES else file.by_function)[line] |= scopes
        return self._files[path]
