"""Turns Python's audit events into dependencies: files, folders, libraries and programs."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from types import FrameType

from . import programs
from .dependencies import (
    ANY_FILE,
    BY_LIBRARY,
    COPIED,
    FILE,
    FOLDER,
    READER,
    SIGNATURE,
    SOURCE,
    WORD,
    WRITTEN,
)
from .tracers import FIRST_RUN, STATEMENT, Tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_INSTALLED = ("/site-packages/", "/dist-packages/", "/__pycache__/", "/.git/")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_READ_METADATA = ("importlib.metadata", "importlib_metadata", "zipimport", "warpwatch_runner")
# These read source and list folders in order to import, to collect, or to show a traceback.
_IMPORTERS = ("importlib._bootstrap", "_frozen_importlib")
_TOOLS = (*_READ_METADATA, *_IMPORTERS, "linecache", "_pytest", "coverage", "hypothesis")


class Locator:
    """Gives a file's path within the repository, or "" for a file that is not the project's."""

    def __init__(self, root: str) -> None:
        self._root = os.path.join(root, "")
        self._known: dict[str, str] = {}
        self._installed_folder = cache(os.path.realpath)  # Their links do not change in a run.

    def __call__(self, file: str) -> str:
        if (path := self._known.get(file)) is None:
            path = "" if file.startswith("<") else self.within(self._resolved(file))
            if file.startswith(os.sep):
                self._known[file] = path
        return path

    def _resolved(self, file: str) -> str:
        folder, name = os.path.split(file)
        is_installed = "-packages/" in file or file.startswith(_STANDARD_LIBRARY)
        if is_installed and os.path.isabs(file) and not os.path.islink(file):
            return os.path.join(self._installed_folder(folder), name)
        return os.path.realpath(file)

    def within(self, file: str) -> str:
        inside = os.path.join(file, "")
        if not inside.startswith(self._root) or inside.startswith(_STANDARD_LIBRARY):
            return ""
        is_installed = any(part in inside[len(self._root) - 1 :] for part in _INSTALLED)
        return "" if is_installed else file[len(self._root) :] or "."


class Events:
    def __init__(self, note: Callable[[str], None], locate: Locator, tracer: Tracer) -> None:
        self._note, self._locate, self._tracer = note, locate, tracer

    def listen(self) -> None:
        handlers: dict[str, Callable[..., None]] = {
            FIRST_RUN: lambda dependency, value: self._note(dependency),
            STATEMENT: lambda place, value: self._tracer.at_statement(place),
            "object.__getattr__": self._inspected,
            "code.__new__": self._copied,
            "open": self._opened,
            "exec": self._executed,
            "import": lambda name, file, *search: self._used(FILE, file),
            "pickle.find_class": lambda module, name: self._note(WORD + name.partition(".")[0]),
            "ctypes.dlopen": lambda file: self._used(FILE, file),
            "sqlite3.connect": lambda file: self._used(FILE, file),
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "os.link": lambda source, *rest: self._used(FILE, source),
            "os.symlink": lambda source, *rest: self._used(FILE, source),
            "subprocess.Popen": self._started,
            "os.posix_spawn": lambda file, words, env: self._started(file, words, None, env),
            "os.exec": lambda file, words, env: self._started(file, words, None, env),
            "os.system": lambda command: self._note(ANY_FILE),
        }

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                try:
                    handlers[event](*arguments)
                except Exception:  # A test may have mocked anything, and must not fail by this.
                    self._note(ANY_FILE)

        sys.addaudithook(hook)

    def watch_source_readers(self) -> None:
        """Note the source that is read through `inspect`, as Triton and TorchScript do."""
        import inspect

        get_lines = inspect.getsourcelines

        @wraps(get_lines)
        def getsourcelines(object: Any) -> tuple[list[str], int]:  # noqa: A002
            lines, first = get_lines(object)
            with suppress(TypeError):
                path = self._locate(inspect.getfile(inspect.unwrap(object)))
                if path and not _is_called_by(_TOOLS):
                    span = f"{SOURCE}{first},{first + len(lines) - 1}:"
                    self._note((FILE if inspect.ismodule(object) else span) + path)
            return lines, first

        inspect.getsourcelines = getsourcelines

    def _inspected(self, function: Any, attribute: str) -> None:
        if attribute in ("__defaults__", "__kwdefaults__"):  # as `inspect.signature` does
            code = function.__code__
            if (path := self._locate(code.co_filename)) and not _is_called_by(_TOOLS):
                self._note(f"{SIGNATURE}{code.co_firstlineno}:{path}")

    def _copied(self, bytecode: bytes, file: str, *rest: object) -> None:
        if (path := self._locate(file)) and not _is_called_by(_TOOLS):
            self._note(COPIED + path)

    def _opened(self, file: Any, mode: object, flags: int) -> None:
        if flags & (os.O_WRONLY | os.O_TRUNC):
            for path in self._paths(file):
                self._note(WRITTEN + path)
        elif mode is None and _is_called_by(("shutil",)):
            return  # `rmtree` opens folders by names that are not relative to the current one.
        elif paths := self._paths(file):
            is_source = all(path.endswith((".py", ".pyc")) for path in paths)
            if not _is_called_by(_TOOLS if is_source else _READ_METADATA):
                self._used(FILE, file)

    def _listed(self, folder: Any) -> None:
        if self._paths(folder or ".") and not _is_called_by(_TOOLS):
            self._used(FOLDER, folder or ".")

    def _executed(self, code: Any) -> None:
        file = getattr(code, "co_filename", "")
        if file.endswith(".py") and (path := self._locate(file)):
            self._tracer.executed(code, path)

    def _started(self, program: Any, words: Any, folder: Any, variables: Any) -> None:
        arguments = [] if isinstance(words, (str, bytes)) else list(words)[1:]
        command = [os.fsdecode(word) for word in (program, *arguments)]
        given = (os.environ if variables is None else variables).items()
        text = {os.fsdecode(name): os.fsdecode(value) for name, value in given}
        for used in programs.dependencies_of(
            command, os.fsdecode(folder or "."), text, self._locate
        ):
            self._note_with_readers(used)

    def _used(self, kind: str, file: Any) -> None:
        for path in self._paths(file):
            self._note_with_readers(kind + path)

    def _note_with_readers(self, dependency: str) -> None:
        """Also note the lines that led here, since any of them may keep what it got."""
        self._note(dependency)
        by_library = False
        for frame in _stack():
            file = frame.f_code.co_filename
            if not (path := self._locate(file)):
                by_library |= "-packages/" in file
            else:
                self._note(f"{READER}{frame.f_lineno}:{path}\0{dependency}")
                if by_library:
                    self._note(f"{READER}{frame.f_lineno}:{path}\0{BY_LIBRARY}{dependency}")
                by_library = False
                if frame.f_code.co_name == "<module>":
                    break

    def _paths(self, file: Any) -> set[str]:
        """Find a file's paths in the project. A symbolic link has two."""
        if not isinstance(file, (str, bytes, os.PathLike)):
            return set()
        try:
            name = os.path.abspath(os.fsdecode(file))
            return {self._locate(name), self._locate.within(name)} - {""}
        except (OSError, ValueError):  # Then the call itself fails too.
            return set()


def _stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    while frame:
        yield frame
        frame = frame.f_back


def _is_called_by(modules: tuple[str, ...]) -> bool:
    """Whether one of these modules made the call, directly or through the standard library."""
    for frame in _stack():
        name, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        if name.startswith(modules):
            return True
        if not file.startswith((_STANDARD_LIBRARY, "<frozen")) or "-packages/" in file:
            break
    return False
