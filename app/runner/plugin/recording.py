"""Tells the recorder which test, fixture or collector is running, and saves what each used."""

from __future__ import annotations

import inspect
import json
import os
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from types import CodeType
from typing import Any

import pytest
from _pytest.assertion import rewrite

from ..impact import environment
from ..tracing import dependencies, recorder
from ..tracing.dependencies import (
    CODE,
    COLLECTOR,
    DOCSTRINGS,
    FILE,
    FIXTURE,
    SCOPE,
    SESSION,
    TEST,
    TEST_FILE,
    WORD,
)
from .selection import planned_id

_Hook = Generator[None, Any, None]


class RecordingPlugin:
    def __init__(self, folder: Path) -> None:
        self._recorder, self._pid = recorder.start(), os.getpid()
        self._recorder.lead(str(folder / f"children-{self._pid}"))
        self._recorder.watch_imports(rewrite.AssertionRewritingHook)
        vars(rewrite)["exec"] = self._execute
        # Line by line, so that a crash loses only the test that crashed.
        self._file = open(folder / f"scopes-{self._pid}", "w", 1)  # noqa: SIM115
        self._encode = json.JSONEncoder().encode
        self._folder = folder

    def _execute(self, code: CodeType, namespace: dict[str, Any]) -> None:
        __tracebackhide__ = True
        exec(self._recorder.tracer.prepare(code, by_line=False), namespace)

    def pytest_sessionstart(self) -> None:
        found = environment.current(os.environ[dependencies.ROOT_VARIABLE])
        (self._folder / f"environment-{self._pid}").write_text(json.dumps(asdict(found)))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> _Hook:
        is_in_file = collector.path.is_file() and collector.path.name != "__init__.py"
        with self._scope(COLLECTOR + (collector.nodeid if is_in_file else "")):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> _Hook:
        if fixturedef.scope == "function":
            yield
            return
        scope, earlier = _scope_of(fixturedef), set(request._fixture_defs)
        self._recorder.note(SCOPE + scope)
        # Finalizers run in reverse, so these two enclose the fixture's own.
        fixturedef.addfinalizer(lambda: self._recorder.leave(scope))
        with self._scope(scope):
            yield
            asks = "request" in fixturedef.argnames  # It may have asked for any of them by name.
            for name, other in request._fixture_defs.items():
                if asks or name not in earlier:
                    self._recorder.note(SCOPE + _scope_of(other))
        fixturedef.addfinalizer(lambda: self._recorder.enter(scope))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> _Hook:
        request = getattr(item, "_request", None)
        self._save_session()
        with self._scope(TEST + planned_id(item)):
            yield
            for dependency in self._own_source(item):
                self._recorder.note(dependency)
            for fixture in getattr(request, "_fixture_defs", {}).values():
                if fixture.scope != "function":
                    self._recorder.note(SCOPE + _scope_of(fixture))
        self._save()

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        if config.pluginmanager.has_plugin("dsession"):
            self._recorder.lead(str(self._folder / "workers"))  # They have recorded themselves.
        with suppress(OSError), open("/proc/self/maps") as mapped:
            files = {line.split(None, 5)[-1].strip() for line in mapped if ".so" in line}
            loaded = sorted(self._recorder.locate(file) or file for file in files)
            (self._folder / f"libraries-{self._pid}").write_text(json.dumps(loaded))
        self._save_session()
        self._file.close()

    def _own_source(self, item: pytest.Item) -> Iterator[str]:
        """List what defines a test, which matters even if the test was skipped."""
        locate = self._recorder.locate
        yield from (SCOPE + COLLECTOR + node.nodeid for node in item.listchain()[1:-1])
        if not (path := locate(str(item.path))):
            yield dependencies.ANY_FILE
            return
        yield TEST_FILE + path
        if doctest := getattr(item, "dtest", None):
            yield from [] if path.endswith(".py") else [FILE + path]
            yield DOCSTRINGS + path
            sources = " ".join(example.source for example in doctest.examples)
            yield from (WORD + word for word in re.findall(r"\w+", sources))
            return
        if not isinstance(item, pytest.Function):
            yield FILE + path
            yield dependencies.ANY_NAME + path
            return
        with suppress(AttributeError, ValueError):
            code = inspect.unwrap(item.function).__code__
            if source := locate(code.co_filename):
                yield f"{CODE}{code.co_firstlineno}:{source}"

    @contextmanager
    def _scope(self, name: str) -> Iterator[None]:
        self._recorder.enter(name)
        try:
            yield
        finally:
            self._recorder.leave(name)

    def _save_session(self) -> None:
        self._recorder.leave(SESSION)
        self._save()

    def _save(self) -> None:
        finished, self._recorder.finished = self._recorder.finished, []
        for name, used in finished:
            if used:
                self._file.write(self._encode([name, list(used)]) + "\n")


def _scope_of(fixture: Any) -> str:
    return f"{FIXTURE}{getattr(fixture, 'baseid', '')}::{fixture.argname}"
