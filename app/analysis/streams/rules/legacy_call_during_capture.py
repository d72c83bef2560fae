"""Finds blocking calls on the legacy stream that can run while a graph is being captured."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

from app.analysis.streams.cpp.api import BLOCKING_CALL
from app.analysis.streams.cpp.copies import sets_up
from app.analysis.streams.cpp.source import CppCall, CppSource
from app.analysis.streams.library_detection import MAIN, is_program_path
from app.analysis.streams.python.analysis import analyse
from app.analysis.streams.python.source import PythonSource, text_of
from app.analysis.streams.python.steps import Action
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule

_BEGIN = re.compile(r"(?:cuda|hip|cu)StreamBeginCapture\w*|capture_begin")
_END = re.compile(r"\w*EndCapture|capture_end|end_capture")
_KEEPS_OUT = re.compile(r"(?i)captur|\bstatic\s+bool\b|call_once")
_DEVICE_WAIT = re.compile(r"(?:cuda|hip)DeviceSynchronize|cuCtxSynchronize")
_OTHER_THREADS = re.compile(
    r"StreamPerThread|STREAM_PER_THREAD|CaptureMode(?:Relaxed|ThreadLocal)|std::j?thread\b"
    r"|CAPTURE_MODE_(?:RELAXED|THREAD_LOCAL)"
)


def _hit(at: int, name: str, capture: int) -> Hit:
    problem = f"`{name}` uses the legacy stream, which is not allowed while a graph is captured."
    is_wait = _DEVICE_WAIT.fullmatch(name)
    return Hit(
        at,
        f"{problem} {'Wait outside the capture.' if is_wait else 'Use its asynchronous form.'}",
        unless_hit_in=range(at, at + 1),
        other_end=OtherEnd(capture, "The capture begins here."),
    )


def check_cpp(source: CppSource) -> Iterator[Hit]:
    if "apture" not in source.code:
        return
    begins = _calls_or_wrappers(source, _BEGIN, unless=_END)
    ends = [end.start for end in _calls_or_wrappers(source, _END, unless=_BEGIN)]
    unseen = {function.name: range(function.body, function.end) for function in source.functions}
    for begin in begins:
        for call in _reached(source, _captured_code(begin, ends), unseen):
            if _is_legacy(call) or _DEVICE_WAIT.fullmatch(call.name):
                yield _hit(call.start, call.name, begin.start)
    is_program = MAIN.search(source.code) or is_program_path(source.path)
    if begins and not is_program:
        capturing, has_threads = (
            {begin.function for begin in begins},
            _OTHER_THREADS.search(source.code),
        )
        for call in source.calls(BLOCKING_CALL):
            is_beside = _is_legacy(call) and call.function not in capturing
            if is_beside and (has_threads or _writes_between_steps(call)):
                yield _hit(call.start, call.name, begins[0].start)


def _writes_between_steps(call: CppCall) -> bool:
    """Whether a call returns before it has changed a buffer, and the file's streams do not wait."""
    function = call.function
    returns_early = "Memset" in call.name or re.search(
        "DtoD|DeviceToDevice", call.name + call.inside
    )
    if not function or not returns_early or "NonBlocking" not in call.source.code:
        return False
    return not sets_up(function) and not re.search("alloc|Synchronize", function.text)


def _is_legacy(call: CppCall) -> bool:
    is_blocking = call.function and BLOCKING_CALL.fullmatch(call.name)
    return bool(is_blocking) and "HostToHost" not in call.inside


def _calls_or_wrappers(
    source: CppSource, pattern: re.Pattern[str], unless: re.Pattern[str]
) -> list[CppCall]:
    """List the calls of a function, and of the file's functions that only wrap it."""
    direct = [call.function for call in source.calls(pattern) if call.function]
    wrappers = {function.name for function in direct if not unless.search(function.text)}
    calls = source.calls(pattern, also=wrappers)
    return [
        call
        for call in calls
        if call.function and (pattern.fullmatch(call.name) or not call.qualifier.endswith("."))
    ]


