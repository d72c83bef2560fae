"""Works out what a statement changes on import, besides the names that it binds."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from ..tracing.dependencies import FILE
from .definitions import ASSIGNMENT, CLASS, EFFECT, FUNCTION, IMPORT, Definition
from .maps import OPERATORS, TestMap
from .readers import INSPECTORS
from .runs import Runs
from .sources import Sources
from .syntax import calls, local_names, root_name, tail_name
from .writes import MUTATORS, SETTERS, Write, changed_objects, receiver

_HARMLESS_MODULES = frozenset({"logging", "warnings", "functools", "pytest"})
_ABSTRACT_BASES = frozenset({"collections", "numbers", "io", "typing"})
_READ_ONLY = {"get", "keys", "values", "items"}.union(
    *map(dir, (str, bytes, int, tuple, frozenset, re.Pattern, PurePosixPath))
)
# A statement that changes one of these can bind any name in its module.
_NAMESPACES = frozenset({"locals", "globals", "vars"})


class Effect(NamedTuple):
    writers: list[Definition]  # the functions that it calls, and that change variables
    own_names: set[str]  # of the objects that it changes, in its own module
    shared_names: set[str]  # and elsewhere in the project
    binds_any_name: bool
    is_unknown: bool  # It changes another library, or nothing that can be found.


class Effects:
    def __init__(self, test_map: TestMap, sources: Sources, runs: Runs) -> None:
        self._map, self._sources, self._runs = test_map, sources, runs
        self._effects: dict[Definition, Effect] = {}
        self._called: dict[Definition, list[Definition]] = {}
        self._writes: dict[Definition, set[Write]] = {}

    def of(self, statement: Definition) -> Effect:
        if statement not in self._effects:
            self._effects[statement] = self._effect(statement)
        return self._effects[statement]

    def _effect(self, statement: Definition) -> Effect:
        path, called = statement.path, self._called_by(statement)
        writers = [function for function in called if self.writes_on_import(function)]
        changed, attributes = self._changed(statement), self._changed_in_modules(statement)
        is_explained = changed or attributes or writers or statement.names or statement.only_checks
        is_unknown = statement.kind == EFFECT and not statement.owners
        is_unknown = is_unknown and (not is_explained or self._changes_library(statement))
        if is_unknown and self._loads_operators(statement):
            is_unknown, attributes = False, attributes | {"ops"}  # as in `torch.ops`
        own = changed & self._sources.own_names(path)
        shared = set(filter(self._sources.is_project_object, changed - own - {""}))
        shared |= attributes | self._aliased(path, changed)
        binds_any_name = bool(changed & _NAMESPACES) or statement.names == ("*",)
        return Effect(writers, own, shared, binds_any_name, is_unknown)

    def _changed(self, statement: Definition) -> set[str]:
        """List the variables whose objects a statement may change."""
        path = statement.path
        changed = self._changed_by_calls(path, statement.heading)
        methods = (found for found in statement.decorators if root_name(found) != tail_name(found))
        changed.update(map(root_name, methods), self._changed_by_libraries(statement))
        if statement.kind == EFFECT:
            changed.update(map(root_name, self._stored(statement)))
            for call in self._calls_elsewhere(statement):
                changed.add(root_name(call.args[0] if self._adds_base(path, call) else call))
        return changed

    def _changed_in_modules(self, statement: Definition) -> set[str]:
        """List the project's modules that it takes from `sys.modules`, and what it sets in any."""
        if statement.kind != EFFECT:
            return set()
        modules, references = self._sources.module_names, statement.heading_references
        stored = (part for part in self._stored(statement) if root_name(part) in modules)
        taken = modules & references.attributes.keys() if references.uses_sys_modules else set()
        return taken.union(map(tail_name, stored))

    def _changes_library(self, statement: Definition) -> bool:
        path = statement.path
        return (
            any(self._is_outside(path, root_name(part)) for part in self._stored(statement))
            or any(self._calls_library(path, call) for call in self._calls_elsewhere(statement))
            or any(map(self._configures, self._called_by(statement)))
        )

    def _stored(self, statement: Definition) -> list[ast.expr]:
        bases = (call for call in statement.bare_calls if self._adds_base(statement.path, call))
        spared = {found for call in bases for found in receiver(call)}
        return [part for part in changed_objects(statement.heading[-1:]) if part not in spared]

    def _changed_by_libraries(self, statement: Definition) -> set[str]:
        """List the module's objects that a library's method may change, as in `x = TABLE.pop()`."""
        changed = set[str]()
        for call in calls(statement.heading):
            method = tail_name(call)
            if method == "next":
                changed.update(map(root_name, call.args[:1]))
            elif not (method in _READ_ONLY or any(self._sources.functions_named(method))):
                changed.update(map(root_name, receiver(call)))
        return changed & self._sources.variables(statement.path)

    def _calls_elsewhere(self, statement: Definition) -> list[ast.Call]:
        """List the calls for effect alone that are of no function of the project."""
        called = self._called_by(statement)
        ours = {name for function in called for name in (*function.names, *function.owners)}
        return [call for call in statement.bare_calls if tail_name(call) not in ours | SETTERS]

    def _adds_base(self, path: str, call: ast.Call) -> bool:
        """Whether it is like `Mapping.register(Table)`, which changes only that class."""
        return tail_name(call) == "register" and any(
            root_name(call) in (*found.names, *found.imported_modules[:1])
            and found.imported_modules[0] in _ABSTRACT_BASES
            for found in self._sources.definitions(path)
            if found.imported and call.args
        )

    def _aliased(self, path: str, names: set[str]) -> set[str]:
        """List what these names are a part of: for `name = a.b`, a variable `a`, or else `b`."""
        bound = (found for found in self._sources.definitions(path) if names & set(found.names))
        values = (found.node.value for found in bound if isinstance(found.node, ast.Assign))
        wholes = set()
        for value in values:
            is_call = isinstance(value, ast.Call)
            if is_call and (tail_name(value) in _READ_ONLY or not receiver(value)):
                continue
            if root_name(value) in self._sources.variables(path):
                wholes.add(root_name(value))
            elif not is_call and tail_name(value):
                wholes.add(tail_name(value))
        return wholes

    def _loads_operators(self, statement: Definition) -> bool:
        libraries = (path for path, role in self._map.torch_libraries.items() if role == OPERATORS)
        scopes = self._runs.importing(statement) if self._sources.is_recorded(statement) else 0
        return any(self._map.users(FILE + path) & scopes for path in libraries)

    def _is_outside(self, path: str, name: str) -> bool:
        sources = self._sources
        is_known = name in _NAMESPACES or name in sources.own_names(path)
        return not (is_known or name in sources.module_names or sources.is_project_object(name))

    def _calls_library(self, path: str, call: ast.Call) -> bool:
        """Whether a call that is not of the project's code can change more than its receiver."""
        root, method = root_name(call), tail_name(call)
        if root in _NAMESPACES or self._adds_base(path, call):
            return False
        if root == method or root in self._sources.module_names or self._is_outside(path, root):
            return True
        # An object that a library made, such as a `torch.library.Library`, may be a handle to it.
        return method not in MUTATORS and any(
            self._sources.is_foreign(path, maker) and maker not in _HARMLESS_MODULES
            for made in self._sources.definitions(path)
            if made.kind == ASSIGNMENT and root in made.names
            for maker in map(root_name, calls(made.heading))
        )

    def _configures(self, function: Definition) -> bool:
        roots = (write.variable for write in function.writes)
        is_foreign = any(self._sources.is_foreign(function.path, root) for root in roots)
        return is_foreign or bool(self.foreign_calls(function))

    def foreign_calls(self, function: Definition) -> list[ast.Call]:
        """List a function's calls into other libraries that it makes for their effect alone."""
        return [
            call
            for call in function.bare_calls
            if root_name(call) not in _HARMLESS_MODULES
            if self._sources.is_foreign(function.path, root_name(call))
        ]

    def configures_with(self, function: Definition, name: str) -> bool:
        """Whether a function hands a name to another library, as in `random.seed(SEED)`."""
        nodes = (node for call in self.foreign_calls(function) for node in ast.walk(call))
        return any(isinstance(node, ast.Name) and node.id == name for node in nodes)

    def writes_on_import(self, function: Definition) -> set[Write]:
        """List what a function changes, also by calling methods of a module's objects."""
        if function not in self._writes:
            changed = self._changed_by_calls(function.path, function.body)
            outer = changed and changed - local_names(function.node)
            self._writes[function] = function.writes | set(map(Write, outer))
        return self._writes[function]

    def _changed_by_calls(self, path: str, nodes: Iterable[ast.AST]) -> set[str]:
        """List the module's objects that are handed to project code which changes them."""
        variables, changed = self._sources.variables(path), set[str]()
        for call in calls(nodes):
            arguments = *call.args, *(keyword.value for keyword in call.keywords)
            passed = {getattr(part, "id", "") for part in arguments} & variables
            owner = set(map(root_name, receiver(call))) & variables
            for callee in self._sources.functions_named(tail_name(call)) if owner or passed else ():
                if "self" in callee.changed_arguments and callee.names == (tail_name(call),):
                    changed.update(owner)
                if callee.changed_arguments - {"self"}:
                    changed.update(passed)
        return changed

    def statements_that_ran(self, function: Definition, scopes: int) -> Iterator[Definition]:
        """List the statements in whose import a function ran, among these scopes."""
        for path, line in self._map.statements(scopes):
            if line:
                yield from self._sources.statements_at(path, line)
                continue
            definitions = self._sources.definitions(path)
            running = [statement for statement in definitions if statement.runs_code]
            if function.names == ("__getattr__",):
                running += (statement for statement in definitions if statement.kind == IMPORT)
            callers = [found for found in running if function in (found, *self._called_by(found))]
            yield from running if function.is_operator or not callers else callers

    def _called_by(self, statement: Definition) -> list[Definition]:
        if statement not in self._called:
            self._called[statement] = self._reach(statement) if statement.runs_code else []
        return self._called[statement]

    def _reach(self, statement: Definition) -> list[Definition]:
        """Follow names to the functions that ran for a statement, or that it may newly call."""
        is_new = not self._sources.is_recorded(statement)
        scopes = self._map.imports if is_new else self._runs.importing(statement)
        found: list[Definition] = []
        pending, seen = [(statement.path, statement.heading_references)], set[str]()
        direct = {*statement.heading_references.called, *map(tail_name, statement.decorators)}
        for path, references in pending:
            for name in sorted(references.lines.keys() - seen):
                is_called = name in direct or (is_new and name in references.called)
                is_needed = is_called or not is_new or statement.kind == CLASS
                if not is_needed or self._sources.is_from_library(path, references, name):
                    continue
                seen.add(name)
                for function in self._sources.functions_named(name):
                    if self._runs.of(function) & scopes or (is_called and not function.owners):
                        found.append(function)
                        pending.append((function.path, function.body_references))
                classes = (made for made in self._sources.named(name) if made.kind == CLASS)
                pending += ((made.path, made.heading_references) for made in classes)
        return found

    def registered(self, path: str, name: str) -> list[Definition]:
        """Find the definitions of a name that a decorator or a base class may put in a registry."""
        if path not in self._map.code:
            return []
        return [
            made
            for made in self._sources.definitions(path)
            if made.names == (name,) and not made.owners
            if (made.kind == FUNCTION and made.decorators) or (made.kind == CLASS and made.heading)
        ]

    def is_inspected(self, function: Definition) -> bool:
        """Whether one of its decorators may read its arguments or its docstring."""
        for name in map(tail_name, function.decorators):
            texts = [self._sources.text(found.path) for found in self._sources.named(name)]
            if not texts or any(word.encode() in text for text in texts for word in INSPECTORS):
                return True
        return False
