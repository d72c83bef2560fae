"""Models the calls that make, copy and compute tensors."""

import re

from tree_sitter import Node

from app.analysis.streams.python import api
from app.analysis.streams.python.call import Call
from app.analysis.streams.python.facts import kind_of
from app.analysis.streams.python.state import State
from app.analysis.streams.python.steps import Action
from app.analysis.streams.python.stream_calls import stream_of
from app.analysis.streams.python.values import (
    HOST,
    MAY_BE_ON_DEVICE,
    NEW,
    NONE,
    ON_HOST,
    TENSORS,
    Kind,
    Origin,
    Value,
    handle_of,
    values_in,
)

_DTYPE = re.compile(r"dtype|torch\.(?:b?float|u?int|long|half|bool|double)")


def compute(
    state: State,
    node: Node,
    operands: list[Value],
    kind: Kind = Kind.TENSOR,
    origin: Origin = Origin.COMPUTED,
) -> Value:
    """Read the operands into a new tensor."""
    for operand in operands:
        state.emit(Action.READ, operand, node)
    result = Value(kind, origin, like=tuple(values_in(*operands)))
    state.add(Action.WRITE, result, state.stream, node)
    return result


def copy(state: State, node: Node, target: Value, source: Value, **flags: bool) -> None:
    source_part, target_part = (next(iter(values_in(value)), NONE) for value in (source, target))
    state.emit(Action.READ, source, node, target_part, **flags)
    state.emit(Action.WRITE, target, node, source_part, **flags)


def library_call(state: State, call: Call) -> Value | None:
    """Model a function of PyTorch, CuPy or NumPy, or return None for any other."""
    if call.name in api.PINNED_MAKERS:
        return Value(Kind.PINNED, Origin.MADE)
    is_named_device = call.callee == "torch.device" and call.first.constant
    if is_named_device or (call.callee == "from_dlpack" and values_in(call.first)):
        return call.first
    on_host = bool(api.HOST_LIBRARY.fullmatch(call.callee))
    if not on_host and not api.LIBRARY.fullmatch(call.callee):
        return None
    if call.name in api.LIBRARY_VIEWS and "device" not in call.keywords:
        return _view(call, on_host)
    if on_host and any(element.kind is Kind.HANDLE for element in call.first.elements):
        return call.first  # A table of addresses.
    if api.FACTORY.fullmatch(call.name):
        return _allocate(state, call, call.first, on_host)
    if on_host or call.name in ("save", "equal", "allclose"):
        return _host_function(state, call)
    if call.name == "asnumpy":
        return _transfer(state, call, call.first, Kind.HOST)
    if ".ops." in call.callee or call.name in api.REPLICATORS:
        return None
    return Value(Kind.PLAIN) if api.NOT_MATH.search(call.callee) else _operator(state, call)


def _view(call: Call, on_host: bool) -> Value:
    is_cupy = call.callee.startswith("c") and call.name == "asarray"
    if is_cupy and kind_of(call.first) not in MAY_BE_ON_DEVICE:
        return Value(Kind.DEVICE)  # It may be an upload.
    call.first.learn(Kind.HOST if on_host or "numpy" in call.name else Kind.TENSOR)
    return call.first if values_in(call.first) else Value(Kind.TENSOR)


def _host_function(state: State, call: Call) -> Value:
    target = call.first if call.name in api.HOST_WRITERS else call.keywords.get("out", NONE)
    for operand in call.operands:
        state.emit(Action.WRITE if operand is target else Action.FETCH, operand, call.node)
    return Value(Kind.HOST)


def _operator(state: State, call: Call) -> Value:
    if call.name == "_foreach_copy_":
        _copy_as_asked(state, call, call.first, call.second)
        return call.first
    out = call.keywords.get("out") or call.keywords.get("output")
    target = out or (call.first if api.COLLECTIVE.match(call.name) else None)
    for operand in values_in(target or call.first):
        operand.learn(Kind.TENSOR)
    if call.text("async_op") not in ("", "False"):
        for operand in call.operands:
            state.emit(Action.READ, operand, call.node)
        return Value()  # The work goes on elsewhere, until its handle is waited for.
    operands = [operand for operand in call.operands if operand is not out]
    kind = Kind.DEVICE if call.callee.startswith("c") else Kind.TENSOR
    result = compute(state, call.node, operands, kind)
    state.emit(Action.WRITE, target or NONE, call.node)
    return target or result


def _allocate(state: State, call: Call, model: Value, on_host: bool = False) -> Value:
    device, result = call.text("device"), Value(Kind.HOST, Origin.MADE)
    is_like = "_like" in call.name or call.name.startswith("new_")
    if call.text("pin_memory") not in ("", "False"):
        result.kind = Kind.PINNED
    elif not on_host and "cpu" not in device.lower():
        if device or call.callee.startswith(("cp.", "cupy.")):
            result.kind = Kind.DEVICE
        elif is_like or call.is_spread or state.file.has_default_device:
            result.kind, result.like = Kind.TENSOR, tuple(values_in(model))
    if is_like:
        model.learn(Kind.TENSOR)
    state.emit(Action.ALLOCATE, result, call.node)
    if "empty" not in call.name:
        state.emit(Action.WRITE, result, call.node)
    if call.name == "tensor" and result.kind is Kind.DEVICE:
        state.add(Action.WAIT, state.stream, HOST, call.node, is_presumed=True)  # It uploads.
    return result


