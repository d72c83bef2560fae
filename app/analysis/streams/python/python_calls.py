"""Models containers, Python's own functions, and functions that are not followed."""

from tree_sitter import Node

from app.analysis.streams.python import api
from app.analysis.streams.python.call import Call
from app.analysis.streams.python.conditions import ALWAYS
from app.analysis.streams.python.state import State
from app.analysis.streams.python.steps import Action
from app.analysis.streams.python.values import (
    ANY,
    CONTAINERS,
    CURRENT,
    MAX_PARTS,
    MAY_BE_ON_DEVICE,
    NONE,
    ON_HOST,
    TENSORS,
    Index,
    Kind,
    Option,
    Origin,
    Turn,
    Value,
    choices,
    container,
    one_of,
    values_in,
)

MAX_ELEMENTS = 8


def item_of(state: State, value: Value, index: Index) -> Value:
    options = []
    for condition, holder in choices(value):
        position = index.position
        if holder.kind is Kind.TUPLE and position is not None and position < len(holder.elements):
            item = holder.elements[position]
        elif holder.kind in (Kind.NONE, Kind.STREAM) or _is_runtime_result(holder, index):
            item = holder
        elif holder.kind is Kind.PLAIN:
            (item := holder.member(index)).kind = Kind.PLAIN
        else:
            item = state.load(holder.member(index))
        options.append(Option(condition, item))
    return one_of(options)


def _is_runtime_result(holder: Value, index: Index) -> bool:
    """Whether this takes the buffer from cuda-python's `(error, buffer)`."""
    return holder.kind is Kind.PINNED and not holder.name and index.position == 1


def element_of(state: State, value: Value, turn: int = 0) -> Value:
    """Return what a turn of a loop over a value gets. A later turn gets another element."""
    if value.kind is Kind.ZIP:
        return container([element_of(state, column, turn) for column in value.elements], Kind.TUPLE)
    if value.kind in CONTAINERS and value.elements and not turn:
        return one_of([Option(ALWAYS, element) for element in value.elements[:MAX_ELEMENTS]])
    return item_of(state, value, Index(Turn(turn)))


def builtin_call(state: State, call: Call) -> Value | None:
    """Model a function of Python's own, or return None for any other."""
    name = call.name
    if name in api.LOGS:
        for value in (value for value in call.given if value.kind in ON_HOST):
            state.emit(Action.FETCH, value, call.node)
    if name in api.READS_NOTHING or name in api.LOGS:
        return Value(Kind.PLAIN)
    if name in api.HOST_WRITERS:
        state.emit(Action.WRITE, call.first, call.node)
        return Value(Kind.PLAIN)
    if name == "register_buffer" and call.receiver and call.first.constant:
        state.store(call.receiver.member(call.first.constant.strip("'\"")), call.second, call.node)
        return NONE
    if call.receiver:
        return _container_method(state, call, call.receiver)
    if name in api.HOST_READERS:
        for value in call.given:
            state.emit(Action.FETCH, value, call.node)
        return Value(Kind.PLAIN)
    return _rearranging_call(state, call)


def _rearranging_call(state: State, call: Call) -> Value | None:
    """Model the built-in functions that return what they are given, or a part of it."""
    name = call.name
    if name in api.COLLECTIONS:
        return call.arguments[0] if call.arguments else container(call.given)
    if name in ("zip", "enumerate"):
        columns = call.arguments if name == "zip" else [Value(Kind.PLAIN), call.first]
        return container(columns, Kind.ZIP)
    if name == "next":
        return Value()
    if name == "cast" and call.arguments:
        return call.arguments[-1]
    if name == "getattr" and call.arguments[1:]:
        attribute = call.second.constant
        return state.load(call.first.member(attribute.strip("'\""))) if attribute else Value()
    return None


def _container_method(state: State, call: Call, holder: Value) -> Value | None:
    if call.name in api.ADDS and call.given and holder.kind not in TENSORS:
        place = holder.member(Index(object()))
        add_item(state, place, call.given[-1], call.node)
        return state.load(place) if call.name == "setdefault" else NONE
    if call.name in api.TAKES:
        item = item_of(state, holder, Index((call.first,)))
        if call.name != "get" or not call.arguments:
            state.emit(Action.DROP, item, call.node, holder)
        return item
    if call.name == "clear":
        state.emit(Action.DROP, holder, call.node, holder)
        return NONE
    if call.name == "items":
        return container([Value(Kind.PLAIN), holder], Kind.ZIP)
    return holder if call.name == "values" else None


