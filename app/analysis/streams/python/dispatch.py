"""Works out what an attribute or a call refers to, and hands it to the model for that."""

from collections.abc import Callable
from dataclasses import replace

from app.analysis.streams.python import api
from app.analysis.streams.python.call import Call
from app.analysis.streams.python.definitions import Class, Function
from app.analysis.streams.python.facts import kind_of
from app.analysis.streams.python.python_calls import builtin_call, element_of, unknown_call
from app.analysis.streams.python.raw_calls import raw_call
from app.analysis.streams.python.state import Closure, State
from app.analysis.streams.python.steps import Action
from app.analysis.streams.python.stream_calls import fetched_stream, is_stream, stream_call
from app.analysis.streams.python.tensor_calls import library_call, tensor_method
from app.analysis.streams.python.values import (
    ANY,
    CURRENT,
    HOST,
    NONE,
    ON_HOST,
    Kind,
    Option,
    Origin,
    Value,
    choices,
    container,
    handle_of,
    one_of,
)

# Runs one of the file's own functions on a call and a receiver, or returns None if it will not.
Follow = Callable[[Closure, Call | None, Value | None], Value | None]


def attribute_of(state: State, follow: Follow, holder: Value, name: str) -> Value:
    if known := _library_attribute(state, holder, name):
        return known
    method = _own_method(state, holder, name)
    is_property = method is not None and "property" in method.decorators
    if method and is_property and (result := follow(Closure(method, None), None, holder)):
        return result
    found = _member(state, holder, name)
    if name == "grad":
        found.learn(Kind.TENSOR if holder.is_lasting else Kind.DEVICE)
    return found


def _member(state: State, holder: Value, name: str) -> Value:
    if not holder.options:
        return state.load(holder.member(name))
    return one_of(
        [
            Option(condition, state.load(option.member(name)))
            for condition, option in choices(holder)
            if option is not NONE
        ]
    )


def _library_attribute(state: State, holder: Value, name: str) -> Value | None:
    if name in api.METADATA:
        if name in ("shape", "ndim") and not _is_object(holder):
            holder.learn(Kind.TENSOR)
        return Value(Kind.PLAIN)
    if _is_object(holder):
        return None
    if name in api.STREAM_HANDLES:
        holder.learn(Kind.STREAM)
        return handle_of(holder)
    if name == "ptr" or (name == "handle" and is_stream(holder)):
        return handle_of(holder)
    if name in api.VIEW_ATTRIBUTES:
        return state.bindings.get(holder.members.get(name), holder)
    return None


def _is_object(value: Value) -> bool:
    """Whether a value is of one of the file's classes, whose names mean what the file says."""
    return value.origin is Origin.LASTING or value.instance_of is not None


def _own_method(state: State, holder: Value, name: str) -> Function | None:
    caller, definitions = state.frames[0].function, state.file.definitions
    if holder.instance_of:
        return holder.instance_of.methods.get(name)
    if holder.parent is state.file.module and holder.name in definitions.classes:
        method = definitions.classes[holder.name].methods.get(name)
        return method if method and "staticmethod" in method.decorators else None
    if caller and caller.owner and holder is caller.owner.instance:
        return caller.owner.methods.get(name)
    return None


def result_of(state: State, follow: Follow, call: Call, function: Value) -> Value:
    name, receiver, definitions = call.name, call.receiver, state.file.definitions
    if not receiver and name in definitions.classes:
        made = _instance(state, follow, call, definitions.classes[name])
        return made or unknown_call(state, call, function)
    # A function of the module keeps its name when it is passed around.
    passed = str(function.key) if function.parent is state.file.module else name
    own = _own_method(state, receiver, name) if receiver else definitions.top_level.get(passed)
    closure = function.closure or (Closure(own, None) if own else None)
    is_wrapper = closure and (
        api.ENTERS_STREAM.fullmatch(name) or api.CURRENT_STREAM.fullmatch(name)
    )
    if (is_wrapper or not closure) and (result := stream_call(state, call)):
        return result
    result = (
        (follow(closure, call, receiver) if closure else _library_result(state, call, function))
        or _mapped(state, follow, call)
        or unknown_call(state, call, function)
    )
    return fetched_stream(state, call, result) if name.endswith("_stream") else result


def _instance(state: State, follow: Follow, call: Call, owner: Class) -> Value | None:
    """Make an object of one of the file's classes, or return None if that is not followed."""
    instance = Value(instance_of=owner)
    if owner.is_network:
        return None
    if constructor := owner.methods.get("__init__"):
        return follow(Closure(constructor, None), call, instance) and instance
    if not owner.fields:
        return None
    for name, value in (
        dict(zip(owner.fields, call.arguments, strict=False)) | call.keywords
    ).items():
        state.store(instance.member(name, name), value, call.node)
    state.emit(Action.KEEP, container(call.given), call.node, ANY)
    instance.elements = tuple(call.given)
    return instance


def _library_result(state: State, call: Call, function: Value) -> Value | None:
    if api.SIZED_BY_DATA.fullmatch(call.name) and _needs_size_from_device(call):
        state.add(Action.WAIT, state.stream, HOST, call.node, is_presumed=True)
    tensor = call.receiver if call.receiver and not _is_object(call.receiver) else None
    return (
        raw_call(state, call, function)
        or library_call(state, call)
        or (tensor_method(state, call, tensor) if tensor else None)
        or builtin_call(state, call)
    )


def _needs_size_from_device(call: Call) -> bool:
    if call.name == "permute":  # A tensor's is a view. A mixture of experts' selects tokens.
        return call.callee.startswith(("permute", "super"))
    return not any(kind_of(value) in ON_HOST for value in (call.receiver or NONE, call.first))


def _mapped(state: State, follow: Follow, call: Call) -> Value | None:
    """Take an unknown function that gets a lambda on a side stream to map it over its data."""
    if state.stream is CURRENT:
        return None
    closures = [value.closure for value in call.arguments if value.closure]
    data = [value for value in call.arguments if not value.closure]
    if len(closures) != 1 or len(data) != 1:
        return None
    return follow(
        closures[0], replace(call, arguments=[element_of(state, data[0])], keywords={}), None
    )