def tensor_method(state: State, call: Call, tensor: Value) -> Value | None:
    """Model a method that tensors have, or return None for any other."""
    name = call.name
    if name == "split" and (not call.given or call.text(0)[:1] in ("'", '"')):
        return Value(Kind.PLAIN)
    if name == "get" and not call.keywords.keys().isdisjoint(("blocking", "stream", "out")):
        return _download_array(state, call, tensor)
    result = _method_without_work(state, call, tensor) or _method_with_work(state, call, tensor)
    if result and name not in api.COMMON_METHODS:
        # Code that asks where a tensor is has a branch for each place.
        is_host = name == "numpy" and not (state.tests and "is_cuda" in state.text(state.tests[-1]))
        tensor.learn(Kind.HOST if is_host else Kind.TENSOR)
    return result


def _method_without_work(state: State, call: Call, tensor: Value) -> Value | None:
    name = call.name
    if name in api.VIEWS or (name in ("cpu", "contiguous") and kind_of(tensor) in ON_HOST):
        return tensor
    if name in api.METADATA_METHODS:
        return Value(Kind.PLAIN)
    if name == "data_ptr":
        return handle_of(tensor)
    if name in ("resize_", "set_"):
        state.emit(Action.FREE, tensor if call.first.constant == "0" else NONE, call.node)
        return tensor
    return None


def _method_with_work(state: State, call: Call, tensor: Value) -> Value | None:
    name, node = call.name, call.node
    if name in api.FETCHES:
        state.emit(Action.FETCH, tensor, node, HOST)
        return Value(Kind.PLAIN)
    if name in api.MOVES:
        return _moved(state, call, tensor)
    if name == "copy_":
        call.first.learn(Kind.TENSOR)
        _copy_as_asked(state, call, tensor, call.first)
        return tensor
    if name.startswith("new_") and api.FACTORY.fullmatch(name):
        return _allocate(state, call, tensor)
    if name == "fill" and kind_of(tensor) in ON_HOST:
        state.emit(Action.WRITE, tensor, node)
        return NONE
    if name.endswith("_") and not name.startswith("_"):
        compute(state, node, call.operands)
        state.emit(Action.READ, NONE if name in ("zero_", "fill_") else tensor, node)
        state.emit(Action.WRITE, tensor, node)
        return tensor
    if name in api.MATH_METHODS or (name in ("add", "sort", "copy") and _is_tensor(call, tensor)):
        origin = _conversion_of(tensor) if name in api.CONVERSIONS else Origin.COMPUTED
        return compute(state, node, [tensor, *call.operands], origin=origin)
    return None


def _conversion_of(tensor: Value) -> Origin:
    """A conversion may return its input, so its result is new only if that is a new temporary."""
    return Origin.COMPUTED if tensor.origin in NEW and not tensor.name else Origin.CONVERTED


def _is_tensor(call: Call, receiver: Value) -> bool:
    """Tell a tensor's method from a list's or a set's, which has no result."""
    is_statement = call.node.parent and call.node.parent.type == "expression_statement"
    return kind_of(receiver) in TENSORS if call.name == "copy" else not is_statement


def _moved(state: State, call: Call, tensor: Value) -> Value:
    place = call.text("device") or call.text(0) if call.name == "to" else call.name
    devices = call.first.stored or (call.first,)
    if "cpu" in place.lower() or all("cpu" in str(device.constant) for device in devices):
        return _transfer(state, call, tensor, Kind.HOST)
    if not place or _DTYPE.search(place):
        tensor.learn(Kind.TENSOR)
        return compute(state, call.node, [tensor], origin=_conversion_of(tensor))
    return _transfer(state, call, tensor, Kind.DEVICE)


def _download_array(state: State, call: Call, array: Value) -> Value:
    outer = state.stream
    state.stream = stream_of(state, call.keywords.get("stream", NONE)).value
    result = _transfer(state, call, array, Kind.HOST)
    state.stream = outer
    return result


def _transfer(state: State, call: Call, source: Value, kind: Kind) -> Value:
    target = call.keywords.get("out") or Value(kind, Origin.MOVED)
    if kind in ON_HOST:
        source.learn(Kind.TENSOR)
    state.emit(Action.ALLOCATE, target, call.node)
    _copy_as_asked(state, call, target, source)
    return target


def _copy_as_asked(state: State, call: Call, target: Value, source: Value) -> None:
    """Copy, asynchronously under the condition that the call's flag gives."""
    last = call.arguments[-1] if call.arguments[1:] else NONE
    positional = last if call.name == "copy_" or last.constant == "True" else NONE
    test = state.truth_of(call.keywords.get("non_blocking", positional))
    if "blocking" in call.keywords:
        test = state.truth_of(call.keywords["blocking"]).negated
    outer = state.branch
    is_async = outer.allows(test.yes) and test.yes.is_possible
    state.branch &= test.yes if is_async else outer
    copy(state, call.node, target, source, is_async=is_async)
    state.branch = outer
