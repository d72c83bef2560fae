"""Three ways to learn which code runs. None uses `sys.settrace`, which is coverage's."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from importlib.machinery import SourceFileLoader
from types import CodeType

from .dependencies import ANY_PYTHON, CODE, FILE, on_lines

TYPE_CHECKING = False  # `typing` is slow to import, and every child process loads this module.
if TYPE_CHECKING:
    from typing import Any

FIRST_RUN, STATEMENT = "warpwatch.ran", "warpwatch.statement"  # audit events
_FREE_TOOL_IDS = (4, 3)
_identity = object.__hash__  # Code's own hash is slow, and `id` raises an audit event.
_IS_FUNCTION = 0x1  # CO_OPTIMIZED
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
# torch.compile inlines functions, and so hides them. These run its compiler, or what that made.
_DYNAMO_FILES = ("torch/_dynamo/eval_frame.py", "torch/_dynamo/convert_frame.py")
_DYNAMO_FUNCTIONS = ("compile_wrapper", "_compile")


def is_function(code: CodeType) -> bool:
    """A comprehension is none, since it counts as a part of its statement."""
    return bool(code.co_flags & _IS_FUNCTION) and code.co_name not in _COMPREHENSIONS


class Tracer:
    can_report_at_once = True

    def __init__(
        self,
        note: Callable[[str], None],
        locate: Callable[[str], str],
        at_statement: Callable[[str], None],
    ) -> None:
        """`at_statement` is told the LINE:PATH of each statement that an import comes to."""
        self._note, self._locate, self.at_statement = note, locate, at_statement

    def start(self) -> None:
        raise NotImplementedError

    def collect(self) -> Iterable[str]:
        """Return the dependencies on all that has run since the last call."""
        raise NotImplementedError

    def report_at_once(self, at_once: bool) -> None:
        """Note what runs without waiting for `collect`, since a child process may be killed."""

    def prepare(self, code: CodeType, by_line: bool = True) -> CodeType:
        """Return the code to run in place of a module's."""
        return code

    def executed(self, code: CodeType, path: str) -> None:
        self._note(f"{CODE}0:{path}")

    def _whole(self, code: CodeType) -> str:
        """Return the dependency on all of a function, or "" if it does not matter."""
        if path := self._locate(code.co_filename):
            return f"{CODE}{code.co_firstlineno}:{path}" if is_function(code) else ""
        is_dynamo = code.co_name in _DYNAMO_FUNCTIONS and code.co_filename.endswith(_DYNAMO_FILES)
        return ANY_PYTHON if is_dynamo else ""


class MonitoringTracer(Tracer):
    """Turns each line's event off once it has come, and on again for the next scope."""

    def start(self) -> None:
        self._monitoring = monitoring = vars(sys)["monitoring"]
        self._tool = next(tool for tool in _FREE_TOOL_IDS if monitoring.get_tool(tool) is None)
        self._watched: dict[int, CodeType] = {}
        self._lines: dict[int, list[int]] = {}
        self._describe = lru_cache(1 << 16)(self._dependency)
        monitoring.use_tool_id(self._tool, "warpwatch")
        monitoring.register_callback(self._tool, monitoring.events.PY_START, self._on_start)
        monitoring.set_events(self._tool, monitoring.events.PY_START)

    def collect(self) -> Iterable[str]:
        ran, self._lines = self._lines, {}
        set_events, line_event = self._monitoring.set_local_events, self._monitoring.events.LINE
        for function in list(ran):
            set_events(self._tool, self._watched[function], 0)
            set_events(self._tool, self._watched[function], line_event)
        return [self._describe(function, *lines) for function, lines in list(ran.items())]

    def report_at_once(self, at_once: bool) -> None:
        disable = self._monitoring.DISABLE

        def keep(code: CodeType, line: int) -> object:
            if code.co_name == "<module>":
                self.at_statement(f"{line}:{self._locate(code.co_filename)}")
            else:
                self._lines.setdefault(_identity(code), []).append(line)
            return disable

        def report(code: CodeType, line: int) -> object:
            if dependency := self._whole(code):
                self._note(dependency)
            return keep(code, line)

        event = self._monitoring.events.LINE
        self._monitoring.register_callback(self._tool, event, report if at_once else keep)

    def _on_start(self, code: CodeType, offset: int) -> object:
        if self._whole(code) or (code.co_name == "<module>" and self._locate(code.co_filename)):
            self._watched[_identity(code)] = code
            self._monitoring.set_local_events(self._tool, code, self._monitoring.events.LINE)
        return self._monitoring.DISABLE

    def _dependency(self, function: int, *lines: int) -> str:
        path = self._locate(self._watched[function].co_filename)
        return on_lines(path, lines) if path else ANY_PYTHON


