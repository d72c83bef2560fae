"""Finds the few lines of a large block that deserve a look, in one native pass."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import hyperscan

# A longer line is seen only around the match.
_REACH = 2_000


class Hit(NamedTuple):
    pattern: int
    start: int
    end: int


class Scanner:
    def __init__(self, patterns: Sequence[bytes]) -> None:
        self._patterns = patterns

    def hits(self, block: bytes, most: Sequence[int]) -> Iterator[Hit]:
        """Yield matching lines in order: for each pattern, the first and last of `most` matches."""
        ends: list[list[int]] = [[] for _ in self._patterns]
        self._database.scan(
            block,
            match_event_handler=lambda pattern, _start, end, *_: ends[pattern].append(end),
            # Scratch space cannot be shared between threads.
            scratch=hyperscan.Scratch(self._database),
        )
        kept = (
            (end, pattern)
            for pattern, found in enumerate(ends)
            for end in _both_ends(found, most[pattern])
        )
        for end, pattern in sorted(kept):
            floor, ceiling = max(0, end - _REACH), min(len(block), end + _REACH)
            start = block.rfind(b"\n", floor, end - 1) + 1 or floor
            yield Hit(pattern, start, block.find(b"\n", end - 1, ceiling) + 1 or ceiling)

    @cached_property
    def _database(self) -> hyperscan.Database:
        database = hyperscan.Database()
        database.compile(expressions=self._patterns, ids=range(len(self._patterns)))
        return database


def _both_ends(found: list[int], most: int) -> list[int]:
    half = most // 2
    return found if len(found) <= most else found[:half] + found[len(found) - half :]
