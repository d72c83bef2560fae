"""Looks among a changed function's callers for those that keep what it returned."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .caching import Caching
from .definitions import ASSIGNMENT, CONSTRUCTORS, FUNCTION, Definition
from .effects import Effects
from .maps import TestMap
from .readers import Readers, Use
from .runs import Runs
from .sources import Sources

_BUILTIN_METHODS = {name for kind in (str, list, dict, set) for name in dir(kind)}


class Call(NamedTuple):
    caller: Definition
    scopes: int  # in which it may have been made


@dataclass(frozen=True)
class Keepers:
    caches: list[Call] = field(default_factory=list)
    compilers: list[Use] = field(default_factory=list)  # These hand a function to a JIT or a cache.
    in_fixtures: list[Definition] = field(default_factory=list)  # or in an import


class _Mentions(NamedTuple):
    calls: list[Call]
    compilers: list[Use]


@dataclass
class Callers:
    test_map: TestMap
    sources: Sources
    runs: Runs
    readers: Readers
    caching: Caching
    effects: Effects
    _mentions: dict[tuple[str, ...], _Mentions] = field(default_factory=dict)

    def keepers(self, function: Definition, scopes: int, climbed: dict[Definition, int]) -> Keepers:
        """Climb through the calls made in these scopes, but for those already `climbed`."""
        found, pending = Keepers(), {function: scopes}
        while pending:
            called_in = pending.pop(callee := next(iter(pending)))
            found.compilers.extend(self._naming(callee.public_names).compilers)
            for caller, called in self._calls(callee, called_in):
                ran_in = called & called_in
                if caller in climbed and not ran_in & ~climbed[caller]:
                    continue
                new = ran_in & ~climbed.get(caller, 0)
                climbed[caller] = climbed.get(caller, 0) | new
                if new and self._initialises(caller, called, callee):
                    found.caches.append(Call(caller, self.runs.of(caller)))
                elif self._keeps(caller, new):
                    found.caches.append(Call(caller, new))
                elif new:
                    pending[caller] = pending.get(caller, 0) | new
                    if new & ~self.test_map.tests:
                        found.in_fixtures.append(caller)
        return found

    def _initialises(self, caller: Definition, called: int, callee: Definition) -> bool:
        """Whether only the caller's first call came to this line, or led to the callee."""
        candidates = called, self.runs.of(callee)
        return any(self.caching.is_first_call(caller, scopes) for scopes in candidates)

    def _keeps(self, caller: Definition, scopes: int) -> bool:
        reusers = self.caching.reusers(caller, scopes, with_arguments=False)
        return self.caching.is_wrapped(caller) or bool(reusers & ~scopes)

    def _calls(self, callee: Definition, scopes: int) -> list[Call]:
        """List the calls of a function in these scopes, and those that a compiler may make."""
        named = self._naming(callee.public_names).calls
        if callee.names[0] in CONSTRUCTORS:
            named = [*named, *self._factories(callee.path)]
        calls = [
            Call(caller, ran_in)
            for caller, ran_in in named
            if scopes & ran_in or not (ran_in or self.runs.of(caller))
            # If some tests passed there without running the callee, the name may be another's.
            if not (ran_in & ~self.runs.of(callee) and self._is_doubtful(caller, callee))
        ]
        unexplained = scopes & self.test_map.late
        for caller, ran_in in calls:
            unexplained &= -1 if caller is callee else ~ran_in
        if unexplained and not self.sources.only_holds_tests(callee.path):
            # A library or `getattr` called it, for whoever used its class or its registry.
            writers = self.effects.of(callee).writers if callee.decorators else ()
            writes = (write for writer in writers for write in writer.writes)
            registries = sorted({write.attribute or write.variable for write in writes})
            for caller, ran_in in self._naming((*callee.owners[:1], *registries)).calls:
                calls += [Call(caller, ran_in)] if unexplained & ran_in else []
        return calls

    def _factories(self, path: str) -> Iterator[Call]:
        """List the methods that make an instance of a class without naming it."""
        for found in self.sources.definitions(path):
            for name in filter(found.body_references.called.__contains__, ("cls", "__call__")):
                yield Call(found, self.runs.at(found, found.body_references.lines[name]))

    def _is_doubtful(self, caller: Definition, method: Definition) -> bool:
        """Whether a mention may well be no call of a method, as `text.split()` or `span.start`."""
        name, references = method.names[0], caller.body_references
        if method.is_operator:  # The caller only names its class.
            return bool(method.owners)
        if not method.owners or name in CONSTRUCTORS:
            return False
        if name not in references.attributes:
            return True
        is_call = name in references.called or vars(method.node)["decorator_list"]  # a property
        if is_call and (name not in _BUILTIN_METHODS or "self" in references.attributes[name]):
            return False
        known = self.sources.imported_names(caller.path) | self.sources.own_names(caller.path)
        return method.owners[0] not in known

    def _naming(self, names: tuple[str, ...]) -> _Mentions:
        """Find the functions that use these names, or others that hold the same, as tables do."""
        if names not in self._mentions:
            found = self._mentions[names] = _Mentions([], [])
            for name in (pending := list(names)):
                for use, references in self.readers.callers(name, self._searched(name)):
                    user = use.definition
                    if name in references.compiled:
                        found.compilers.append(use)
                    if self.sources.is_from_library(user.path, references, name):
                        continue
                    if not use.on_import:
                        found.calls.append(Call(user, self.runs.at(user, references.lines[name])))
                    elif user.imported == name or (
                        user.kind in (ASSIGNMENT, FUNCTION) and name in references.values
                    ):
                        pending += sorted(set(user.names).difference(pending))
        return self._mentions[names]

    def _searched(self, name: str) -> list[str]:
        """List the modules in which a caller may keep a result. Most test files have none."""
        return [
            path
            for path in self.sources.mentioning(name)
            if not self.sources.only_holds_tests(path) or self.caching.may_be_in(path)
        ]
