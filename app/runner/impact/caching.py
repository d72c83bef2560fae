"""Tells which functions keep their results, so that a later call does not run all that it needs."""

from __future__ import annotations

import ast
from functools import cache

from ..tracing.dependencies import COPIED, TEST_FILE
from .definitions import ASSIGNMENT, CONSTRUCTORS, IMPORT, Definition
from .maps import TestMap
from .memos import Memo, memos
from .references import KEEPS_RESULTS
from .regions import closures
from .runs import Runs
from .sources import Sources, module_name
from .syntax import calls, root_name, tail_name
from .writes import Write, aliases_in, changed_objects, is_assigned

_SIGNS = (b"jit", b"cache", b"CACHE", b"memo", b"kernel", b"compile", b"global ")


class Caching:
    def __init__(self, test_map: TestMap, sources: Sources, runs: Runs) -> None:
        self._map, self._sources, self._runs = test_map, sources, runs
        self._wrapped: dict[Definition, bool] = {}
        self._memos: dict[Definition, set[Memo]] = {}
        self._suspects: dict[str, bool] = {}
        self._filled_in = cache(self._containers_filled_in)

    def may_be_in(self, path: str) -> bool:
        """Judge by a module's text, which is far quicker than parsing it."""
        if path not in self._suspects:
            text = self._sources.text(path)
            self._suspects[path] = any(word in text for word in _SIGNS)
        return self._suspects[path]

    def initialises(self, function: Definition, scopes: int) -> bool:
        """Whether a function, in these scopes, left something that its later calls do not."""
        ran_in = scopes & self._runs.of(function)
        return self.is_first_call(function, ran_in) and any(
            self._runs.at(function, [line]) & ran_in for line in function.lines_with_effects
        )

    def is_first_call(self, function: Definition, scopes: int) -> bool:
        """Whether what ran in these scopes did so only for a function's first caller.

        That is the mark of lazy initialisation, however its result is kept for later callers.
        """
        first = self._map.first_in_each_process(ran_in := self._runs.of(function))
        return bool(scopes) and not scopes & ~first and ran_in != first

    def reusers(self, function: Definition, scopes: int, with_arguments: bool) -> int:
        """Return the scopes that may get what a function computed in these, without that code.

        What it keeps in an argument seldom outlives a test, so that counts only `with_arguments`.
        """
        ran_in, found = self._runs.of(function), 0
        if scopes and "cached_property" in map(tail_name, function.decorators):
            return self._naming(function.names[0]) & ~self._with_own_instance(function)
        for memo in self._memos_of(function) if scopes else ():
            if not self._runs.at(function, [memo.line]) & scopes:
                continue
            hits = ran_in & ~self._runs.surely_at(function, memo.line)
            # With keys, a test can both store one result and find another.
            sharing = ran_in if memo.has_keys else hits
            if memo.variable == "self":
                found |= sharing & ~self._with_own_instance(function)
            elif self._is_global(function, memo.variable):
                found |= sharing
            elif self._is_shared_closure(function) or (
                with_arguments and _is_argument(function, memo.variable)
            ):
                found |= hits
        return found

    def is_wrapped(self, function: Definition) -> bool:
        """Whether a decorator compiles or caches it, so that calling it may not run it."""
        if function not in self._wrapped:
            self._wrapped[function] = self._is_wrapped(function)
        return self._wrapped[function]

    def _is_wrapped(self, function: Definition) -> bool:
        has_run = self._runs.of(function)
        if _stores_on_lookup(function) or (not has_run and self._map.users(COPIED + function.path)):
            return True
        decorators = set(map(tail_name, function.decorators)) - {"cached_property"}
        # A kernel never runs as Python, whatever its compiler's decorator is called.
        may_be_kernel = not (has_run or function.owners)
        return any(
            self._is_cache(name, function) or (may_be_kernel and self._may_compile(name))
            for name in sorted(decorators)
        )

    def _is_cache(self, decorator: str, function: Definition) -> bool:
        own_code = self._sources.functions_named(decorator)
        return (
            any(map(KEEPS_RESULTS.search, self._other_names(function.path, decorator)))
            or any(map(_stores_on_lookup, self._sources.named(decorator)))
            or any(self._keeps_for(found, function) for found in own_code)
        )

    def _other_names(self, path: str, name: str) -> list[str]:
        """Return a name with those that it stands for, as in `import lru_cache as keep`."""
        bound = (found for found in self._sources.definitions(path) if found.names == (name,))
        aliases = (found for found in bound if found.kind in (IMPORT, ASSIGNMENT))
        return [name, *(word for found in aliases for word in found.heading_references.lines)]

    def _keeps_for(self, decorator: Definition, function: Definition) -> bool:
        """Whether a decorator stored, while a function ran, what it got by calling its argument."""
        ran_in = self._runs.of(function) or -1
        return any(
            call.lineno in memo.guarded and root_name(call) in decorator.arguments
            for memo in self._memos_of(decorator)
            if self._runs.at(decorator, [memo.line]) & ran_in
            for call in calls(decorator.body)
        )

    def _may_compile(self, decorator: str) -> bool:
        texts = [self._sources.text(found.path) for found in self._sources.named(decorator)]
        return not texts or any(b"getsource" in text or b"__code__" in text for text in texts)

    def _memos_of(self, function: Definition) -> set[Memo]:
        if function not in self._memos:
            self._memos[function] = memos(function, self._filled_in(function.path))
        return self._memos[function]

    def _containers_filled_in(self, path: str) -> set[str]:
        bodies = (part for found in self._sources.definitions(path) for part in found.body)
        return {tail_name(part) for part in changed_objects(bodies) if not is_assigned(part)}

    def _is_global(self, function: Definition, variable: str) -> bool:
        if self._sources.is_foreign(function.path, variable):
            return False
        # This includes an alias of a global, and a default as in `def f(x, cache={})`.
        return (
            variable in function.body_references.names & self._sources.variables(function.path)
            or any(write.variable == variable for write in function.writes)
            or (Write(aliases_in(function.node).get(variable, "")) in function.writes)
            or isinstance(function.defaults.get(variable), (ast.Dict, ast.List, ast.Call))
        )

    def _is_shared_closure(self, function: Definition) -> bool:
        return bool(self._runs.of(function) & ~self._map.tests) and any(closures(function.node))

    def _naming(self, attribute: str) -> int:
        scopes = 0
        for path in self._sources.mentioning(attribute):
            for reader in self._sources.definitions(path):
                if attribute in reader.body_references.attributes:
                    scopes |= self._runs.at(reader, reader.body_references.lines[attribute])
        return scopes

    def _with_own_instance(self, method: Definition) -> int:
        """Return the tests that make an instance, and cannot reach one that others use too."""
        if not CONSTRUCTORS.isdisjoint(method.names):
            return -1
        made_in = 0
        for found in self._sources.definitions(method.path):
            if found.owners == method.owners and not CONSTRUCTORS.isdisjoint(found.names):
                made_in |= self._runs.of(found)
        shared = made_in & ~self._map.tests
        files = {path for path, _ in self._map.statements(shared)}
        if shared & ~self._map.imports or not all(map(self._is_private_to_its_tests, files)):
            return 0
        for path in files:
            made_in &= ~self._map.users(TEST_FILE + path)
        return made_in & self._map.tests

    def _is_private_to_its_tests(self, path: str) -> bool:
        importers = set(self._sources.mentioning(module_name(path))) - {path}
        return self._sources.only_holds_tests(path) and not importers


def _is_argument(function: Definition, variable: str) -> bool:
    keywords = vars(function.node)["args"].kwarg  # These are gathered anew for each call.
    return variable in function.arguments and variable != getattr(keywords, "arg", "")


def _stores_on_lookup(method: Definition) -> bool:
    """Whether Python calls a method for a missing value, which it stores for the next lookup."""
    is_hook = method.owners and method.names in (("__missing__",), ("__getattr__",), ("__get__",))
    return bool(is_hook) and any(changed_objects(method.body))