def _captured_code(begin: CppCall, ends: list[int]) -> range:
    end = next(iter(ends[bisect_right(ends, begin.closing) :]), None)
    is_here = end is not None and begin.source.function_at(end) is begin.function
    return range(begin.closing, end if end and is_here else begin.source.block_end(begin.start))


def _reached(source: CppSource, code: range, unseen: dict[str, range]) -> Iterator[CppCall]:
    """Yield the calls in some code, and in the functions that it calls, each of them once."""
    pending = [code]
    for region in pending:
        for call in source.calls_between(region.start, region.stop):
            yield call
            body = unseen.pop(call.name) if call.name in unseen and _is_own(call) else None
            # Code that knows of captures, or runs only once, may keep out of them.
            if body and not _KEEPS_OUT.search(source.code, body.start, body.stop):
                pending.append(body)


def _is_own(call: CppCall) -> bool:
    """Whether a call is of a free function, or of a method of one of the file's classes."""
    if not (receiver := re.fullmatch(r"(\w+)(?:\.|->)", call.qualifier)):
        return not call.qualifier.endswith((".", ">"))
    return receiver[1] == "this" or receiver[1] in call.source.cached(_own_objects)


def _own_objects(source: CppSource) -> set[str]:
    classes = set(re.findall(r"(?:struct|class)\s+(\w+)", source.code))
    declared = re.findall(r"\b([A-Z]\w*+)>?[\s*&]++(\w+)", source.code)
    return {name for type_name, name in declared if type_name in classes}


def check_python(source: PythonSource) -> Iterator[Hit]:
    for _, step in analyse(source).all_steps(Action.BREAK_CAPTURE):
        name = text_of(step.node.child_by_field_name("function")).rpartition(".")[2]
        yield _hit(step.at, name, step.block.start_byte)
    is_shared = "BeginCapture" in source.text and _OTHER_THREADS.search(source.code)
    if is_shared and not is_program_path(source.path):
        for begin in islice(source.calls("cudaStreamBeginCapture", "cuStreamBeginCapture"), 1):
            for call in source.calls(*set(BLOCKING_CALL.findall(source.code))):
                if source.scope_of(call.node) is not source.scope_of(begin.node):
                    yield _hit(call.start, call.name, begin.start)


RULE = Rule(
    name="legacy-call-during-capture",
    summary="A blocking call on the legacy stream can run during a graph capture.",
    explanation=(
        "`cudaMemcpy` and `cudaMemset` cannot be captured: they fail, spoil the capture, or run "
        "once and are missing from the graph. The rule reports them inside a capture, in a "
        "function that the capture calls, and anywhere in a library file whose per-thread streams "
        "or capture mode show that other threads work while one captures. In a file that "
        "captures on non-blocking streams, it also reports a memset or a copy on the device, which "
        "those streams do not wait for."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
void clear(int* total) { cudaMemset(total, 0, sizeof(int)); }

void record(int* total, cudaGraph_t* graph) {
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  clear(total);
  cudaStreamEndCapture(cudaStreamPerThread, graph);
}
""",
            right="""\
void clear(int* total) { cudaMemsetAsync(total, 0, sizeof(int), cudaStreamPerThread); }

void record(int* total, cudaGraph_t* graph) {
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  clear(total);
  cudaStreamEndCapture(cudaStreamPerThread, graph);
}
""",
        ),
        Example(
            "python",
            wrong="""\
def record(total, stream, mode):
    cudart.cudaStreamBeginCapture(stream, mode)
    cudart.cudaMemset(total, 0, 4)
    return cudart.cudaStreamEndCapture(stream)
""",
            right="""\
def record(total, stream, mode):
    cudart.cudaStreamBeginCapture(stream, mode)
    cudart.cudaMemsetAsync(total, 0, 4, stream)
    return cudart.cudaStreamEndCapture(stream)
""",
        ),
    ),
    cpp=check_cpp,
    python=check_python,
)
