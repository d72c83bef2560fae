"""Models work that is given its stream as an argument: TensorRT, the bindings, CuPy and Triton."""

import re

from app.analysis.streams.python import api
from app.analysis.streams.python.call import Call
from app.analysis.streams.python.facts import Facts, kind_of
from app.analysis.streams.python.python_calls import bound_to
from app.analysis.streams.python.state import State
from app.analysis.streams.python.steps import Action
from app.analysis.streams.python.stream_calls import is_stream, stream_of
from app.analysis.streams.python.tensor_calls import copy
from app.analysis.streams.python.values import (
    ANY,
    MAX_PARTS,
    NONE,
    ON_HOST,
    Index,
    Kind,
    Origin,
    Turn,
    Value,
    container,
    parts,
    values_in,
)

_DIRECTION = re.compile(r"(?i)(h|d|host|device)to(h|d|host|device)")
_QUEUES_NOTHING = re.compile(r"[sS]tream|^_*[A-Z]|^[gs]et_|partial|append|compile(?!d)")


def raw_call(state: State, call: Call, function: Value) -> Value | None:
    """Model a call of the CUDA bindings or a launch on a stream, or return None for any other."""
    name = call.name
    if name in api.KERNELS:
        return Value(Kind.KERNEL)
    if name in api.HANDLE_TYPES and call.first.kind is Kind.HANDLE:
        return call.first
    if name in api.FREES_HOST:
        state.emit(Action.FREE, call.first, call.node)
        return Value(Kind.PLAIN)
    if state.capture and api.LEGACY_CALL.fullmatch(name) and "ctypes" not in call.callee:
        block, state.block = state.block, state.capture
        state.add(Action.BREAK_CAPTURE, ANY, state.stream, call.node)
        state.block = block
        return Value(Kind.PLAIN)
    if not (stream := _stream_argument(call, function)):
        return None
    outer, block = state.stream, state.block
    state.stream = stream_of(state, stream).value
    state.block = block if state.stream is outer else call.node
    _queue(state, call, [value for value in call.given if value is not stream])
    state.stream, state.block = outer, block
    return Value(Kind.PLAIN)


def _stream_argument(call: Call, function: Value) -> Value | None:
    """Find the one stream on which a call queues its work."""
    name, given = call.name, call.given
    if "sync" in name and (api.RAW_COPY.fullmatch(name) or api.RAW_FILL.fullmatch(name)):
        return given[-1] if len(given) > 2 else None
    if name in api.RAW_DOWNLOADS or name in api.RAW_UPLOADS or api.RUNS_ENGINE.fullmatch(name):
        named = (value for key, value in call.keywords.items() if "stream" in key)
        last = given[-1] if given and (is_stream(given[-1]) or "async" in name) else None
        return next(named, last) if given[1:] or name not in api.RAW_UPLOADS else None
    takes_object = call.callee.endswith("]") or call.callee == "launch"  # Triton's, or cuda.core's
    is_kernel = kind_of(function) is Kind.KERNEL or call.keywords.keys() >= {"grid", "block"}
    takes_object |= is_kernel and "stream" in call.keywords
    streams = [value for value in given if (takes_object or value.is_handle) and is_stream(value)]
    if len(streams) != 1 or api.MAY_WAIT.search(name) or _QUEUES_NOTHING.search(name):
        return None
    return streams[0]


def _queue(state: State, call: Call, given: list[Value]) -> None:
    name, receiver = call.name, call.receiver or NONE
    if not given and not api.RUNS_ENGINE.fullmatch(name):
        state.add(Action.CALL, ANY, state.stream, call.node, is_raw=True)
    elif api.RAW_COPY.fullmatch(name):
        _copy(state, call, given[0], call.second, f"{name} {call.text(3)} {call.text('kind')}")
    elif api.RAW_COLLECTIVE.fullmatch(name):
        _copy(state, call, call.second, given[0], "DtoD")
    elif name in api.RAW_UPLOADS:
        _copy(state, call, receiver, given[0], "HtoD")
    elif name in api.RAW_DOWNLOADS:
        _copy(state, call, given[0], receiver, "DtoH")
    elif api.RAW_FILL.fullmatch(name):
        given[0].learn(Kind.DEVICE)
        state.emit(Action.WRITE, given[0], call.node, is_raw=True)
    else:
        contexts = Facts().sources(receiver) if api.RUNS_ENGINE.fullmatch(name) else ()
        bound = map(bound_to, sorted(contexts, key=lambda context: context is not receiver))
        _launch(state, call, container([*given, *bound]))


def _copy(state: State, call: Call, target: Value, source: Value, direction: str) -> None:
    found = _DIRECTION.search(direction)
    for value, side in zip((source, target), found.groups(), strict=True) if found else ():
        is_on_host = side[0] in "hH"
        for part in values_in(value) if is_on_host or value.is_handle else ():
            part.learn(Kind.HOST if is_on_host else Kind.DEVICE)
    for part in () if found else values_in(source):
        is_result = (
            part.origin in (Origin.COMPUTED, Origin.CONVERTED) and kind_of(part) not in ON_HOST
        )
        part.learn(Kind.DEVICE if is_result else Kind.UNKNOWN)
    copy(state, call.node, target, source, is_async=True, is_raw=True)


def _launch(state: State, call: Call, buffers: Value) -> None:
    """Read every buffer, and write those that the file made and this call has not filled."""
    stream, node = state.stream, call.node
    state.add(Action.CALL, ANY, stream, node, is_raw=True)
    for condition, part in parts(buffers):
        for buffer in _buffers_behind(state, part):
            state.add(Action.READ, buffer, stream, node, None, condition, is_raw=True)
            writer = state.written.get(buffer.whole)
            is_unfilled = not writer or "zeros" in state.text(writer) or buffer is part.table
            if Facts().is_made(part) and is_unfilled:
                flags = {"is_raw": True, "is_presumed": True}
                state.add(Action.WRITE, buffer, stream, node, None, condition, **flags)


def _buffers_behind(state: State, bound: Value) -> list[Value]:
    """List what an address stands for now. One that a loop took stands for every item."""
    if bound.parent and isinstance(bound.key, Index) and isinstance(bound.key.at, Turn):
        items = (item for key, item in bound.parent.members.items() if isinstance(key, Index))
        return list(items)[-MAX_PARTS:]
    if bound.table and bound not in state.bindings.values():
        return [bound.table]
    table = (state.load(item) for key, item in bound.members.items() if isinstance(key, Index))
    addresses = [entry for entry in table if entry.kind is Kind.HANDLE]
    return values_in(*addresses) or [state.load(bound.home or bound)]
