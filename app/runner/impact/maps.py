"""The map's file: gzip of one JSON line for each shard, so that maps merge by concatenation."""

from __future__ import annotations

import gzip
import json
import re
import zlib
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from pathlib import Path

from ..errors import RunnerInputError
from ..tracing.dependencies import (
    CODE,
    COLLECTOR,
    FIXTURE,
    IMPORT,
    LINES,
    SCOPE,
    SESSION,
    SOURCE,
    TEST,
)
from .environment import Environment

FORMAT = 2
MAX_BYTES = 512 << 20  # unpacked
OPERATORS, BACKEND = "operators", "backend"


class Unsure(RunnerInputError):
    """The effect of a change cannot be told, so every test must run. The message says why."""


@dataclass
class Recording:
    """What one shard recorded."""

    commit: str
    shard: list[int]  # I and N
    # Of the files that were not as in the commit, or that git ignores. "": there was no file.
    hashes: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)  # of the Python files among those
    outputs: list[str] = field(default_factory=list)  # files that the run wrote
    environments: list[Environment] = field(default_factory=list)
    scopes: list[str] = field(default_factory=list)
    processes: list[int] = field(default_factory=list)  # the number of each one's first scope
    users: dict[str, str] = field(default_factory=dict)  # each dependency's scopes, packed
    readers: dict[str, list[str]] = field(default_factory=dict)  # LINE:PATH, by dependency
    seconds: dict[str, float] = field(default_factory=dict)  # of the tests that ended
    failed: list[str] = field(default_factory=list)
    # The files that each library or program is built from. None: it may hold any of them.
    binaries: dict[str, list[str] | None] = field(default_factory=dict)
    # Those that register with PyTorch: OPERATORS, or BACKEND if it may replace PyTorch's own.
    torch_libraries: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT


