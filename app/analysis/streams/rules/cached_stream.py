"""Finds code that stores the current stream for later, when another may be current."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from app.analysis.streams.cpp.source import CppSource
from app.analysis.streams.cpp.streams import current_stream_calls
from app.analysis.streams.library_detection import is_test_path
from app.analysis.streams.python.source import PythonSource, Scope, ancestors, text_of
from app.analysis.streams.rule import Example, Hit, Rule, quoted

_GETTERS = ("current_stream", "get_current_stream")
_ADVICE = "Fetch it each time it is needed."


def check_cpp(source: CppSource) -> Iterator[Hit]:
    for call in current_stream_calls(source):
        before = source.statement_before(call.start)
        if re.match(r"\s*\}", source.code[call.closing + 1 : call.closing + 9]):
            before = source.statement_before(source.statement_start(call.start) - 1) + "="
        variable = re.search(r"[\w>&]\s+(\w+)\s*[=(][\s\w:<>(]*$", before)
        if not variable or re.search(r"\breturn\b", before):
            continue
        if before.count("(") > before[variable.start() :].count("("):
            continue
        is_static = re.search(r"\b(?:static|thread_local)\b", before)
        if is_static or (not call.function and _is_global(source, call.start)):
            yield Hit(
                call.start, f"`{variable[1]}` keeps the stream that was current at first. {_ADVICE}"
            )


def _is_global(source: CppSource, at: int) -> bool:
    end = source.block_end(at)
    opening = next((start for start, close in source.pairs.items() if close == end), None)
    return opening is None or bool(re.search(r"namespace|extern", source.statement_before(opening)))


def check_python(source: PythonSource) -> Iterator[Hit]:
    if is_test_path(source.path):
        return
    for call in source.calls(*_GETTERS, *source.helpers.current):
        if holder := _stored_in(source, call.node):
            yield Hit(call.start, f"{holder} keeps the stream that is current now. {_ADVICE}")


def _stored_in(source: PythonSource, getter: Node) -> str | None:
    """Describe what keeps the getter's result beyond this call, or return None."""
    for node in ancestors(getter):
        if node.type == "lambda":
            return None
        if node.type in ("default_parameter", "typed_default_parameter"):
            return "This default argument"
        if node.type == "call" and re.match(r"(?:functools\.)?partial\(", text_of(node)):
            # A partial that records or waits is about this very stream.
            return None if re.search(r"record|wait|hook", text_of(node)) else "This `partial`"
        if node.type == "return_statement" and _is_memoized(scope := source.scope_of(node)):
            is_used_up = re.search(r"record|compile", text_of(node))
            return None if is_used_up else f"The cache of `{scope.name}`"
        if node.type == "assignment":
            return _lasting_variable(source, source.scope_of(node), node)
    return None


def _is_memoized(scope: Scope) -> bool:
    outer = scope.node.parent
    decorators = [child for child in (outer.children if outer else ()) if child.type == "decorator"]
    return any(re.search(r"\b(?:lru_)?cache\b", text_of(decorator)) for decorator in decorators)


def _lasting_variable(source: PythonSource, scope: Scope, assignment: Node) -> str | None:
    name = text_of(assignment.child_by_field_name("left"))
    is_handle = text_of(assignment).endswith((".cuda_stream", ".ptr"))
    is_lasting = not scope.name or (scope.name == "__init__" and is_handle and "." in name)
    if re.search(rf"\bglobal\b.*\b{re.escape(name)}\b", source.code[slice(*scope.node.byte_range)]):
        conditions = (node.child_by_field_name("condition") for node in ancestors(assignment))
        is_refreshed = "set_stream" in source.code
        return (
            quoted(name)
            if f"{name} is None" in map(text_of, conditions) and not is_refreshed
            else None
        )
    users = (
        other
        for other in (source.scopes_with(name) if is_lasting else ())
        if other.name and other is not scope and name not in other.parameters
    )
    is_read_later = any(
        other.uses(name, 0, other.end) and not other.assignment_before(name, other.end)
        for other in users
    )
    return quoted(name) if is_read_later else None


RULE = Rule(
    name="cached-stream",
    summary="The current stream is kept for later, when another may be current.",
    explanation=(
        "The current stream belongs to one thread at one moment. A static or global variable, a "
        "default argument, a cached function or a `functools.partial` keeps the first answer for "
        "every later call. Ask again each time."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
void scale(float* x) {
  static cudaStream_t stream = at::cuda::getCurrentCUDAStream();
  scale_kernel<<<grid, block, 0, stream>>>(x);
}
""",
            right="""\
void scale(float* x) {
  cudaStream_t stream = at::cuda::getCurrentCUDAStream();
  scale_kernel<<<grid, block, 0, stream>>>(x);
}
""",
        ),
        Example(
            "python",
            wrong="""\
def scale(x, stream=torch.cuda.current_stream()):
    kernels.scale(x, stream.cuda_stream)
""",
            right="""\
def scale(x):
    kernels.scale(x, torch.cuda.current_stream().cuda_stream)
""",
        ),
    ),
    cpp=check_cpp,
    python=check_python,
)
