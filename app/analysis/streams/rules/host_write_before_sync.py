"""Finds host code that rewrites pinned memory while a copy may still be reading it."""

import re
from collections.abc import Iterator

from app.analysis.streams.cpp.copies import copies_from_pinned, mentions, next_wait
from app.analysis.streams.cpp.source import CppSource
from app.analysis.streams.cpp.streams import bare
from app.analysis.streams.python.analysis import Analysis, Use, analyse
from app.analysis.streams.python.source import PythonSource, text_of
from app.analysis.streams.python.steps import Action, Step
from app.analysis.streams.python.values import HOST, Index, Kind, Value
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule, quoted

_WRITE = re.compile(r"\s*(?:\[[^;]*?\]|->\w+)\s*[-+*/|]?=(?!=)")
# Filling a buffer with the same constant on each call changes nothing.
_FILL = re.compile(r"\.(?:zero|fill)_\(\d*\)$")
_WRITER = re.compile(r"\b(?:memcpy|memset|fill|fill_n|fread)\s*\(\s*$")


def _hit(copy: int, buffer: str, write: int, function: object) -> Hit:
    problem = f"{quoted(buffer)} is rewritten while this copy may still read it."
    other_end = OtherEnd(write, "The host writes it here.")
    return Hit(copy, f"{problem} Wait for the copy first.", other_end=other_end, cause=function)


def check_cpp(source: CppSource) -> Iterator[Hit]:
    for copy in copies_from_pinned(source):
        if not bare(copy.call.arguments[1].text).endswith(copy.buffer):
            continue  # Each copy may have its own part of the buffer.
        start, loop = copy.call.closing, source.loop_around(copy.call.start)
        end = next_wait(source, start, copy.function.end)
        uses = [
            mention
            for mention in mentions(source, copy.buffer, start, end)
            if source.reaches(start, mention.start())
        ]
        if loop and end >= loop.stop:
            uses += mentions(source, copy.buffer, loop.start, next_wait(source, loop.start, start))
        for use in uses:
            if _WRITE.match(source.code, use.end()) or _WRITER.search(
                source.statement_before(use.start())
            ):
                yield _hit(copy.call.start, copy.buffer, use.start(), None)
                break


def check_python(source: PythonSource) -> Iterator[Hit]:
    analysis = analyse(source)
    for copy in analysis.host_copies(Action.READ):
        summary, step = copy
        if analysis.facts.kind(step.value) is not Kind.PINNED:
            continue  # Pageable memory is staged before the call returns.
        if write := _write_in_same_call(analysis, copy) or _write_in_next_call(analysis, copy):
            yield _hit(step.at, step.value.name, write.at, summary)


def _write_in_same_call(analysis: Analysis, copy: Use) -> Step | None:
    order = analysis.order[copy.summary]
    writes = (use for use in copy.summary.after(copy.step) if _is_write(analysis, use))
    return next((write for write in writes if not order.is_before(copy.step, write, HOST)), None)


def _write_in_next_call(analysis: Analysis, copy: Use) -> Step | None:
    buffer = copy.step.value
    if not buffer.is_lasting or _is_one_of_many(buffer):
        return None
    writes = [
        use
        for use in analysis.later_uses(buffer)
        if use.step.node != copy.step.node
        if _is_write(analysis, use.step) and not _FILL.search(text_of(use.step.node))
    ]
    return analysis.first_unguarded(copy, writes)


def _is_one_of_many(buffer: Value) -> bool:
    """Whether a buffer is a slot of a ring or a row of a table, which the next call may not get."""
    while buffer.parent:
        is_cached = bool(buffer.stored)
        if isinstance(buffer.key, Index) and isinstance(buffer.key.at, tuple) and not is_cached:
            return True
        buffer = buffer.parent
    return False


def _is_write(analysis: Analysis, use: Step) -> bool:
    """Whether the host writes the data. A copy from the device is in order on its stream."""
    is_download = use.is_async and not analysis.facts.is_on_host(use.other)
    return use.action is Action.WRITE and not use.is_presumed and not is_download


RULE = Rule(
    name="host-write-before-sync",
    summary="The host rewrites pinned memory that a copy may still be reading.",
    explanation=(
        "An asynchronous copy from pinned memory reads its source when the stream gets to it, "
        "which can be much later. Writing the buffer again, further down, in the next turn of a "
        "loop or in the next call, changes what the device receives."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
void upload(float* device, cudaStream_t stream) {
  float* staging;
  cudaMallocHost(&staging, sizeof(float));
  for (int i = 0; i < 8; ++i) {
    staging[0] = i;
    cudaMemcpyAsync(device + i, staging, sizeof(float), cudaMemcpyHostToDevice, stream);
  }
}
""",
            right="""\
void upload(float* device, cudaStream_t stream) {
  float* staging;
  cudaMallocHost(&staging, sizeof(float));
  for (int i = 0; i < 8; ++i) {
    staging[0] = i;
    cudaMemcpyAsync(device + i, staging, sizeof(float), cudaMemcpyHostToDevice, stream);
    cudaStreamSynchronize(stream);
  }
}
""",
        ),
        Example(
            "python",
            wrong="""\
def upload(batches, target):
    staging = torch.empty(1024, pin_memory=True)
    for index, batch in enumerate(batches):
        staging.copy_(batch)
        target[index].copy_(staging, non_blocking=True)
""",
            right="""\
def upload(batches, target):
    staging = torch.empty(1024, pin_memory=True)
    for index, batch in enumerate(batches):
        staging.copy_(batch)
        target[index].copy_(staging, non_blocking=True)
        torch.cuda.current_stream().synchronize()
""",
        ),
    ),
    cpp=check_cpp,
    python=check_python,
)
