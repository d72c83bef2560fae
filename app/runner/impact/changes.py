"""Lists how the work tree differs from the base and from the map, and what that affects."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from ..tracing.dependencies import (
    ANY_DATA,
    ANY_FILE,
    ANY_NATIVE,
    ANY_PYTHON,
    BY_LIBRARY,
    FILE,
    FOLDER,
    SESSION,
)
from . import files
from .analyses import Analyses
from .checkout import Checkout
from .definitions import EFFECT, FUNCTION, Definition
from .edits import Edits
from .maps import BACKEND, TestMap, Unsure
from .outline import main_blocks
from .sources import Sources, module_name, parse
from .spread import Spread


class Changes:
    def __init__(self, checkout: Checkout, test_map: TestMap, since: str, own: Collection[str]):
        self._checkout, self._map, self._base = checkout, test_map, checkout.commit(since)
        if not self._base:
            raise Unsure(f"this clone lacks the base {since}. Fetch it, or clone with full history")
        if not checkout.commit(test_map.commit):
            raise Unsure(
                f"this clone lacks the commit {test_map.commit[:12]} that the map was recorded on."
                " The map is another repository's, or the clone is shallow"
            )
        self._committed = checkout.files_at(test_map.commit)
        untracked = {
            path
            for path in checkout.untracked() - test_map.outputs
            if not (files.is_by_product(checkout.root, path, own) or path in test_map.binaries)
        }
        self._since_map = {
            path
            for path in checkout.changed_since(test_map.commit) | untracked | set(test_map.hashes)
            if test_map.hashes.get(path) != checkout.hash(path)
        }
        self._since_base = checkout.changed_since(self._base)
        self.paths = sorted((self._since_map | self._since_base) - set(own))
        seen = set(map(module_name, test_map.code))
        modules = {module_name(path) for path in self._committed if path.endswith(".py")}
        self.sources = Sources(test_map, self._recorded_content, modules - seen)
        analyses = Analyses(test_map, self.sources)
        self.spread = Spread(analyses)
        self._edits, self._runs = Edits(analyses, self.spread), analyses.runs

    def follow(self) -> Iterator[tuple[str, int]]:
        """Yield each changed file, with the scopes that it and those before it affect."""
        for path in self.paths:
            if files.CONFIGURATION.search(path) and not self._is_test_data(path):
                raise Unsure(f"{path} changed, which can affect how any test is built or run")
        # Test files come first, so that an edited test is named as one.
        for path in sorted(self.paths, key=lambda path: path not in self.sources.test_files):
            is_used = self._follow_uses(path)
            if path.endswith(".py"):
                is_used |= self._follow_python(path)
            if not (is_used or files.PROSE.match(path)):
                raise Unsure(f"{path} changed, and the map cannot tell which tests use it")
            self.spread.finish()
            yield path, self.spread.scopes

    def _is_test_data(self, path: str) -> bool:
        """Whether a file that is named like a build file is only a sample that tests read."""
        users = self._map.users(FILE + path)
        is_sample = bool(files.IN_TEST_FOLDER.search(path)) and not path.endswith(".py")
        return is_sample and bool(users) and not users & ~self._map.running

    def _follow_uses(self, path: str) -> bool:
        """Follow a file as a whole, and return whether the map knows a use of it."""
        binaries = [name for name, held in self._map.binaries.items() if path in (held or ())]
        inputs = [FILE + name for name in (path, *binaries)]
        if not (self._was_recorded(path) and (self._checkout.root / path).exists()):
            inputs += self._listings_of(path)
        is_used = any(map(self._map.users, inputs))
        if files.NATIVE.search(path) or binaries:
            binaries += [name for name, held in self._map.binaries.items() if held is None]
            # Source that a test compiles by itself may include any header.
            compiled = filter(files.NATIVE.search, self._map.values(FILE))
            inputs += [ANY_NATIVE, *(FILE + name for name in (*binaries, *compiled))]
        elif not (path.endswith(".py") or files.PROSE.match(path)):
            inputs += [ANY_DATA, *(FILE + name for name in self._map.binaries)]
            binaries += self._map.binaries  # Native code reads files unseen.
        for dependency in filter(self._map.users, inputs):
            self._follow_input(dependency)
        for binary in binaries:
            self._follow_binary(binary)
        self._follow_unseen(ANY_FILE, only_in_tests=path.endswith(".py") or not is_used)
        return is_used

    def _follow_input(self, dependency: str) -> None:
        """Follow a file, a folder or a library through the code that read it."""
        spread, users = self.spread, self._map.users(dependency)
        spread.scopes |= users
        readers = [reader for reader, _ in self._readers_of(dependency)]
        for reader in readers:
            if reader.kind == FUNCTION:
                spread.function_changed(reader, users & self._runs.of(reader))
        # A library may keep what it read for the next test, as a template engine does.
        for reader, line in self._readers_of(BY_LIBRARY + dependency):
            if reader.kind == FUNCTION:
                spread.function_changed(reader, self._runs.at(reader, [line]), early=False)
        for path, line in self._map.statements(users):
            found = self.sources.statements_at(path, line) if line else readers
            statements = [statement for statement in found if statement.path == path]
            for statement in statements:
                spread.statement_changed(statement)
            if not statements:  # A child process read it.
                spread.module_changed(path)

    def _readers_of(self, dependency: str) -> Iterator[tuple[Definition, int]]:
        for place in sorted(self._map.readers.get(dependency, ())):
            line = place.partition(":")[0]
            yield from ((reader, int(line)) for reader in self.sources.at(place))

    def _follow_unseen(self, dependency: str, only_in_tests: bool) -> None:
        """A program that runs on import, such as `git describe`, does not run the project."""
        if only_in_tests:
            self.spread.scopes |= self._map.users(dependency) & ~self._map.named(SESSION)
        else:
            self._follow_input(dependency)

    def _follow_binary(self, binary: str) -> None:
        """An extension is imported once, so its other users are found by its name."""
        self.spread.name_changed("", module_name(binary))
        if role := self._map.torch_libraries.get(binary):
            if role == BACKEND:
                raise Unsure(f"{binary} changed, which may replace any of PyTorch's operators")
            self.spread.name_changed("", "ops")  # Its operators are called as `torch.ops.…`.
            return
        for loader, _ in self._readers_of(FILE + binary):
            is_named = any(self.sources.is_used(loader.path, name) for name in loader.names)
            if loader.kind != FUNCTION and not is_named:
                self.spread.module_changed(loader.path)  # It is loaded for its effects.

    def _listings_of(self, path: str) -> list[str]:
        """List the folders whose entries change when this file comes or goes."""
        folders = []
        for folder in map(str, PurePosixPath(path).parents):
            folders.append(FOLDER + folder)
            if folder in self._folders and (self._checkout.root / folder).exists():
                break
        return folders

    @cached_property
    def _folders(self) -> set[str]:
        return {str(folder) for path in self._committed for folder in PurePosixPath(path).parents}

    def _follow_python(self, path: str) -> bool:
        is_new = not self._was_recorded(path)
        if path not in self._map.code and not is_new:
            return bool(files.TEST_MODULE.search(path))  # Its tests are unknown, and so they run.
        self.spread.scopes |= self._map.users(ANY_PYTHON)
        content = self._checkout.content(path)
        now = parse(path, content, must_compile=True)
        if is_new:
            return self._follow_new_module(path, now)
        self._edits.follow(path, now)
        self.spread.scopes |= self._runs.reading_other_text(path, content)
        versions = [self.sources.text(path), content]
        if path in self._since_base and self._base != self._map.commit:
            # The work tree may undo what base did after the map was recorded.
            on_base = (
                self._checkout.content_at(self._base, path) if path in self._base_files else b""
            )
            self._edits.follow(path, parse(path, on_base))
            versions.append(on_base)
        if not (self._checkout.root / path).exists():
            self.spread.name_changed("", module_name(path))
        if len(set(map(main_blocks, versions))) > 1:  # It may have run as a program.
            self.spread.import_changed(path)
        return True

    @cached_property
    def _base_files(self) -> set[str]:
        return self._checkout.files_at(self._base)

    def _follow_new_module(self, path: str, definitions: list[Definition]) -> bool:
        """A new module matters to those that import it, unless importing it changes others."""
        self.spread.name_changed("", module_name(path))
        if files.TEST_MODULE.search(path):
            return True
        folder = str(PurePosixPath(path).parent)
        hides_tests = path.endswith("__init__.py") and folder in self._folders
        acts = any(found.kind == EFFECT or found.decorators for found in definitions)
        return not (hides_tests or acts)

    def _was_recorded(self, path: str) -> bool:
        return bool(self._map.hashes.get(path, path in self._committed))

    def _recorded_content(self, path: str) -> bytes:
        if path not in self._since_map:
            return self._checkout.content(path)
        if path in self._map.sources:
            return os.fsencode(self._map.sources[path])
        if path in self._map.hashes:
            raise Unsure(f"{path} changed, and the map does not hold its earlier text")
        exists = path in self._committed
        return self._checkout.content_at(self._map.commit, path) if exists else b""
