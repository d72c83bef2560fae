"""Finds calls that leave out a helper's stream argument, or pass a null one."""

import re
from collections.abc import Iterator

from app.analysis.streams.cpp.api import STREAM_TYPE
from app.analysis.streams.cpp.default_stream import (
    StreamNeed,
    check_stream_argument,
    report_default_stream,
    stream_need_at,
)
from app.analysis.streams.cpp.source import CppCall, CppSource
from app.analysis.streams.cpp.streams import is_null, is_stream, uses_framework
from app.analysis.streams.rule import Example, Hit, Rule

_PARAMETER = re.compile(rf"(?:const\s+)?[\w:]*{STREAM_TYPE}[\s&]*\w*\s*(?:=(.*))?", re.DOTALL)
_NULL_STREAM = re.compile(
    r"[(,]\s*((?:static_cast<(?:cuda|hip)Stream_t>\(|\((?:cuda|hip)Stream_t\)\s*)(?:0|nullptr|NULL)\b"
    r"|rmm::cuda_stream_default\b)"
)
_STREAM_TYPE = re.compile(
    r"tream(?:_t|_view|_ref|MasqueradingAsCUDA|(?<=[A-Z]Stream)|(?<=CUstream))\b"
)
_NO_NAME = re.compile("(?!)")
_MATMUL = re.compile(r"(?:cu|hip)blasLtMatmul")
_MATMUL_STREAM = 15


def check_cpp(source: CppSource) -> Iterator[Hit]:
    positions, optional = _declared_helpers(source)
    positions |= source.helpers.take_stream
    optional |= set(source.helpers.take_stream)
    for call in source.calls(_NO_NAME, also=positions):
        is_listed, position = call.name in source.helpers.take_stream, positions[call.name]
        if not call.function or (call.qualifier.endswith((".", ">")) and not is_listed):
            continue
        is_checked = len(call.arguments) > position or call.name in optional
        if is_checked and not _gets_stream(call) and (is_listed or _has_stream(source, call.start)):
            yield from check_stream_argument(call, position, f"`{call.name}`")
    for call in source.calls(_MATMUL):
        if call.function and len(call.arguments) > _MATMUL_STREAM:
            yield from check_stream_argument(call, _MATMUL_STREAM, f"`{call.name}`")
    may_cast = any(word in source.code for word in ("Stream_t>", "Stream_t)", "stream_default"))
    for null in _NULL_STREAM.finditer(source.code) if may_cast else ():
        if stream_need_at(source, null.start(1)) == StreamNeed.FUNCTION:
            yield from report_default_stream(
                source, null.start(1), "This argument is the default stream."
            )


def _gets_stream(call: CppCall) -> bool:
    source, at = call.source, call.start
    return any(
        is_stream(source, argument.text, at) and not is_null(source, argument.text, at)
        for argument in call.arguments
    )


def _has_stream(source: CppSource, at: int) -> bool:
    need = stream_need_at(source, at)
    return need == StreamNeed.FUNCTION or (
        need == StreamNeed.FILE and source.cached(uses_framework)
    )


def _declared_helpers(source: CppSource) -> tuple[dict[str, int], set[str]]:
    """Return each helper's stream position, and the helpers whose stream has a null default.

    A helper whose overloads disagree on the position is left out.
    """
    places: dict[str, set[int | None]] = {}
    optional = set()
    for declaration in _declarations(source):
        found = [_PARAMETER.fullmatch(argument.text) for argument in declaration.arguments]
        position = next((index for index, match in enumerate(found) if match), None)
        places.setdefault(declaration.name, set()).add(position)
        if any(
            match and match[1] and is_null(source, match[1], declaration.start) for match in found
        ):
            optional.add(declaration.name)
    for macro in source.macros.values():
        if "stream" in macro.parameters:
            places[macro.name] = {macro.parameters.index("stream")}
    agreed = {name: seen.pop() for name, seen in places.items() if len(seen) == 1}
    return {name: position for name, position in agreed.items() if position is not None}, optional


def _declarations(source: CppSource) -> list[CppCall]:
    """List the declarations that take a stream and are called in the file, with overloads."""
    places = [match.start() for match in _STREAM_TYPE.finditer(source.code)]
    declared = [call for call in source.calls_around(places) if not call.function]
    calls = source.calls(_NO_NAME, also={call.name for call in declared})
    called = {call.name for call in calls if call.function}
    return [call for call in calls if call.name in called and not call.function]


RULE = Rule(
    name="helper-without-stream",
    summary="A helper's stream argument is left out or null.",
    explanation=(
        "A function whose stream parameter has a default value quietly falls back to the default "
        "stream when a caller forgets it. The rule knows the functions and macros that the file "
        "declares, and those listed under `lint.helpers.take_stream` in the settings."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
void fill(float* x, int n, cudaStream_t stream = 0);

void reset(float* x, int n, cudaStream_t stream) {
  fill(x, n);
}
""",
            right="""\
void fill(float* x, int n, cudaStream_t stream = 0);

void reset(float* x, int n, cudaStream_t stream) {
  fill(x, n, stream);
}
""",
        ),
    ),
    cpp=check_cpp,
)
