"""What is known about the project's code, which all spreads of one change share."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property

from ..tracing.dependencies import ANY_NAME, SIGNATURE
from .caching import Caching
from .callers import Callers
from .classes import Classes
from .definitions import Definition
from .effects import Effects
from .maps import TestMap, Unsure
from .readers import Readers
from .runs import Runs
from .sources import Sources

# Steps, and not seconds, so that every shard gives up at the same point.
MAX_STEPS = 300_000
_HINT_READERS = ("get_type_hints", "get_annotations", "__annotations__")


class Analyses:
    def __init__(self, test_map: TestMap, sources: Sources) -> None:
        self.map, self.sources, self.readers = test_map, sources, Readers(sources)
        self.runs = runs = Runs(test_map, sources)
        self.classes = Classes(sources, runs)
        self.caching = Caching(test_map, sources, runs)
        self.effects = Effects(test_map, sources, runs)
        self.callers = Callers(test_map, sources, runs, self.readers, self.caching, self.effects)
        self.foreign_tests = test_map.values(ANY_NAME)
        self._inspected = {place.partition(":")[2] for place in test_map.values(SIGNATURE)}
        self.routes: dict[tuple[str, str], int] = {}  # the tests that each name reaches
        self.imported_before = cache(test_map.imported_before)
        self._steps = 0

    def inspected_with(self, name: str) -> Iterator[Definition]:
        """List the functions that have a name in an annotation, and that something inspected."""
        for path in filter(self._inspected.__contains__, self.sources.mentioning(name)):
            for found in self.sources.definitions(path):
                if found.annotations.has(name) and self.runs.inspecting(found):
                    yield found

    def reading_hints_with(self, name: str) -> int:
        """Return the scopes that read type hints, if a function's hints have this name."""
        paths = self.sources.mentioning(name) if self._reading_hints else []
        definitions = (found for path in paths for found in self.sources.definitions(path))
        is_hint = any(found.annotations.has(name) for found in definitions)
        return self._reading_hints if is_hint else 0

    @cached_property
    def _reading_hints(self) -> int:
        scopes = 0
        for word in _HINT_READERS:
            for use, references in self.readers.callers(word, self.sources.mentioning(word)):
                scopes |= self.runs.at(use.definition, references.lines.get(word, ()))
        return scopes & self.map.late

    def count_step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise Unsure("the change reaches too much of the code to follow")
