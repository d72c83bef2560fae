"""Gathers a process's dependencies, and files each under the scope that is running."""

from __future__ import annotations

import atexit
import os
import sys
from _thread import get_ident
from importlib.machinery import SourceFileLoader

from . import children
from .dependencies import CODE, FILE, IMPORT, PARENT_VARIABLE, ROOT_VARIABLE, SCOPE, SESSION, TEST
from .events import Events, Locator
from .tracers import best_tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

_started: list[Recorder] = []


def start() -> Recorder:
    """Return this process's recorder, which the first call starts."""
    if not _started:
        _started.append(Recorder(os.environ[ROOT_VARIABLE]))
    return _started[0]


class Recorder:
    def __init__(self, root: str) -> None:
        self.locate = Locator(root)
        self.finished: list[tuple[str, set[str]]] = []
        self._open: list[tuple[str, set[str]]] = [(SESSION, set())]
        self._parent = os.environ.get(PARENT_VARIABLE, "")
        self._children: children.Children | None = None
        self._thread, self._is_testing, self._reports_at_exit = get_ident(), False, False
        self.tracer = best_tracer()(self.note, self.locate, self._at_statement)
        for module in list(sys.modules.values()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(file, str) and (path := self.locate(file)):
                self.note(FILE + path)  # It was imported unseen.
        self._events = Events(self.note, self.locate, self.tracer)
        self._events.listen()
        self.watch_imports(SourceFileLoader)
        os.register_at_fork(after_in_child=self._forked)
        self.tracer.start()
        self.tracer.report_at_once(bool(self._parent))

    def note(self, dependency: str) -> None:
        used = self._open[-1][1]
        if dependency not in used:
            used.add(dependency)
            if self._parent and not dependency.startswith(SCOPE):  # A child's scopes are its own.
                children.report(self._parent, dependency)
                if dependency.startswith(CODE):
                    self._report_at_exit()

    def lead(self, file: str) -> None:
        """Become a process that runs tests, to which its children report in `file`."""
        if self._parent:
            children.report(self._parent, children.ENDED)
        if not self._children:
            self._events.watch_source_readers()
        self._parent, self._children = "", children.Children(file)
        self.tracer.report_at_once(False)

    def enter(self, scope: str) -> None:
        self._catch_up()
        self._open.append((scope, set()))
        self._is_testing |= scope.startswith(TEST)

    def leave(self, scope: str) -> None:
        self._catch_up()
        names = [name for name, _ in self._open]
        if scope in names:
            name, used = self._open.pop(len(names) - 1 - names[::-1].index(scope))
            self.finished.append((name, used))
        self._open = self._open or [(SESSION, set())]

    def watch_imports(self, loader: Any) -> None:
        """Give each module that this class of loader imports a scope of its own."""
        execute: Callable[[object, ModuleType], None] = loader.exec_module

        def exec_module(instance: object, module: ModuleType) -> None:
            __tracebackhide__ = True
            path = self.locate(str(vars(module).get("__file__") or "<none>"))
            if not path or get_ident() != self._thread:
                return execute(instance, module)
            self.note(f"{CODE}0:{path}")
            self.note(SCOPE + IMPORT + path)
            self.enter(f"{IMPORT}0:{path}")
            self.finished.append((f"{IMPORT}0:{path}", {f"{CODE}0:{path}"}))  # It marks the order.
            try:
                return execute(instance, module)
            finally:
                self.leave(self._open[-1][0])

        # `warnings` skips frames of this name, so a module's warning still names its importer.
        exec_module.__code__ = exec_module.__code__.replace(
            co_filename="<frozen importlib._bootstrap_external>"
        )
        loader.exec_module = exec_module

    def _at_statement(self, place: str) -> None:
        scope, used = self._open[-1]
        is_importing = scope.startswith(IMPORT) and scope.endswith(place[place.index(":") :])
        if is_importing and not self._parent and get_ident() == self._thread:
            self._catch_up()
            if used:
                self.finished.append((scope, used))
            self._open[-1] = IMPORT + place, set()

    def _catch_up(self) -> None:
        self._collect()
        # What a server does between two tests counts for the next one.
        if self._children and not (self._is_testing and self._open[-1][0] == SESSION):
            self._open[-1][1].update(self._children.dependencies())

    def _collect(self) -> None:
        ran = self.tracer.collect()
        if not self._parent:
            self._open[-1][1].update(ran)
        elif not self.tracer.can_report_at_once:
            for dependency in ran:
                self.note(dependency)

    def _forked(self) -> None:
        if self._children:
            self._parent, self._children = self._children.file, None
        self._open = [(name, set()) for name, _ in self._open]
        self._reports_at_exit = False
        self._report_at_exit()
        self.tracer.collect()
        self.tracer.report_at_once(bool(self._parent))

    def _report_at_exit(self) -> None:
        """Begin with the project's first code, since helper processes run none and never end."""
        if self.tracer.can_report_at_once or self._reports_at_exit or not self._parent:
            return
        self._reports_at_exit, exit_at_once = True, os._exit

        def finish() -> None:
            if self._parent:
                self._collect()
                children.report(self._parent, children.ENDED)

        def finish_and_exit(status: int) -> Any:
            finish()
            exit_at_once(status)

        children.report(self._parent, children.BEGAN)
        atexit.register(finish)
        os._exit = finish_and_exit
