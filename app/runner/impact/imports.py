"""Tells which of the project's modules an import may mean, so that equal names are kept apart."""

from __future__ import annotations

import ast
from collections import defaultdict
from pathlib import PurePosixPath

from .definitions import Definition
from .references import References
from .sources import Sources, module_name


class Imports:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._paths: dict[str, list[str]] = defaultdict(list)
        for path in sources.modules:
            self._paths[module_name(path)].append(path)
        self._bindings: dict[str, dict[str, list[Definition]]] = {}

    def reads(self, reader: Definition, references: References, path: str, name: str) -> bool:
        """Whether references in `reader` may mean the name that `path` binds."""
        if path and reader.imported and not reader.branch:
            source = self._resolve(reader, drop=1)
            return reader.imported == name and self._may_pass_on(source, path, name)
        for owner in references.attributes.get(name, ()):
            if not path or (owner != "self" and self._may_hold(reader, owner, path, name)):
                return True
        if name not in references.names:
            return False
        return reader.path == path or "*" in self._sources.imported_names(reader.path)

    def aliases_of(self, path: str, importer: str) -> set[str]:
        """List the names under which a file may hold a module."""
        return {
            alias
            for alias, statements in self._imports_in(importer).items()
            for found in statements
            if found.imported.rpartition(".")[2] == module_name(path)
            if path in (self._resolve(found) or [path])
        }

    def _may_hold(self, reader: Definition, variable: str, path: str, name: str) -> bool:
        """Whether a variable may be a module whose `name` is that of `path`."""
        statements = self._imports_in(reader.path).get(variable, ())
        if len(statements) != 1 or statements[0].branch:
            return True
        if modules := self._resolve(statements[0]):
            return self._may_pass_on(modules, path, name)
        is_related = not set(statements[0].imported_modules).isdisjoint(_parts(path))
        is_library = isinstance(statements[0].node, ast.Import) and not is_related
        return not is_library or self._sources.is_star_imported(module_name(path))

    def _may_pass_on(self, modules: list[str], path: str, name: str) -> bool:
        """A module that binds the name itself is followed in its turn, if that has changed."""
        sources = self._sources
        return not modules or any(
            module == path
            or "*" in sources.imported_names(module)
            or not (name in sources.own_names(module) or name in sources.imported_names(module))
            for module in modules
        )

    def _resolve(self, statement: Definition, drop: int = 0) -> list[str]:
        """List the modules that an import may name, once its last `drop` words are dropped."""
        words = [word for word in statement.imported_modules if word]
        words = words[: len(words) - drop]
        if level := getattr(statement.node, "level", 0):
            words = [*PurePosixPath(statement.path).parts[:-level], *words]
        candidates = self._paths.get(words[-1], ()) if words else ()
        return [path for path in candidates if _parts(path)[-len(words) :] == words]

    def _imports_in(self, path: str) -> dict[str, list[Definition]]:
        if path not in self._bindings:
            found = self._bindings[path] = {}
            for statement in self._sources.definitions(path):
                if statement.imported:
                    found.setdefault(statement.names[0], []).append(statement)
        return self._bindings[path]


def _parts(path: str) -> list[str]:
    return path.removesuffix(".py").removesuffix("/__init__").split("/")
