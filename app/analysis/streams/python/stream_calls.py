"""Models the calls that make streams and events, order them, or capture a graph."""

import re
from functools import lru_cache

from app.analysis.streams.python import api
from app.analysis.streams.python.call import Call
from app.analysis.streams.python.conditions import ALWAYS
from app.analysis.streams.python.facts import Facts, kind_of
from app.analysis.streams.python.state import State
from app.analysis.streams.python.steps import Action
from app.analysis.streams.python.values import (
    ANY,
    CURRENT,
    HOST,
    NONE,
    Kind,
    Option,
    Origin,
    Value,
    choices,
    handle_of,
    one_of,
    parts,
    values_in,
)

MAX_CANDIDATES = 8

_RUNTIME = re.compile(
    r"(?:cuda|cu|hip)?(?i:(?:stream|event|device|ctx)(synchronize|query|waitevent|record))"
)
_WHOLE_DEVICE = re.compile(
    r"(?i)(?:cuda|pu|accelerator|device|module|platform|dev|handle|context)(?:\(.*\))?\.\w+$"
)


def stream_of(state: State, value: Value) -> Option:
    """Return the stream that a value stands for. Of a side stream and none, it is the former."""
    options = [Option(condition, _canonical(part)) for condition, part in parts(value)]
    others = {option.value: option for option in options if option.value is not state.stream}
    if len(others) > 1:
        others.pop(CURRENT, None)
    if any(stream.origin is Origin.ARGUMENT for stream in others):
        # The caller may choose the stream, and so has to order it.
        return next(option for option in others.values() if option.value.origin is Origin.ARGUMENT)
    if len(others) > 1:
        lasting = [option for option in others.values() if option.value.parent]
        # A stream that is made on first use is known by its attribute.
        return Option(
            ALWAYS, lasting[0].value if len(lasting) == 1 else one_of(list(others.values()))
        )
    return next(iter(others.values()), Option(ALWAYS, state.stream))


def _canonical(stream: Value) -> Value:
    """Return the stream behind a stored handle, or `CURRENT` for the caller's stream."""
    if stream.stored and stream.is_handle:
        stream = next(iter(values_in(stream.stored[0])), stream)
    is_other = stream in (HOST, ANY) or stream.kind is Kind.EVENT or Facts().is_side(stream)
    return stream if is_other else CURRENT


def fetched_stream(state: State, call: Call, result: Value) -> Value:
    """Return the result of a function that is named for a stream. Each call gives the same one."""
    found = values_in(result)
    if state.stream in found or not found or result.kind not in (Kind.STREAM, Kind.UNKNOWN):
        return result
    if result.origin is Origin.RETURNED and call.text(0).endswith("stream"):
        return call.first  # It converts a stream from one type to another.
    stream = state.file.module.member(call.name, f"{call.callee}()")
    stream.stored += (result,)
    if call.receiver:
        call.receiver.member(call.name).kind = Kind.STREAM
    return stream


def is_stream(value: Value) -> bool:
    return any(kind_of(part) is Kind.STREAM for part in values_in(value)[:MAX_CANDIDATES])


@lru_cache(maxsize=4096)
def is_about_streams(name: str) -> bool:
    return bool(re.search(r"(?i)stream|event|wait|record|sync|query|capture|external", name))


def stream_call(state: State, call: Call) -> Value | None:
    """Model a call about streams or events, or return None for any other."""
    helpers = state.file.source.helpers
    if call.name in helpers.current or call.name in helpers.default:
        return state.stream if call.name in helpers.current else CURRENT
    if not is_about_streams(call.name):
        return None
    return (
        _making_call(state, call)
        or _switching_call(state, call)
        or _ordering_call(state, call)
        or _runtime_call(state, call)
    )


def _making_call(state: State, call: Call) -> Value | None:
    name = call.name
    if api.CURRENT_STREAM.fullmatch(name) and not re.search("set|wait|sync", name):
        return state.stream
    if name == "default_stream":
        return CURRENT
    if api.NEW_STREAM.fullmatch(name) or (call.callee == "cuda.stream" and not call.given):
        return _new_stream(call)
    if name == "create_stream" and "cuda.core" in state.file.source.text and not call.given:
        return Value(Kind.STREAM, Origin.MADE)
    if api.NEW_EVENT.fullmatch(name):
        return Value(Kind.EVENT, Origin.MADE)
    if name in api.EXTERNAL_STREAMS and call.first.kind is Kind.HANDLE:
        return stream_of(state, call.first).value
    if name in api.STREAM_TYPES and call.first.kind is Kind.PLAIN:
        return ANY  # A number does not say which stream it is.
    return None


def _new_stream(call: Call) -> Value:
    is_torch = call.name == "Stream" and not re.match(
        r"(?:cp|cupy|cuda|drv|\w*driver)\.", call.callee
    )
    if is_torch and "." in call.callee and not api.DEVICE_MODULE.search(call.callee):
        return Value()
    flags = " ".join(f"{key}={call.text(key)}" for key in call.nodes)
    if is_torch or re.search(r"non_blocking=True|NonBlocking|NON_BLOCKING", flags):
        return Value(Kind.STREAM, Origin.MADE)
    return Value(Kind.STREAM, stored=(CURRENT,))  # It is in order with the default stream.


