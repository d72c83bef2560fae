"""Finds blocking calls on the legacy stream that can run while a graph is being captured."""

import re
from collections.abc import Iterator

from app.analysis.streams.cpp.api import BLOCKING_CALL
from app.analysis.streams.cpp.source import CppCall, CppSource
from app.analysis.streams.library_detection import MAIN, is_program_path
from app.analysis.streams.python.analysis import analyse
from app.analysis.streams.python.source import PythonSource, text_of
from app.analysis.streams.python.steps import Action
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule

_BEGIN = re.compile(r"(?:cuda|hip|cu)StreamBeginCapture\w*|capture_begin")
_END = re.compile(r"EndCapture|capture_end|end_capture")
_OTHER_THREADS = re.compile(r"StreamPerThread|STREAM_PER_THREAD|CaptureMode(?:Relaxed|ThreadLocal)")


def _hit(at: int, name: str, capture: int) -> Hit:
    problem = f"`{name}` uses the legacy stream, which is not allowed while a graph is captured."
    return Hit(
        at,
        f"{problem} Use `{name}Async` with a stream.",
        unless_hit_in=range(at, at + 1),
        other_end=OtherEnd(capture, "The capture begins here."),
    )


def check_cpp(source: CppSource) -> Iterator[Hit]:
    captures = [call for call in source.calls(_BEGIN) if call.function]
    if not captures:
        return
    is_program = MAIN.search(source.code) or is_program_path(source.path)
    is_shared = not is_program and _OTHER_THREADS.search(source.code)
    regions = {capture.start: _captured_code(source, capture) for capture in captures}
    called = {
        call.name: start
        for start, region in regions.items()
        for call in source.calls_between(region.start, region.stop)
    }
    capturing = {capture.function for capture in captures}
    for call in source.calls(BLOCKING_CALL):
        if not call.function or "HostToHost" in call.inside:
            continue
        around = (start for start, region in regions.items() if call.start in region)
        if capture := next(around, None) or called.get(call.function.name):
            yield _hit(call.start, call.name, capture)
        elif is_shared and call.function not in capturing:
            yield _hit(call.start, call.name, captures[0].start)


def _captured_code(source: CppSource, begin: CppCall) -> range:
    end = _END.search(source.code, begin.closing, begin.function.end if begin.function else 0)
    return range(begin.closing, end.start() if end else source.block_end(begin.start))


def check_python(source: PythonSource) -> Iterator[Hit]:
    for _, step in analyse(source).all_steps(Action.BREAK_CAPTURE):
        name = text_of(step.node.child_by_field_name("function")).rpartition(".")[2]
        yield _hit(step.at, name, step.block.start_byte)


RULE = Rule(
    name="legacy-call-during-capture",
    summary="A blocking call on the legacy stream can run during a graph capture.",
    explanation=(
        "`cudaMemcpy` and `cudaMemset` cannot be captured: they fail, spoil the capture, or run "
        "once and are missing from the graph. The rule reports them inside a capture, in a "
        "function that the capture calls, and anywhere in a library file whose per-thread streams "
        "or capture mode show that other threads work while one captures."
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