class _Seen(bytearray):
    """What probes write to. It is a buffer only so that `marshal` accepts code that holds it."""

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        setattr(self, ANY_PYTHON, None)  # A function is pickled whole, to run unseen.
        return bytes, ()


class _Reported(_Seen):
    """Raises an audit event, which unlike a method is hidden from a test's own profiler."""

    first_run = lru_cache(None)(partial(sys.audit, FIRST_RUN))
    __setattr__ = staticmethod(first_run)


class _Statements(_Seen):
    __setattr__ = staticmethod(partial(sys.audit, STATEMENT))


class ProbeTracer(Tracer):
    def start(self) -> None:
        self._seen = _Seen()
        self._prepared: dict[str, CodeType] = {}
        get_code = SourceFileLoader.get_code

        def get_probed_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            code = get_code(loader, name)
            return code and self.prepare(code)

        SourceFileLoader.get_code = get_probed_code  # type: ignore[method-assign,assignment]

    def collect(self) -> Iterable[str]:
        if not (ran := vars(self._seen)) and type(self._seen) is _Seen:
            return ()
        object.__setattr__(self._seen, "__dict__", {})
        vars(_Reported)["first_run"].cache_clear()
        return list(ran)

    def report_at_once(self, at_once: bool) -> None:
        object.__setattr__(self._seen, "__class__", _Reported if at_once else _Seen)

    def prepare(self, code: CodeType, by_line: bool = True) -> CodeType:
        path = self._locate(code.co_filename)
        if path or code.co_filename.endswith(_DYNAMO_FILES):
            code = self._prepared[path] = self._probed(code, path, by_line and bool(path))
        return code

    def _probed(self, code: CodeType, path: str, by_line: bool) -> CodeType:
        from . import probes  # Many child processes run none of the project.

        constants = (
            self._probed(constant, path, by_line) if isinstance(constant, CodeType) else constant
            for constant in code.co_consts
        )
        code = code.replace(co_consts=tuple(constants))
        if path and code.co_name == "<module>":
            return probes.at_statements(code, _Statements(), lambda lines: f"{lines[-1]}:{path}")
        if not (dependency := self._whole(code)):
            return code
        if by_line:
            return probes.at_branches(code, self._seen, partial(on_lines, path))
        return probes.at_start(code, self._seen, dependency)

    def executed(self, code: CodeType, path: str) -> None:
        super().executed(code, path)
        if self._prepared.get(path) is not code:
            self._note(FILE + path)  # It has no probes, so all of it counts.


class ProfileTracer(Tracer):
    """Uses the C profiler behind cProfile, with one for each thread. It sees whole functions."""

    can_report_at_once = False

    def start(self) -> None:
        import threading

        def restored(profiler: object, *event: object) -> None:
            """A test that had a profiler of its own puts ours back as if it were a function."""
            self._note(ANY_PYTHON)
            self._profile_this_thread()

        self._profiler = type("Profiler", (__import__("_lsprof").Profiler,), {"__call__": restored})
        self._profilers: dict[int, Any] = {}
        self._known: dict[int, tuple[str, CodeType]] = {}  # The code keeps its identity in use.
        self._thread_id = threading.get_ident
        threading.setprofile(self._profile_this_thread)
        self._profile_this_thread()

    def collect(self) -> Iterable[str]:
        current, known = sys.getprofile(), self._known
        is_displaced = current is not self._profilers.get(self._thread_id())
        ran = {ANY_PYTHON} if is_displaced else set()
        for profiler in list(self._profilers.values()):
            profiler.disable()  # This counts unfinished calls, and stops only this thread's.
            for entry in profiler.getstats():
                if _identity(code := entry.code) not in known:
                    known[_identity(code)] = self._whole(code), code
                ran.add(known[_identity(code)][0])
            profiler.clear()
        if is_displaced and current is not None:
            sys.setprofile(current) if callable(current) else current.enable()
        else:
            self._profile_this_thread()
        return ran - {""}

    def _profile_this_thread(self, *event: object) -> None:
        if self._thread_id() not in self._profilers:
            self._profilers[self._thread_id()] = self._profiler()
        self._profilers[self._thread_id()].enable(subcalls=False, builtins=False)


def best_tracer() -> type[Tracer]:
    if hasattr(sys, "monitoring"):
        return MonitoringTracer
    return ProbeTracer if _can_probe() else ProfileTracer


def _can_probe() -> bool:
    if (sys.implementation.name, *sys.version_info[:2]) != ("cpython", 3, 11):
        return False
    try:
        __import__("_ctypes")
    except ImportError:  # Python can be built without it.
        return False
    code = _can_probe.__code__
    return code.co_code is code.co_code  # Probes are hidden in the copy that Python keeps.
