"""Finds asynchronous copies between host and device, and where the host waits for them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from app.analysis.streams.cpp.api import HOST_WAIT
from app.analysis.streams.cpp.source import CppCall, CppSource, Function
from app.analysis.streams.cpp.streams import bare, is_stream, stream_variables

MAX_WAITS = 50

_COPY = re.compile(
    r"(?:cuda|hip|cu)Memcpy(?:2D|DtoH|HtoD|(?:From|To)Symbol)?Async(?:_v2)?|copy(?:_async|_matrix)?"
    r"|copyAsync|update_?(?:[hH]ost|[dD]evice)(?:Async)?|\w*memcpy_async"
)
# These return a new buffer on the other side.
_RETURNS_DOWNLOAD = re.compile(r"to|make_(?:host|std)_vector_async")
_RETURNS_UPLOAD = re.compile(r"make_device_uvector_async")
_ASSIGNED = re.compile(r"(\w+)\s*=\s*[\w.:]*$")
_TO_HOST = re.compile(r"DeviceToHost|DtoH|update_?[hH]ost")
_BUFFER = re.compile(
    r"(?:\([\w\s:*]+\*\s*\)|[\w:]+_(?:cast|view|span)(?:<[^;]*?>)?\s*[({]|[&(\s]|this->)*+"
    r"((?:\w+(?:\.|->)(?=\w++(?!\s*[(<])))*\w+)(?![\w:(])"
)
_HOST_TYPE = r"(?:std::(?:vector|array)|host_vector|host_buffer|pinned_\w+)\s*<[^;=()]*>[\s&]*"
_HOST_MAKER = r"(?:make_(?:host|pinned)_\w+|std::vector|malloc\b|new\b)"
# `rmm::device_scalar::value(stream)` and its like return to the host, so they wait too.
_FETCH = re.compile(r"value|(?:front_|back_)?element")
_CONSTRUCTOR = re.compile(r"~\w+\s*\(|\b(\w+)::\1\s*\(|^\s*(?:\w+:\s*|explicit\s+)?\w+\s*\(")
_RUNS_ONCE = re.compile(r"(?i)init|destroy|release|shutdown|clean_?up|close|free|set_?up")


@dataclass(frozen=True)
class Copy:
    call: CppCall
    function: Function
    target: str | None
    origin: str | None
    origin_text: str = ""


def downloads(source: CppSource) -> Iterator[Copy]:
    """Yield the copies whose target is on the host."""
    for copy in source.cached(_async_copies):
        call, direction = copy.call, copy.call.name + copy.call.inside
        if copy.target and not re.search(r"HtoD|ToSymbol|_?[dD]evice\b", call.name):
            names_direction = "Memcpy" in call.name and "Default" not in direction
            is_plain = not names_direction and _is_on_host(copy.function, copy.target)
            if _TO_HOST.search(direction) or is_plain:
                yield copy
    for call in source.calls(_RETURNS_DOWNLOAD):
        texts = [argument.text for argument in call.arguments]
        is_async = call.name != "to" or ("kCPU" in call.inside and texts[1:2] == ["true"])
        variable = is_async and _ASSIGNED.search(source.statement_before(call.start))
        if call.function and variable:
            yield Copy(call, call.function, variable[1], None)


def uploads(source: CppSource) -> Iterator[Copy]:
    """Yield the copies whose origin may be on the host."""
    for copy in source.cached(_async_copies):
        if copy.origin and not re.search("DeviceTo|DtoH", copy.call.name + copy.call.inside):
            yield copy
    for call in source.calls(_RETURNS_UPLOAD):
        if call.function and call.arguments:
            text = call.arguments[0].text
            yield Copy(call, call.function, None, _buffer_in(text), text)


def _async_copies(source: CppSource) -> list[Copy]:
    copies = []
    for call in source.calls(_COPY, also=source.helpers.async_copy):
        if call.name == "copy" and call.qualifier not in ("", "raft::", "MLCommon::"):
            continue
        if not (function := call.function) or len(call.arguments) < 3 or function.runs_on_device:
            continue
        if "BeginCapture" in function.text:
            continue  # A captured copy runs with its graph, not here.
        texts = [argument.text for argument in call.arguments]
        if call.name == "copy" and len(texts) == 3 and call.qualifier:
            texts = texts[1:]  # raft::copy(resources, target, origin)
        elif call.name == "copy" and not is_stream(source, texts[-1], call.start):
            continue
        origin = texts[2 if "2D" in call.name else 1]
        copies.append(Copy(call, function, _buffer_in(texts[0]), _buffer_in(origin), origin))
    return copies


def _buffer_in(argument: str) -> str | None:
    found = _BUFFER.match(argument)
    return found[1] if found else None


def _is_on_host(function: Function, buffer: str) -> bool:
    name, text = re.escape(buffer), function.header + function.text
    owners = [name, *re.findall(rf"\b{name}\s*=\s*(\w+)\.data\w*\(\)", text)]
    declared = "|".join(
        rf"{_HOST_TYPE}{owner}\b|\b{owner}\s*=[^;]{{0,40}}{_HOST_MAKER}" for owner in owners
    )
    scalar = rf"[\w>]\s+{name}\s*(?:=[^;]*|\{{[^;]*\}})?;.*[(,]\s*&{name}\s*,"
    return bool(re.search(declared, text) or re.search(scalar, text, re.DOTALL))


def is_in_flight(copy: Copy, at: int) -> bool:
    """Whether the host can get from a copy to a later offset without waiting for it."""
    source, start = copy.call.source, copy.call.closing
    waits = waits_between(source, start, at)
    is_awaited = len(waits) > MAX_WAITS or any(
        _may_cover(copy, wait) and source.reaches(start, wait.start) and _leads_to(wait, at)
        for wait in waits
    )
    return not is_awaited and source.reaches(start, at)


def _leads_to(wait: CppCall, at: int) -> bool:
    function = wait.function
    return (function is not None and at >= function.end) or wait.source.reaches(wait.start, at)


def _may_cover(copy: Copy, wait: CppCall) -> bool:
    """Whether a wait may be for a copy's stream: it is not, if it names another variable's."""
    if not wait.name.endswith("StreamSynchronize") or "Event" in copy.function.text:
        return True
    variables = stream_variables(wait.source, copy.function)
    given = {variable.name for variable in variables if variable.is_parameter}
    named = {bare(wait.inside), bare(copy.call.arguments[-1].text)}
    return len(named) == 1 or not named <= given


def outlasts_call(copy: Copy) -> bool:
    """Whether a copy runs on after its function returns, and the file never waits for it."""
    source, function = copy.call.source, copy.function
    if function.is_macro or sets_up(function) or not is_in_flight(copy, function.end):
        return False
    return source.cached(_never_waits)


def _never_waits(source: CppSource) -> bool:
    waiting = {wait.function for wait in source.cached(_waits)}
    return all(sets_up(waiter) for waiter in waiting if waiter)


def sets_up(function: Function) -> bool:
    """Whether a function sets an object up or tears it down, as its name says."""
    return bool(_CONSTRUCTOR.search(function.header) or _RUNS_ONCE.match(function.name))


def waits_between(source: CppSource, start: int, end: int) -> list[CppCall]:
    waits = source.cached(_waits)
    first, last = (bisect_left(waits, at, key=lambda wait: wait.start) for at in (start, end))
    return waits[first:last]


def _waits(source: CppSource) -> list[CppCall]:
    direct = source.calls(HOST_WAIT, also=source.helpers.synchronize)
    wrappers = {function.name for call in direct if (function := call.function)}
    calls = source.calls(HOST_WAIT, also=wrappers | source.helpers.synchronize)
    fetches = [fetch for fetch in source.calls(_FETCH) if fetch.inside.strip()]
    return sorted(calls + fetches, key=lambda call: call.start)


def mentions(source: CppSource, name: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Find the uses of a variable between two offsets."""
    pattern = re.compile(rf"(?<![\w.])(?:(?<!->)|(?<=this->)){re.escape(name)}\b")
    return pattern.finditer(source.code, start, end)