def as_bits(numbers: Sequence[int]) -> int:
    bits = bytearray(max(numbers, default=0) // 8 + 1)
    for number in numbers:
        bits[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(bits, "little")


def pack(scopes: int) -> str:
    bits = scopes.to_bytes(scopes.bit_length() // 8 + 1, "little")
    return b64encode(zlib.compress(bits)).decode()


def encode(recordings: Iterable[Recording]) -> bytes:
    lines = "".join(json.dumps(recording, default=vars) + "\n" for recording in recordings)
    return gzip.compress(lines.encode(), 3, mtime=0)


def read(path: Path) -> list[Recording]:
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise Unsure(f"the map {path} unpacks to more than {MAX_BYTES >> 20} MiB")
        recordings = [_recording(line) for line in content.splitlines()]
    except FileNotFoundError:
        raise Unsure(f"there is no map at {path}") from None
    except (OSError, EOFError, zlib.error, ValueError, TypeError, KeyError, RecursionError):
        recordings = []
    if not recordings:
        raise Unsure(f"the map {path} is damaged")
    return recordings


def is_map(path: Path) -> bool:
    try:
        with gzip.open(path) as file:
            return bool(re.match(rb'{"commit": "\w+", "shard": ', file.read(100)))
    except (OSError, EOFError, zlib.error):
        return False


def _recording(line: bytes) -> Recording:
    fields = {**json.loads(line)}
    if fields["format"] != FORMAT:
        raise Unsure("another version of warpwatch recorded the map. Record it again on base")
    fields["environments"] = [Environment(**found) for found in fields["environments"]]
    recording = Recording(**fields)
    if not re.fullmatch(r"[0-9a-f]{40,64}", recording.commit):
        raise ValueError
    return recording


def _shared_name(scope: str) -> str:
    """All the statements of an import go by one name."""
    return IMPORT + scope.partition(":")[2] if scope.startswith(IMPORT) else scope


class TestMap:
    """The recordings of one commit together. A set of scopes is an integer, with a bit for each."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.commit = recordings[0].commit
        if any(recording.commit != self.commit for recording in recordings):
            raise Unsure("the map's shards were recorded on different commits")
        self.scopes: list[str] = []
        self.hashes: dict[str, str] = {}
        self.sources: dict[str, str] = {}
        self.seconds: dict[str, float] = {}
        self.binaries: dict[str, list[str] | None] = {}
        self.torch_libraries: dict[str, str] = {}
        self.readers: dict[str, set[str]] = defaultdict(set)
        self.failed = {test for recording in recordings for test in recording.failed}
        self.outputs = {path for recording in recordings for path in recording.outputs}
        self.environments = [found for part in recordings for found in part.environments]
        self._packed: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._unpacked: dict[str, int] = {}
        self._processes: list[int] = []
        for recording in recordings:
            self._add(recording)
        self.code: dict[str, list[str]] = {}  # each module's dependencies, without the path
        for dependency in self._packed:
            if dependency[0] in (CODE, LINES, SOURCE):
                place, _, path = dependency.partition(":")
                self.code.setdefault(path, []).append(place)
        self.tests = self.scopes_of(TEST)
        # pytest collects in any case, so only an import by one of these needs a test to run.
        self.running = self.tests | self.scopes_of(FIXTURE)
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for number, scope in enumerate(self.scopes):
            self._numbers[_shared_name(scope)].append(number)
        self.imports = self.scopes_of(IMPORT)
        self.late = self.running  # what ran once the tests had begun
        waiting = {name for name in self._numbers if name.startswith(IMPORT)}
        while imported := {name for name in waiting if self.users(SCOPE + name) & self.late}:
            self.late |= sum(map(self.named, imported))
            waiting -= imported

    def with_dependents(self, scopes: int) -> int:
        """Add the users of each fixture and collector among these scopes."""
        new = scopes
        while shared := new & ~self.tests:
            users = 0
            for _, scope in self.members(shared):
                if scope in (SESSION, COLLECTOR):
                    raise Unsure("the change reaches pytest's hooks, which act on any test")
                # What an import leaves for others is followed by name.
                followed = self.late if scope.startswith(IMPORT) else -1
                users |= self.users(SCOPE + _shared_name(scope)) & followed
            new = users & ~scopes
            scopes |= new
        return scopes

    def _add(self, recording: Recording) -> None:
        for dependency, packed in recording.users.items():
            self._packed[dependency].append((len(self.scopes), packed))
        for dependency, places in recording.readers.items():
            self.readers[dependency].update(places)
        for path, digest in recording.hashes.items():
            # If shards saw different contents, then no content matches.
            self.hashes[path] = digest if self.hashes.get(path, digest) == digest else "?"
        self._processes += (len(self.scopes) + first for first in recording.processes)
        self.scopes += recording.scopes
        self.sources.update(recording.sources)
        self.seconds.update(recording.seconds)
        self.binaries.update(recording.binaries)
        self.torch_libraries.update(recording.torch_libraries)

    def values(self, kind: str) -> list[str]:
        return [dependency[1:] for dependency in self._packed if dependency[0] == kind]

    def users(self, dependency: str) -> int:
        if dependency not in self._unpacked:
            self._unpacked[dependency] = sum(
                int.from_bytes(self._unpack(packed), "little") << offset
                for offset, packed in self._packed.get(dependency, ())
            )
        return self._unpacked[dependency]

    def _unpack(self, packed: str) -> bytes:
        return zlib.decompressobj().decompress(b64decode(packed), len(self.scopes) // 8 + 1)

    def named(self, scope: str) -> int:
        """Return the scopes of this name, of which each shard may have one."""
        return sum(1 << number for number in self._numbers.get(scope, ()))

    def import_of(self, path: str) -> int:
        return self.named(IMPORT + path)

    def imported_before(self, path: str) -> int:
        """Return the statements that had ended when the import of a module began."""
        first = min(self._numbers.get(IMPORT + path, [0]))
        is_fixed = not self.import_of(path) & self.late  # Tests may run in any order.
        earlier = self.imports & ~self.late & ((1 << first) - 1) if is_fixed else 0
        names = {scope for _, scope in self.members(earlier) if not scope.startswith(IMPORT + "0:")}
        return as_bits([number for number, scope in self.members(self.imports) if scope in names])

    def first_in_each_process(self, scopes: int) -> int:
        later = (scopes >> first << first for first in self._processes)
        return reduce(or_, (found & -found for found in later), 0)

    def statements(self, scopes: int) -> Iterator[tuple[str, int]]:
        """List the path and the line of each import's statement among these scopes."""
        for _, scope in self.members(scopes & self.imports):
            line, _, path = scope.removeprefix(IMPORT).partition(":")
            yield path, int(line)

    def scopes_of(self, kind: str) -> int:
        bits = "".join("01"[scope.startswith(kind)] for scope in reversed(self.scopes))
        return int(bits or "0", 2)

    def members(self, scopes: int) -> Iterator[tuple[int, str]]:
        """List a set's scopes, each with its number."""
        for bit in re.finditer("1", bin(scopes)[:1:-1]):
            yield bit.start(), self.scopes[bit.start()]
