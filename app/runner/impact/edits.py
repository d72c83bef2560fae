"""Compares two versions of a module, and starts the spread from each definition that differs."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Sequence
from difflib import SequenceMatcher

from ..tracing.dependencies import DOCSTRINGS
from .analyses import Analyses
from .definitions import CLASS, FUNCTION, IMPORT, Definition
from .maps import Unsure
from .references import KEEPS_RESULTS
from .regions import edited_regions
from .sources import module_name
from .spread import Spread
from .syntax import calls, tail_name

# pytest and Python look for these by themselves, so that no code names them.
_FOUND_BY_NAME = re.compile(r"pytest_\w+|(set|tear)_?(up|down)\w*|__getattr__|__path__", re.I)
# pytest runs these once for a whole package, as a part of its first test.
_RUN_FOR_OTHERS = re.compile(r"__getattr__|(setup|teardown)_?module", re.I)
_DESCRIPTIVE = re.compile(r"__(doc|all|version|author)__")
_BINDINGS = frozenset({"property", "staticmethod", "classmethod", "contextmanager"})
_STANDARD_LIBRARY = getattr(sys, "stdlib_module_names", ())


class Edits:
    """Layout and comments are no edit."""

    def __init__(self, analyses: Analyses, spread: Spread) -> None:
        self._analyses, self._spread = analyses, spread
        self._map, self._sources, self._runs = analyses.map, analyses.sources, analyses.runs

    def follow(self, path: str, new: Sequence[Definition]) -> None:
        """Follow all in which a module now differs from the recorded one."""
        old, removed, added = (
            self._sources.definitions(path),
            list[Definition](),
            list[Definition](),
        )
        old_keys, new_keys = ([definition.key for definition in side] for side in (old, new))
        matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=False)
        for action, start, end, new_start, new_end in matcher.get_opcodes():
            if action != "equal":
                removed += old[start:end]
                added += new[new_start:new_end]
                continue
            for before, after in zip(old[start:end], new[new_start:new_end]):
                if before.kind == FUNCTION and ast.dump(before.node) != ast.dump(after.node):
                    self._follow_function(before, after)
        self._follow_statements(removed, added)
        if _docstrings(old) != _docstrings(new):
            self._spread.scopes |= self._map.users(DOCSTRINGS + path)

    def _follow_function(self, before: Definition, after: Definition) -> None:
        spread, scopes = self._spread, 0
        if not before.owners and _RUN_FOR_OTHERS.fullmatch(before.names[0]):
            spread.module_changed(before.path)
        if _evaluated(before) != _evaluated(after):
            spread.import_changed(before.path)
        if before.signature != after.signature:
            if self._analyses.effects.is_inspected(before):
                spread.statement_changed(before)
            spread.signature_changed(before)
            scopes = self._runs.of(before)
        elif arguments := _with_other_defaults(before, after):
            spread.defaults_changed(before, arguments)
        if before.docstring != after.docstring:
            spread.uses_changed(self._analyses.readers.of_docstring(before.names[0]))
        for regions in edited_regions(before, after):
            scopes |= self._runs.reaching(before.path, regions)
        if not self._runs.of(before):  # A compiler may have read it.
            spread.value_changed(before, early=False)
        spread.function_changed(before, scopes)
        if scopes:
            self._follow_effects(before, after, early=bool(scopes & ~self._map.late))

    def _follow_effects(self, before: Definition, after: Definition, early: bool) -> None:
        self._spread.state_changed(after, early)
        if early:
            old, new = map(self._analyses.effects.foreign_calls, (before, after))
            if _dumps(old) != _dumps(new):
                raise Unsure(f"{before.names[0]} in {before.path} configures a library on import")

    def _follow_statements(self, removed: list[Definition], added: list[Definition]) -> None:
        """Follow the definitions that came, went, moved or got another heading."""
        old, new = ({_identity(found) for found in side} for side in (removed, added))
        for definition in (*removed, *added):
            self._spread.statement_changed(definition)
            is_new = _identity(definition) not in old
            comes_or_goes = is_new or _identity(definition) not in new
            decorations = _decorations(definition, [*removed, *added])
            if comes_or_goes or len(decorations) > 1:
                if not definition.owners or _is_test(definition):
                    self._spread.value_changed(definition)
                elif comes_or_goes or not _acts_only_when_run(definition, decorations, added):
                    self._spread.member_changed(definition)
                else:  # A read-only property also acts by refusing to be set.
                    self._spread.uses_changed(self._analyses.readers.setting(definition.names[0]))
            if self._acts_unnamed(definition, is_new):
                self._spread.module_changed(definition.path)

    def _acts_unnamed(self, definition: Definition, is_new: bool) -> bool:
        """Whether a definition may matter to code that does not name it."""
        decorators = getattr(definition.node, "decorator_list", ())
        if any(tail_name(decorator) == "fixture" for decorator in decorators):
            return is_new or "autouse" in " ".join(map(ast.dump, decorators))
        if definition.owners or _is_test(definition):
            return False
        if any(map(_FOUND_BY_NAME.fullmatch, definition.names)):
            return True
        if definition.kind in (FUNCTION, CLASS):
            return any(self._registers_in_library(tail_name(d)) for d in definition.decorators)
        if not self._sources.unseen_modules.isdisjoint(definition.imported_modules):
            return True  # A module that was not imported before may do anything.
        if definition.names == ("__all__",):
            return self._sources.is_star_imported(module_name(definition.path))
        if is_new:
            return definition.names in (("_",), ("*",))
        return self._may_act_unread(definition) and not all(
            _DESCRIPTIVE.fullmatch(name) or self._sources.is_used(definition.path, name)
            for name in definition.names
        )

    def _registers_in_library(self, decorator: str) -> bool:
        is_own = any(
            self._analyses.effects.writes_on_import(function) or function.changed_arguments
            for function in self._sources.functions_named(decorator)
        )
        return "register" in decorator and not (is_own or KEEPS_RESULTS.search(decorator))

    def _may_act_unread(self, statement: Definition) -> bool:
        """Whether it may be there for its effect, or be a setting that a library reads."""
        if statement.kind == IMPORT:
            return statement.imported_modules[0] not in _STANDARD_LIBRARY
        has_call = any(calls(statement.heading))
        return has_call or not self._sources.is_imported_by_name(statement.path)


def _dumps(nodes: Sequence[ast.AST]) -> list[str]:
    return list(map(ast.dump, nodes))


def _evaluated(function: Definition) -> list[str]:
    """Describe the parts of a function's heading that can fail on import."""
    nodes = (node for part in function.heading for node in ast.walk(part))
    return _dumps([n for n in nodes if isinstance(n, ast.expr) and not isinstance(n, ast.Constant)])