def _switching_call(state: State, call: Call) -> Value | None:
    name = call.name
    if name == "set_stream" and api.DEVICE_MODULE.search(call.callee):
        state.stream = stream_of(state, call.first).value if _can_switch_back(state) else ANY
        state.emit(Action.KEEP, call.first, call.node, ANY)
    elif api.BEGINS_CAPTURE.fullmatch(name):
        state.capture = call.node
        state.may_wait(call.node)
    elif api.ENDS_CAPTURE.fullmatch(name):
        state.capture = None
        state.may_wait(call.node)  # What was captured does not run.
    elif api.ENTERS_STREAM.fullmatch(name) and _is_given_stream(call):
        return handle_of(call.first, Kind.CONTEXT)
    else:
        return None
    return Value(Kind.PLAIN)


def _can_switch_back(state: State) -> bool:
    """Whether a function notes its caller's stream. If not, it may set the one that is current."""
    function = state.frame.function
    return bool(function and api.CURRENT_STREAM.search(function.code))


def _is_given_stream(call: Call) -> bool:
    is_other_verb = re.search(r"wait|record|[gs]et_|sync", call.name)
    if not call.given or call.first.kind is Kind.PLAIN or is_other_verb:
        return False
    is_torch = call.name in ("stream", "StreamContext") and api.DEVICE_MODULE.search(call.callee)
    is_named = len(call.given) <= 2 and re.search(r"(?i)stream\b", call.text(0))
    return bool((is_torch and len(call.given) == 1) or is_named or is_stream(call.first))


def _ordering_call(state: State, call: Call) -> Value | None:
    name, receiver, count = call.name, call.receiver, len(call.given)
    if receiver is None or count > 1:
        return None
    if name in ("wait_stream", "wait_event") and count:
        receiver.learn(Kind.STREAM)
        call.first.learn(Kind.STREAM if name == "wait_stream" else Kind.EVENT)
        _wait(state, call, receiver, call.first)
    elif name == "wait" and "timeout" not in call.keywords:
        is_stream_waiting = is_stream(receiver)  # as in cuda.core
        _wait(
            state, call, *((receiver, call.first) if is_stream_waiting else (call.first, receiver))
        )
    elif name in ("synchronize", "query") or (name == "sync" and is_stream(receiver)):
        is_device = receiver.kind is Kind.PLAIN or _WHOLE_DEVICE.search(call.callee)
        receiver.learn(Kind.STREAM if receiver.name.endswith("stream") else Kind.UNKNOWN)
        _wait(state, call, HOST, ANY if is_device else receiver)
    elif name == "record_event" or (name == "record" and is_stream(receiver)):
        event = call.first if count else Value(Kind.EVENT, Origin.MADE)
        _record(state, call, event, receiver)
        return event
    elif name == "record" and call.first.kind is not Kind.PLAIN:
        _record(state, call, receiver, call.first)
    elif name == "record_stream" and count:
        _record_stream(state, call, receiver)
    else:
        return None
    return Value(Kind.PLAIN)


def _runtime_call(state: State, call: Call) -> Value | None:
    """Model cuda-python and CuPy's `runtime`."""
    if not (found := _RUNTIME.fullmatch(call.name)):
        return None
    if found[1].lower() == "record":
        _record(state, call, call.first, call.second)
    elif found[1].lower() == "waitevent":
        _wait(state, call, call.first, call.second)
    else:
        _wait(state, call, HOST, call.first if parts(call.first) else ANY)
    return Value(Kind.PLAIN)


def _wait(state: State, call: Call, waiter: Value, awaited: Value) -> None:
    for stream in _candidates(waiter) or [state.stream if waiter is NONE else ANY]:
        for value in _candidates(awaited) or ([] if awaited is NONE else [ANY]):
            named = _canonical(value) if is_stream(value) else value
            # Two streams that are only taken for the current one may well differ.
            if waiter is awaited is value or named is not _canonical(stream):
                state.add(Action.WAIT, named, _canonical(stream), call.node)


def _record(state: State, call: Call, event: Value, stream: Value) -> None:
    event.learn(Kind.EVENT)
    for candidate in _candidates(stream) or [state.stream if stream is NONE else ANY]:
        for value in _candidates(event):
            state.add(Action.RECORD, value, _canonical(candidate), call.node)


def _record_stream(state: State, call: Call, tensor: Value) -> None:
    for condition, option in choices(tensor):
        option.learn(Kind.DEVICE if condition.allows(state.branch) else Kind.UNKNOWN)
    named = _candidates(call.first)
    state.emit(Action.RECORD_STREAM, tensor, call.node, named[0] if len(named) == 1 else call.first)


def _candidates(value: Value) -> list[Value]:
    return values_in(value)[:MAX_CANDIDATES]
