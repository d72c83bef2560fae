"""Finds uses of the default stream where the current one is meant."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from app.analysis.streams.cpp.api import DEFAULT_STREAM
from app.analysis.streams.cpp.source import CppSource
from app.analysis.streams.cpp.streams import stream_variables
from app.analysis.streams.library_detection import is_program_path
from app.analysis.streams.python.source import PythonCall, PythonSource, Scope, text_of
from app.analysis.streams.rule import Example, Hit, Replacement, Rule

_PROBLEM = "This is the default stream, which is not always the caller's."
_LIBRARY_DEFAULT = re.compile(r"get_default_stream")
_ORDERING = (
    "wait_stream",
    "wait_event",
    "record_stream",
    "record_event",
    "wait",
    "synchronize",
)


def check_cpp(source: CppSource) -> Iterator[Hit]:
    for call in source.calls(_LIBRARY_DEFAULT):
        # cuDF's public functions pass this on. It is wrong where the caller gave a stream.
        variables = stream_variables(source, call.function) if call.function else []
        given = [variable.name for variable in variables if variable.is_parameter]
        if given and re.search(r"[(,]\s*[\w:]*$", source.statement_before(call.start)):
            yield Hit(call.start, f"{_PROBLEM} Use `{given[0]}`.")
    for call in source.calls(DEFAULT_STREAM, also=source.helpers.default):
        before = source.statement_before(call.start).removesuffix(call.qualifier)
        after = source.code[call.closing + 1 : call.closing + 40]
        is_compared = re.search(r"[=!]=\s*$", before) or re.match(r"[\w.()]*\s*[=!]=", after)
        is_declared = re.search(r"Stream\w*\s+$", before)
        is_chosen = re.search(r"setCurrent|Guard|_EQ\(|_NE\(", before)
        is_wrapped = call.function and "default" in call.function.name.lower()
        if is_compared or is_declared or is_chosen or is_wrapped:
            continue
        if DEFAULT_STREAM.fullmatch(call.name):
            yield _renamed(call.start, call.name, call.name.replace("Default", "Current"))
        else:
            yield Hit(call.start, f"{_PROBLEM} Use the current stream.")


def check_python(source: PythonSource) -> Iterator[Hit]:
    if is_program_path(source.path):
        return  # A program knows that it never leaves the default stream.
    for call in source.calls("default_stream", *source.helpers.default):
        scope = source.scope_of(call.node)
        if "default" in scope.name or not _orders_work(source, scope, call.node):
            continue
        if _owns_thread(source, scope):
            continue
        line = source.lines[source.lines.number(call.start)].strip()
        if line.replace(call.name, "current_stream") in source.code[slice(*scope.node.byte_range)]:
            continue  # It does the same for the current stream.
        at = source.code.rfind(call.name + "(", call.start, call.end)
        if call.name == "default_stream" and call.receiver and at >= 0:
            yield _renamed(at, call.name, "current_stream")
        else:
            yield Hit(call.start, f"{_PROBLEM} Use the current stream.")


def _owns_thread(source: PythonSource, scope: Scope) -> bool:
    """Whether a function runs in an event loop, is one, or sets up its thread."""
    code = source.code[slice(*scope.node.byte_range)]
    is_loop = code.startswith("async ") or bool(re.search(r"while (?:True|not )", code))
    return is_loop or any(call.name == "set_device" for call in scope.calls)


def _orders_work(source: PythonSource, scope: Scope, stream: Node) -> bool:
    """Whether the code treats the default stream as the caller's. Entering it is deliberate."""
    names = [text_of(stream)]
    names += [assignment.target for assignment in scope.assignments if assignment.value == names[0]]
    is_fallback = any(
        given.target in names and "current_stream" in given.value for given in scope.assignments
    )
    if is_fallback or any(call.name == "compile" for call in scope.calls):
        return False  # A compiler needs only the type of its stream argument.
    if any(call.name == "graph" and call.receiver.endswith("cuda") for call in scope.calls):
        return False  # `torch.cuda.graph` starts by waiting for the whole device.
    if any(name in scope.parameters for name in names):
        return False  # The caller asked for it, in some other form.
    # One that is stored is followed if its name shows that it stands for the caller's.
    stored = [name for name in names if re.match(r"self\._?(?:main|comp|cur)", name)]
    scopes = [scope, *(user for name in stored for user in source.scopes_with(name))]
    contexts = (context for searched in scopes for context in searched.contexts)
    if any(name in context for context in contexts for name in names):
        return False
    if any(call.name == "set_stream" and call.first in names for call in scope.calls):
        return False
    return (
        any(re.match(r"(?:self\.)?_?cur", name) for name in names[1:])
        or text_of(stream.parent).endswith(".cuda_stream")
        or any(_gets_stream(call, names) for searched in scopes for call in searched.calls)
    )


def _gets_stream(call: PythonCall, names: list[str]) -> bool:
    if call.name == "record":
        return False  # It may be a timer's.
    if call.name in _ORDERING:
        return call.receiver in names or call.first in names
    is_chosen = call.name.startswith("set_") or "event" in call.keywords
    return call.keywords.get("stream") in names and not is_chosen


def _renamed(at: int, name: str, better: str) -> Hit:
    fix = Replacement(at, at + len(name), better)
    return Hit(at, f"{_PROBLEM} Use `{better}()`.", (fix,))


RULE = Rule(
    name="default-stream",
    summary="The default stream is used where the current one is meant.",
    explanation=(
        "The current stream starts out as the default stream, so the two agree in ordinary tests. "
        "Under `torch.cuda.stream(s)` or graph capture they differ, and work that is queued on "
        "the default stream, or ordered against it, races with the caller's. Comparisons with the "
        "default stream, and functions that are named for it, are left alone. In Python, so are "
        "programs, event loops and functions that set their thread's device."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
void pad(at::Tensor x) {
  auto stream = at::cuda::getDefaultCUDAStream();
  pad_kernel<<<grid, block, 0, stream>>>(x.data_ptr<float>());
}
""",
            right="""\
void pad(at::Tensor x) {
  auto stream = at::cuda::getCurrentCUDAStream();
  pad_kernel<<<grid, block, 0, stream>>>(x.data_ptr<float>());
}
""",
        ),
        Example(
            "python",
            wrong="""\
def reduce_later(self):
    self.side.wait_stream(torch.cuda.default_stream())
""",
            right="""\
def reduce_later(self):
    self.side.wait_stream(torch.cuda.current_stream())
""",
        ),
    ),
    cpp=check_cpp,
    python=check_python,
)