def _docstrings(definitions: Sequence[Definition]) -> list[object]:
    return [definition.docstring for definition in definitions if definition.docstring]


def _identity(definition: Definition) -> tuple[str, ...]:
    return *definition.owners, *definition.names


def _with_other_defaults(before: Definition, after: Definition) -> list[str]:
    old, new = before.defaults, after.defaults
    return [argument for argument in old if ast.dump(old[argument]) != ast.dump(new[argument])]


def _acts_only_when_run(
    method: Definition, decorations: set[tuple[str, ...]], added: Sequence[Definition]
) -> bool:
    """Whether a method is only bound differently. A new property runs where nothing did before."""
    is_property = method in added and ("property",) in _decorations(method, [method])
    only_binds = all(map(_BINDINGS.issuperset, decorations))
    return method.kind == FUNCTION and only_binds and not is_property


def _decorations(definition: Definition, others: Sequence[Definition]) -> set[tuple[str, ...]]:
    """List the names of the decorators of each version of a definition."""
    versions = (found for found in others if _identity(found) == _identity(definition))
    decorators = (getattr(found.node, "decorator_list", ()) for found in versions)
    return {tuple(map(tail_name, listed)) for listed in decorators}


def _is_test(definition: Definition) -> bool:
    is_named = any(name.lower().startswith("test") for name in definition.names)
    return is_named and definition.kind in (FUNCTION, CLASS)
