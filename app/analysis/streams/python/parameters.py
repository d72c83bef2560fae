"""Binds a function's parameters, and reads what their annotations say."""

import re
from functools import lru_cache

from app.analysis.streams.python import api
from app.analysis.streams.python.call import Call
from app.analysis.streams.python.definitions import Function
from app.analysis.streams.python.expressions import Evaluator, children
from app.analysis.streams.python.state import State
from app.analysis.streams.python.values import Kind, Origin, Value, container

_NAME = re.compile(r"\w+")


def bind_parameters(
    state: State,
    evaluator: Evaluator,
    function: Function,
    call: Call | None,
    receiver: Value | None,
) -> None:
    """Give each parameter its argument. With no call, the arguments are an unknown caller's."""
    listed = function.node.child_by_field_name("parameters")
    positional, keywords = (list(call.arguments), call.keywords) if call else ([], {})
    for position, parameter in enumerate(children(listed) if listed else []):
        text, default = state.text(parameter), parameter.child_by_field_name("value")
        if not (found := _NAME.search(text)):
            continue  # A bare `*` or `/`.
        name = found[0]
        if position == 0 and function.owner and name in ("self", "cls"):
            value = receiver or function.owner.instance
        elif call and text.startswith("*"):
            value, positional = container(positional), []
        elif positional or name in keywords:
            value = positional.pop(0) if positional else keywords[name]
        elif call and default and not call.is_spread:
            value = evaluator.value(default)
        else:
            value = Value(origin=Origin.OTHER if call else Origin.ARGUMENT)
        value.learn(annotated_kind(state.text(parameter.child_by_field_name("type"))))
        state.bind(name, value, parameter)


@lru_cache(maxsize=1024)
def annotated_kind(annotation: str) -> Kind:
    annotation = annotation.strip("'\"")
    if api.TENSOR_TYPE.match(annotation):
        return Kind.TENSOR
    if api.PLAIN_TYPE.match(annotation):
        return Kind.PLAIN
    if re.match(
        r"(?i)(?:list|dict|set|sequence)\[(?!.*(?:tensor|param|any|stream|event))", annotation
    ):
        return Kind.CONTAINER
    if re.match(r"(?:Optional\[)?(?:(?:np|numpy)\.ndarray|(?:[\w.]+\.)?NDArray)", annotation):
        return Kind.HOST
    found = re.match(
        r"(?:Optional\[)?(?:torch|cp|cupy)\.(?:\w+\.)?(Stream|Event|ndarray)\b", annotation
    )
    kinds = {"Stream": Kind.STREAM, "Event": Kind.EVENT, "ndarray": Kind.DEVICE}
    return kinds[found[1]] if found else Kind.UNKNOWN
