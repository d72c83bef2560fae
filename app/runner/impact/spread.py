"""Follows a change through the project's Python, to the scopes whose result it can alter.

The map shows where a line ran. It cannot show who used a value that was computed once, such as a
constant, a cached result or a compiled kernel, so those are followed by their names.

A change is `early` if it can be felt while pytest imports the project. What a test leaves in a
cache or a variable is not, since it can reach only what runs later.

Every shard must come to the same result, so nothing here may depend on the order of a set.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from ..tracing.dependencies import ANY_NAME, CODE, TEST, TEST_FILE, WORD
from .analyses import Analyses
from .definitions import CLASS, FUNCTION, Definition
from .maps import Unsure
from .readers import Use
from .sources import module_name
from .writes import only_stores_in


class _Limits(NamedTuple):
    """What a changed name cannot affect."""

    function: Definition | None = None
    scopes: int = 0


class Spread:
    def __init__(self, analyses: Analyses, of_member: bool = False) -> None:
        """A change `of_member` alters what is in a class, but not which class it is."""
        self.scopes = 0  # that are affected
        self._analyses, self._of_member = analyses, of_member
        self._map, self._sources, self._runs = analyses.map, analyses.sources, analyses.runs
        self._readers, self._classes = analyses.readers, analyses.classes
        self._caching, self._effects = analyses.caching, analyses.effects
        self._pending: deque[Callable[[], None]] = deque()
        self._done: set[tuple[object, ...]] = set()
        self._waiting: dict[Definition, int] = {}  # the scopes of each function, still to follow
        self._followed: dict[Definition, int] = {}
        self._climbed: dict[Definition, int] = {}

    def finish(self) -> None:
        while self._pending and self._map.tests & ~self.scopes:
            self._analyses.count_step()
            self._pending.popleft()()
            if not self._of_member:
                for path in sorted(self._readers.unparsed):
                    self._once(self.module_changed, path)
                self._readers.unparsed.clear()

    def _once(self, step: Callable[..., None], *arguments: object) -> None:
        if (key := (step.__name__, *arguments)) not in self._done:
            self._done.add(key)
            self._pending.append(partial(step, *arguments))

    def function_changed(self, function: Definition, scopes: int, early: bool = True) -> None:
        """A function now behaves differently in these scopes."""
        if function not in self._waiting:
            self._pending.append(partial(self._spread_function, function))
        scopes |= self._runs.reading(function)  # A compiler reads all of it, whatever would run.
        self._waiting[function] = self._waiting.get(function, 0) | scopes & self._felt(early)

    def statement_changed(self, statement: Definition) -> None:
        """Something that runs on import now gives a different result."""
        self._once(self._spread_statement, statement)

    def import_changed(self, path: str) -> None:
        """A module may now fail to import, also where only a test or its child imports it."""
        self.scopes |= self._map.users(f"{CODE}0:{path}") & self._map.running

    def signature_changed(self, function: Definition) -> None:
        """A function's arguments or docstring have changed."""
        self._once(self._spread_signature, function)

    def defaults_changed(self, function: Definition, arguments: Iterable[str]) -> None:
        """These arguments have other defaults, which matters only where they are read."""
        self._once(self._spread_defaults, function, tuple(arguments))

    def member_changed(self, member: Definition) -> None:
        """An attribute or a method of a class has come, gone or changed."""
        self._once(self._spread_member, member)

    def name_changed(self, path: str, name: str, early: bool = True) -> None:
        """A name has a different value. With no path, it is an attribute of any object."""
        self._once(self._spread_name, path, name, early, _Limits())

    def value_changed(self, definition: Definition, early: bool = True) -> None:
        """Whatever names a definition is affected, whether or not that ran it."""
        for name in definition.public_names:
            is_member = definition.owners and name in definition.names
            self.name_changed("" if is_member else definition.path, name, early)
            self._select_by_name(definition.path, name)

    def state_changed(self, function: Definition, early: bool) -> None:
        """What a function leaves in variables outside it has changed."""
        self._spread_writes(function, early, _Limits())

    def module_changed(self, path: str) -> None:
        """Importing a module has an effect that cannot be followed."""
        ran_in = self._runs.of_file(path) & self._map.running
        self.scopes |= ran_in | self._map.users(TEST_FILE + path)
        if self._map.import_of(path) and not self._sources.only_holds_tests(path):
            raise Unsure(f"the change reaches code that {path} runs on import, for any test")

    def uses_changed(self, uses: Iterable[Use], early: bool = True) -> None:
        for use in uses:
            reader = use.definition
            if not use.on_import:
                self._read_in_function(use, self._felt(early))
            elif not (early or self._map.import_of(reader.path) & self._map.late):
                # It ran before the change could be felt, but may hold on to what changed.
                self._once(self._spread_holder, reader)
            elif reader.kind != FUNCTION or not use.name or reader.is_decorated_with(use.name):
                self.statement_changed(reader)
            elif arguments := reader.arguments_defaulting_to(use.name):
                self.defaults_changed(reader, arguments)
            elif self._effects.is_inspected(reader):  # The name is in an annotation.
                self.statement_changed(reader)

    def _read_in_function(self, use: Use, felt: int) -> None:
        function, name, references = use.definition, use.name, use.definition.body_references
        lines = references.lines.get(name)
        if lines and self._of_member and self._classes.is_nominal(name):
            lines = references.lines_beyond_type_tests(name)
            if not lines:
                return
        scopes = felt & (self._runs.at(function, lines) if lines else self._runs.of(function))
        if scopes & ~self._map.late and self._effects.configures_with(function, name):
            raise Unsure(f"{function.names[0]} in {function.path} configures a library on import")
        self.function_changed(function, scopes, early=bool(felt & ~self._map.late))

    def _spread_function(self, function: Definition) -> None:
        scopes = self._waiting.pop(function)
        early = bool(scopes & ~self._map.late)
        if self._caching.initialises(function, scopes):
            scopes |= self._runs.of(function) & self._felt(early)
        scopes |= self._caching.reusers(function, scopes, with_arguments=True) & self._felt(early)
        new = scopes & ~self._followed.get(function, 0)
        if function in self._followed and not new:
            return
        self._followed[function] = self._followed.get(function, 0) | new
        self.scopes |= new
        for statement in self._effects.statements_that_ran(function, new):
            self.statement_changed(statement)
        if self._caching.is_wrapped(function):
            self.value_changed(function, early)
        if new & self._runs.of(function):
            self.state_changed(function, early)
        found = self._analyses.callers.keepers(function, new, self._climbed)
        self.uses_changed(found.compilers, early)
        for cache, ran_in in found.caches:
            self.function_changed(cache, ran_in, early)
        for caller in found.in_fixtures:
            self.state_changed(caller, early)

    def _spread_defaults(self, function: Definition, arguments: tuple[str, ...]) -> None:
        lines = function.lines_reading(arguments)
        scopes = self._runs.at(function, lines) | self._runs.inspecting(function)
        if not self._runs.of(function):  # A compiler may have read it.
            self.value_changed(function, early=False)
        self.function_changed(function, scopes)

    def _spread_signature(self, function: Definition) -> None:
        self.function_changed(function, self._runs.of(function) | self._runs.inspecting(function))
        for name in function.public_names:
            self.uses_changed(self._readers.of_signature(name))

    def _spread_statement(self, statement: Definition) -> None:
        self.import_changed(statement.path)
        if statement.kind == FUNCTION:
            self.signature_changed(statement)
        else:
            callers = self._runs.of(statement)  # of a lambda in it
            self.scopes |= (callers | self._runs.reading(statement)) & self._map.late
        if statement.kind != FUNCTION or statement.decorators:
            (self.member_changed if statement.owners else self.value_changed)(statement)
        self._once(self._spread_effects, statement, True)

    def _spread_holder(self, statement: Definition) -> None:
        self.scopes |= self._runs.of(statement) & self._map.late
        if statement.kind != FUNCTION or statement.decorators:
            self.value_changed(statement, early=False)
        self._once(self._spread_effects, statement, False)

    def _spread_effects(self, statement: Definition, early: bool) -> None:
        """Follow what a statement changes besides the names that it binds."""
        path, effect = statement.path, self._effects.of(statement)
        is_plain_class = statement.kind == CLASS and not statement.decorators
        is_same = self._of_member or (is_plain_class and self._sources.is_recorded(statement))
        for writer in effect.writers:
            # To register the same object again is no change for the function that does it.
            spared = writer if is_same and writer.returns_no_value else None
            limits = _Limits(spared, self._analyses.imported_before(path))
            self._spread_writes(writer, early, limits)
        for name in sorted(effect.own_names):
            self.name_changed(path, name, early)
        for name in sorted(effect.shared_names):
            self._once(self._spread_shared_name, name, early, _Limits())
        if early and effect.binds_any_name:
            self.name_changed("", module_name(path))
            self.scopes |= self._runs.of_file(path) & self._map.running
        if early and effect.is_unknown:
            self.module_changed(path)

    def _spread_writes(self, function: Definition, early: bool, limits: _Limits) -> None:
        path = function.path
        is_patch = not early and self._sources.only_holds_tests(path)  # Tests undo those.
        writes = self._effects.writes_on_import(function) if early else function.writes
        for variable, attribute in sorted(writes):
            name, narrower = attribute or variable, limits
            if early and only_stores_in(function.node, name):
                narrower = limits._replace(function=function)
            if not (attribute or variable in self._sources.imported_names(path)):
                self._once(self._spread_name, path, name, early, narrower)
            elif early or not (is_patch or self._sources.is_foreign(path, variable)):
                self._once(self._spread_shared_name, name, early, narrower)

    def _spread_member(self, member: Definition) -> None:
        """A test must both get hold of the class and, unless a library does, read the member."""
        if self._classes.is_unread_annotation(member):
            return
        path, owner = member.path, member.owners[0]
        if self._of_member:
            self.name_changed(path, owner)
            return
        if not self._classes.is_read_by_name(member):
            self._of_classes.name_changed(path, owner)
            self._of_classes.finish()
            self.scopes |= self._of_classes.scopes
            return
        if not (by_class := self._route(path, owner)):
            return
        by_member = self._route("", member.names[0])
        is_unread = not by_member and member.names[0].startswith("_")
        self.scopes |= by_class & by_member or (0 if is_unread else by_class)
        self.scopes |= by_class & self._classes.reflecting
        # A test that names the class may hand it to a library that reads the member.
        for use, _ in self._readers.callers(owner, self._sources.mentioning(owner)):
            if self._sources.only_holds_tests(use.definition.path):
                self.scopes |= by_class & self._runs.of(use.definition)

    @cached_property
    def _of_classes(self) -> Spread:
        return Spread(self._analyses, of_member=True)

    def _route(self, path: str, name: str) -> int:
        """Find the tests that a class, or with no path an attribute, can reach."""
        routes = self._analyses.routes
        if (path, name) not in routes:
            routes[path, name] = self._map.tests
            with suppress(Unsure):
                route = Spread(self._analyses, of_member=True)
                route.name_changed(path, name)
                route.finish()
                routes[path, name] &= self._map.with_dependents(route.scopes)
        return routes[path, name]

    def _spread_shared_name(self, name: str, early: bool, limits: _Limits) -> None:
        self._once(self._spread_name, "", name, early, limits)
        for path in self._sources.mentioning(name):
            if not self._sources.only_holds_tests(path) and name in self._sources.own_names(path):
                self._once(self._spread_name, path, name, early, limits)

    def _spread_name(self, path: str, name: str, early: bool, limits: _Limits) -> None:
        self._select_by_name(path, name)
        self.scopes |= self._map.users(WORD + name) | self._analyses.reading_hints_with(name)
        for use in self._readers.of_name(path, name):
            if use.on_import:
                self.uses_changed([use], early)
            elif use.definition is not limits.function:
                self._read_in_function(use, self._felt(early) & ~limits.scopes)
        if path:
            self._once(self._spread_to_reflection, path, early)
            for made in self._effects.registered(path, name):
                self._once(self._spread_effects, made, early)
                self.uses_changed(self._readers.of_subclasses(made), early)
        for function in self._analyses.inspected_with(name):
            self.signature_changed(function)
        for file in self._analyses.foreign_tests:
            if name.encode() in self._sources.text(file):
                self.scopes |= self._map.users(ANY_NAME + file)

    def _spread_to_reflection(self, path: str, early: bool) -> None:
        self.uses_changed(self._readers.of_module(path), early)

    def _select_by_name(self, path: str, name: str) -> None:
        """Select the tests that have this name, or are in a class of this name."""
        for number, scope in self._map.members(self._map.users(TEST_FILE + path)):
            parts = scope.removeprefix(TEST).partition("[")[0].split("::")
            if name in parts or name == "pytestmark":
                self.scopes |= 1 << number

    def _felt(self, early: bool) -> int:
        return -1 if early else self._map.late
