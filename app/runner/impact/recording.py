"""Turns what a shard's processes recorded into its part of the map."""

from __future__ import annotations

import fcntl
import json
import os
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import RunnerInputError
from ..results import FAILED, SuiteResult
from ..tracing.dependencies import CODE, FILE, LINES, READER, SESSION, TEST, WRITTEN
from . import maps
from .checkout import Checkout
from .environment import Environment
from .files import is_binary, is_by_product
from .maps import Recording, Unsure
from .native import Build

MAX_SOURCE_BYTES = 256 << 10


class MapWriter:
    """Notes the state of the work tree before the tests run, and writes the map after them."""

    def __init__(self, path: Path, shard: list[int], own_files: Collection[str]) -> None:
        self.checkout, self._path, self._own_files = Checkout.here(), path, own_files
        self._recording = Recording(self.checkout.commit("HEAD"), shard)
        if not self._recording.commit:
            raise Unsure("this repository has no commit yet")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            open(path, "ab").close()
        except OSError as error:
            raise RunnerInputError(f"cannot write to {path}: {error.strerror}") from error
        for dirty in self._dirty_files():
            self._keep(dirty)

    def write(self, workspace: Path, suites: Sequence[SuiteResult]) -> int:
        """Write the map, and return the number of tests that this shard has in it."""
        recording = self._recording
        users = self._read_scopes(workspace)
        ended = {scope.removeprefix(TEST) for scope in recording.scopes if scope.startswith(TEST)}
        for result in (result for suite in suites for result in suite.results.values()):
            if result.test in ended:
                recording.seconds[result.test] = round(result.seconds, 4)
            if result.outcome == FAILED or result.earlier_failure:
                recording.failed.append(result.test)
        described = {file.read_text() for file in workspace.glob("*/environment-*")}
        recording.environments = [Environment(**json.loads(text)) for text in sorted(described)]
        binaries = self._add_binaries(users, workspace)
        self._add_untracked_files(users, binaries)
        recording.users = {used: maps.pack(scopes) for used, scopes in _compacted(users)}
        self._save()
        return len(recording.seconds)

    def _read_scopes(self, workspace: Path) -> dict[str, array[int]]:
        numbers = {SESSION: 0}
        users: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for file in sorted(workspace.glob("*/scopes-*")):
            self._recording.processes.append(len(numbers))
            for scope, dependencies in _scopes(file):
                number = numbers.setdefault(scope, len(numbers))
                for dependency in dependencies:
                    users[dependency].append(number)
        self._recording.scopes = list(numbers)
        for fact in [fact for fact in users if fact[0] in (READER, WRITTEN)]:
            del users[fact]
            if fact[0] == WRITTEN:
                self._recording.outputs.append(fact[1:])
            else:
                place, _, dependency = fact[1:].partition("\0")
                self._recording.readers.setdefault(dependency, []).append(place)
        return users

    def _add_binaries(self, users: dict[str, array[int]], workspace: Path) -> set[str]:
        root = self.checkout.root
        used = {name[1:] for name in users if name[0] == FILE and is_binary(root / name[1:])}
        listings = workspace.glob("*/libraries-*")
        loaded = {path for file in listings for path in json.loads(file.read_text())}
        installed = set(filter(os.path.isabs, loaded))
        loaded -= installed
        if used or loaded:
            build = Build(root, used | loaded)
            loaded |= set(filter(build.made, installed))
            explained = {file for path in used for file in build.loaded_by(path)}
            for path in loaded:
                if str(root / path) not in explained:  # Any test may have loaded it.
                    users[FILE + path].append(0)
                    used.add(path)
            self._recording.binaries = {path: build.sources_of(path) for path in sorted(used)}
            roles = {path: build.torch_role(path) for path in sorted(used)}
            self._recording.torch_libraries = {path: role for path, role in roles.items() if role}
        return used

    def _add_untracked_files(self, users: Collection[str], binaries: set[str]) -> None:
        """Keep the state of the files that the tests used and that git does not follow."""
        recording, tracked = self._recording, self.checkout.tracked()
        dirty = self._dirty_files() - tracked
        made = {path for path in dirty if self.checkout.hash(path) != recording.hashes.get(path)}
        sources = {path for path in made if path.endswith(".py")}  # A script may generate them.
        recording.outputs = sorted(((made - sources) | set(recording.outputs)) - tracked)
        code = {name.partition(":")[2] for name in users if name[0] in (CODE, LINES)}
        data = {name[1:] for name in users if name[0] == FILE}
        data = {path for path in data if not is_by_product(self.checkout.root, path)}
        for path in (code | data) - tracked - binaries - set(recording.outputs):
            if not (self.checkout.root / path).is_dir():
                self._keep(path)

    def _dirty_files(self) -> set[str]:
        root, untracked = self.checkout.root, self.checkout.untracked()
        new = {path for path in untracked if not is_by_product(root, path, self._own_files)}
        return new | self.checkout.changed_since(self._recording.commit)

    def _keep(self, path: str) -> None:
        self._recording.hashes[path] = self.checkout.hash(path)
        if path.endswith(".py") and len(source := self.checkout.content(path)) <= MAX_SOURCE_BYTES:
            self._recording.sources[path] = os.fsdecode(source)

    def _save(self) -> None:
        """Replace the file, but keep what the other shards of this run have put in it."""
        new = self._recording
        with open(self._path, "ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            others = []
            with suppress(Unsure):
                others = [
                    old
                    for old in maps.read(self._path)
                    if (old.commit, old.shard[1:]) == (new.commit, new.shard[1:])
                    and old.shard != new.shard
                ]
            file.truncate(0)
            file.write(maps.encode([*others, new]))


def _compacted(users: Mapping[str, Sequence[int]]) -> Iterator[tuple[str, int]]:
    """Name each line once, together with the others of its file that the same scopes ran."""
    by_file: dict[str, list[str]] = defaultdict(list)
    for dependency, numbers in users.items():
        if dependency[0] == LINES:
            by_file[dependency.partition(":")[2]].append(dependency)
        else:
            yield dependency, maps.as_bits(numbers)
    for path, dependencies in by_file.items():
        by_line: dict[str, int] = defaultdict(int)
        for dependency in dependencies:
            scopes = maps.as_bits(users[dependency])
            for line in dependency[1:].partition(":")[0].split(","):
                by_line[line] |= scopes
        together = defaultdict(list)
        for line, scopes in by_line.items():
            together[scopes].append(line)
        for scopes, lines in together.items():
            yield f"{LINES}{','.join(lines)}:{path}", scopes


def _scopes(file: Path) -> Iterator[tuple[str, list[str]]]:
    with open(file, "rb") as lines:
        yield from (json.loads(line) for line in lines if line.endswith(b"\n"))
