"""The project's Python source as it was when the map was recorded. Files are parsed on demand."""

from __future__ import annotations

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from ..tracing.dependencies import TEST_FILE
from .definitions import ASSIGNMENT, CLASS, CONSTRUCTORS, FUNCTION, IMPORT, Definition
from .files import TEST_MODULE
from .maps import TestMap, Unsure
from .outline import outline
from .references import References

_CLASS_ENTRIES = ("__call__", "__init_subclass__", "__set_name__", *CONSTRUCTORS)
_MAY_CHANGE_STATE = re.compile(
    rb"^\s+global |^(    )?\w+(:.*)? = ([\[{]|None|\w+\(\))[\]}]?$", re.M
)


def parse(path: str, source: bytes, must_compile: bool = False) -> list[Definition]:
    """Some syntax errors, such as a misplaced `await`, are found only by compiling."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if must_compile:
                compile(source, path, "exec", dont_inherit=True)
            return outline(path, source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unsure(f"{path} cannot be parsed by the runner's Python ({error})") from error


def module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.name == "__init__.py" else file.name.partition(".")[0]


class Sources:
    def __init__(self, test_map: TestMap, read: Callable[[str], bytes], unseen: set[str]) -> None:
        self.unseen_modules = unseen  # the names of those that the tests never imported
        self._map, self._read = test_map, read
        self.test_files = set(test_map.values(TEST_FILE))
        self._texts: dict[str, bytes] = {}
        self._outlines: dict[str, list[Definition]] = {}
        self._imported: dict[str, set[str]] = {}
        self._star_imported: dict[str, bool] = {}
        self._named: dict[str, list[Definition]] = {}
        self._recorded: set[Definition] = set()
        self._objects: dict[str, bool] = {}
        self._variables: dict[str, set[str]] = {}
        self._own: dict[str, set[str]] = {}

    def text(self, path: str) -> bytes:
        if path not in self._texts:
            self._texts[path] = self._read(path)
        return self._texts[path]

    def is_parsed(self, path: str) -> bool:
        return path in self._outlines

    def definitions(self, path: str) -> list[Definition]:
        if path not in self._outlines:
            self._outlines[path] = found = parse(path, self.text(path))
            self._recorded.update(found)
            self._imported[path] = {name for part in found for name in _imported_by(part)}
        return self._outlines[path]

    def imported_names(self, path: str) -> set[str]:
        self.definitions(path)
        return self._imported[path]

    def at(self, place: str) -> list[Definition]:
        """Find the definitions at LINE:PATH."""
        line, _, path = place.partition(":")
        if not (path.endswith(".py") and line.isdecimal()):
            return []
        return [found for found in self.definitions(path) if int(line) in found.lines]

    def statements_at(self, path: str, line: int) -> list[Definition]:
        """Find what an import that is on a line runs. In a class, that may be any member."""
        found = [definition for definition in self.definitions(path) if definition.is_run_at(line)]
        in_class = [part for part in found if part.owners or part.kind == CLASS]
        running = [part for part in found if part.runs_code]
        return running if running and in_class == found else found

    def is_recorded(self, definition: Definition) -> bool:
        """Whether it is from the text that the map knows, and not from a later one."""
        return definition in self._recorded

    def mentioning(self, word: str) -> list[str]:
        """List the modules whose text has this word."""
        if not word.isascii():
            return self.modules
        return self._index.get(word.encode(), [])

    def is_used(self, path: str, name: str) -> bool:
        """Whether any code reads a name that a module binds. Importing it is not reading it."""
        for other in self.mentioning(name):
            for reader in self.definitions(other):
                is_binding = name in reader.names
                parts = [reader.body_references, *[reader.heading_references] * (not is_binding)]
                is_visible = other == path or {name, "*"} & self.imported_names(other)
                if any(
                    name in part.attributes or (is_visible and part.has(name)) for part in parts
                ):
                    return True
        return False

    def tests_share_state(self, path: str) -> bool:
        """Whether a test in a file changes one of the file's variables, which another may need."""
        if not (path.endswith(".py") and _MAY_CHANGE_STATE.search(self.text(path))):
            return False
        definitions = self.definitions(path)
        own = {name for found in definitions if found.kind == ASSIGNMENT for name in found.names}
        return any(
            own.intersection(write) or b"global " + write.variable.encode() in self.text(path)
            for found in definitions
            for write in found.writes
        )

    def is_star_imported(self, module: str) -> bool:
        statement = re.compile(rb"\b%b\s+import\s+\*" % re.escape(module.encode()))
        if module not in self._star_imported:
            texts = map(self.text, self.mentioning(module))
            self._star_imported[module] = any(
                b"*" in text and statement.search(text) for text in texts
            )
        return self._star_imported[module]

    def only_holds_tests(self, path: str) -> bool:
        return path in self.test_files and bool(TEST_MODULE.search(path))

    def named(self, name: str) -> list[Definition]:
        """List the functions and classes of this name, with the classes' members."""
        if name not in self._named:
            heading = re.compile(rb"(def|class)\s+%b\b" % re.escape(name.encode()))
            paths = (path for path in self.mentioning(name) if heading.search(self.text(path)))
            self._named[name] = [
                found
                for path in paths
                for found in self.definitions(path)
                if name in found.owners or (name in found.names and found.kind in (FUNCTION, CLASS))
            ]
        return self._named[name]

    def functions_named(self, name: str) -> Iterator[Definition]:
        """List what a call of this name may run."""
        functions = (found for found in self.named(name) if found.kind == FUNCTION)
        return (found for found in functions if found.names[0] in (name, *_CLASS_ENTRIES))

    def own_names(self, path: str) -> set[str]:
        """List the names that a module makes itself, and does not import."""
        if path not in self._own:
            made = (found for found in self.definitions(path) if not found.owners)
            names = {name for found in made for name in found.names}
            self._own[path] = names - self.imported_names(path)
        return self._own[path]

    def variables(self, path: str) -> set[str]:
        """List the names that a module assigns to, or imports from another of the project's."""
        if path not in self._variables:
            found = (part for part in self.definitions(path) if not part.owners)
            self._variables[path] = {
                name
                for part in found
                if part.kind == ASSIGNMENT or self._imports_object(part)
                for name in part.names
            }
        return self._variables[path]

    def _imports_object(self, statement: Definition) -> bool:
        words = statement.imported_modules
        is_ours = statement.kind == IMPORT and (not words[0] or words[0] in self.module_names)
        return is_ours and words[-1] not in self.module_names

    def is_imported_by_name(self, path: str) -> bool:
        """Whether the project imports a module, which otherwise some library must load."""
        name = re.escape(module_name(path).encode())
        statement = re.compile(rb"^\s*(from|import) .*\b%b\b" % name, re.M)
        texts = map(self.text, self.mentioning(module_name(path)))
        return path not in self.test_files and any(map(statement.search, texts))

    def is_project_object(self, name: str) -> bool:
        if name not in self._objects:
            word = re.escape(name.encode())
            binding = re.compile(rb"^[ \t]*(def |class )?%b\s*[=:(]" % word, re.M)
            paths = (path for path in self.mentioning(name) if not self.only_holds_tests(path))
            self._objects[name] = any(
                binding.search(self.text(path)) and name in self.own_names(path) for path in paths
            )
        return self._objects[name]

    def is_foreign(self, path: str, name: str) -> bool:
        """Whether a module's name is imported from another library."""
        if name not in self.imported_names(path):
            return False
        return not (name in self.module_names or self.is_project_object(name))

    def is_from_library(self, path: str, references: References, name: str) -> bool:
        """Whether a name is only taken from other libraries, as `compile` is in `re.compile`."""
        roots = {*references.called.get(name, ()), *references.values.get(name, ())}
        return bool(roots) and all(
            root != name and self.is_foreign(path, root) for root in sorted(roots)
        )

    @cached_property
    def module_names(self) -> set[str]:
        return set(map(module_name, self.modules))

    @cached_property
    def modules(self) -> list[str]:
        return sorted(path for path in self._map.code if path.endswith(".py"))

    @cached_property
    def _index(self) -> dict[bytes, list[str]]:
        blanks = bytes(byte if chr(byte).isalnum() or byte == 95 else 32 for byte in range(256))
        index = defaultdict(list)
        for path in self.modules:
            for word in set(self.text(path).translate(blanks).split()):
                index[word].append(path)
        return index


def _imported_by(statement: Definition) -> tuple[str, ...]:
    """Return both `a` and `b` for `import a.b`."""
    if statement.kind != IMPORT and statement.names != ("*",):
        return ()
    is_dotted = isinstance(statement.node, ast.Import) and "." in statement.imported
    return *statement.names, *statement.imported_modules[:is_dotted]