def add_item(state: State, place: Value, item: Value, node: Node) -> None:
    if place.parent and place.parent.kind is Kind.CONTAINER:
        place.parent.elements = (*place.parent.elements[:MAX_PARTS], item)
    state.store(place, item, node)


def unknown_call(state: State, call: Call, function: Value) -> Value:
    """Model a function that is not followed: it may read what it is given, and may keep it."""
    given = values_in(*call.given)
    has_stream = _has_stream(call.receiver) or any(map(_has_stream, given))
    if has_stream or any(map(api.MAY_RECORD.search, (call.name, *(part.name for part in given)))):
        state.emit(Action.RECORD_STREAM, container(call.given), call.node, ANY)
    if state.stream is not CURRENT and not api.ONLY_ASKS.match(call.name):
        state.add(Action.CALL, ANY, state.stream, call.node)
    may_wait = _may_wait(state, call, given) or has_stream
    if may_wait:
        state.may_wait(call.node)
    is_keeper = api.KEEPS.match(call.name)
    result = _keep(state, call) if is_keeper else _work(state, call, function, given)
    if may_wait:
        state.may_wait(call.node)
    return result


def _has_stream(value: Value | None) -> bool:
    """Whether another file's object holds a stream, which its own code may look after."""
    if value is None or value.origin is Origin.LASTING:
        return False
    return any(member.kind is Kind.STREAM for member in value.members.values())


def _keep(state: State, call: Call) -> Value:
    """Model a constructor or a setter, which holds on to its arguments."""
    state.emit(Action.KEEP, container(call.given), call.node, ANY)
    if call.receiver:
        addresses = tuple(value for value in call.given if value.kind is Kind.HANDLE)
        bound_to(call.receiver).elements += addresses
    return Value(elements=tuple(call.given) if call.name[0].isupper() else ())


def bound_to(context: Value) -> Value:
    """Return the container of the addresses that a TensorRT context was given."""
    bound = context.member("<bound>")
    bound.kind = Kind.CONTAINER
    return bound


def _work(state: State, call: Call, function: Value, given: list[Value]) -> Value:
    # A layer or a Triton kernel is sure to work on the tensors that it gets.
    is_layer = _is_layer(state, function) or call.callee.endswith("]")
    if is_layer and call.arguments:
        call.first.learn(Kind.TENSOR)
    for value in call.operands:
        state.emit(Action.READ, value, call.node, is_presumed=not is_layer)
    unfilled = [
        part
        for part in given
        if part.whole.origin is Origin.MADE and part.whole not in state.written
    ]
    for output in (*unfilled, call.keywords.get("out", NONE)):
        state.emit(Action.WRITE, output, call.node, is_presumed=not is_layer)
    inputs = tuple(part for part in given if part.kind in MAY_BE_ON_DEVICE) if is_layer else ()
    result = Value(Kind.TENSOR if is_layer else Kind.UNKNOWN, Origin.RETURNED, like=inputs)
    state.add(Action.WRITE, result, state.stream, call.node, is_presumed=not is_layer)
    return result


def _may_wait(state: State, call: Call, given: list[Value]) -> bool:
    """Whether a function's name says that it waits, or it gets a stream or an event to wait for."""
    handed_over = [
        part
        for part in given
        if part is not state.stream
        if part.name.lower().endswith(("stream", "event"))
        or any(held.kind in (Kind.STREAM, Kind.EVENT) for held in (part, *part.stored))
    ]
    for part in handed_over:
        state.emit(Action.KEEP, part, call.node, ANY)
    file = state.file
    is_named = (
        call.name in file.definitions.waiting_names or call.name in file.source.helpers.synchronize
    )
    return bool(handed_over or is_named or api.MAY_WAIT.search(call.name))


def _is_layer(state: State, function: Value) -> bool:
    """Whether a function is an attribute of a network that is not one of its methods."""
    caller = state.frame.function
    if not (caller and caller.owner and function.parent is caller.owner.instance):
        return False
    name = str(function.key)
    return caller.owner.is_network and name not in caller.owner.methods and name[0] != "_"
