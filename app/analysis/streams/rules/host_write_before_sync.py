"""Finds host code that rewrites pinned memory while a copy may still be reading it."""

import re
from collections.abc import Hashable, Iterator

from app.analysis.streams.cpp.copies import (
    Copy,
    is_in_flight,
    mentions,
    outlasts_call,
    sets_up,
    uploads,
    waits_between,
)
from app.analysis.streams.cpp.pinned import has_pinned_memory, is_lasting, is_pinned
from app.analysis.streams.cpp.source import CppSource
from app.analysis.streams.cpp.streams import bare
from app.analysis.streams.python.analysis import Analysis, Use, analyse
from app.analysis.streams.python.source import PythonSource, text_of
from app.analysis.streams.python.steps import Action, Step
from app.analysis.streams.python.values import HOST, Index, Kind, Value
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule, quoted

_ASSIGNS = re.compile(r"\s*[-+*/|]?=(?!=)")
_WRITE = re.compile(r"\s*(?:\[[^;]*?\]|->\w+)\s*[-+*/|]?=(?!=)")
# Filling a buffer with the same constant on each call changes nothing, and nor does appending.
_LEAVES_SENT_DATA = re.compile(r"\.(?:zero_|fill_?)\(\d*\)$|^[\w.]+\[self\.\w+ ?:")
_WRITER = re.compile(
    r"\b(?:memcpy|memset|memmove|fill|fill_n|iota|fread|read)\s*\(\s*(?:\([\w\s]+\*\)\s*)?$"
    r"|\bstd::(?:copy|copy_n|transform)\s*\([^;]*,[^;]*,\s*$"
)
_WHOLE = re.compile(r"[\w:]*\(?(?:[\w.]|->)+(?:\(\))?\)?")


def _hit(copy: int, buffer: str, write: int, cause: Hashable) -> Hit:
    problem = f"{quoted(buffer)} is rewritten while this copy may still read it."
    other_end = OtherEnd(write, "The host writes it here.")
    return Hit(copy, f"{problem} Wait for the copy first.", other_end=other_end, cause=cause)


def check_cpp(source: CppSource) -> Iterator[Hit]:
    for copy in uploads(source) if has_pinned_memory(source) else ():
        # With an offset, each copy may have its own part of the buffer.
        buffer, is_whole = copy.origin or "", _WHOLE.fullmatch(bare(copy.origin_text))
        is_exposed = is_whole and is_pinned(source, copy.function, buffer, copy.call.start)
        if is_exposed and (write := _next_write(source, copy, buffer)):
            yield _hit(copy.call.start, buffer, write, None)


def _next_write(source: CppSource, copy: Copy, buffer: str) -> int | None:
    """Find a write further down, in the next turn of a loop, or in the next call."""
    function, start = copy.function, copy.call.start
    writes = _writes(source, buffer, function.body, function.end)
    if later := next((at for at in writes if at > start and is_in_flight(copy, at)), None):
        return later
    loop = source.loop_around(start) if writes else None
    is_renewed = loop and re.search(
        rf"\b{re.escape(buffer)}\s*[=({{]", source.code[loop.start : start]
    )
    if loop and not is_renewed and not waits_between(source, start, loop.stop):
        again = (at for at in writes if at in loop and not waits_between(source, loop.start, at))
        return next(again, None)
    if not (is_lasting(source, function, buffer, start) and outlasts_call(copy)):
        return None
    return next(iter(writes), None) or source.cached(_write_in_any_call, buffer)


def _write_in_any_call(source: CppSource, buffer: str) -> int | None:
    for at in _writes(source, buffer, 0, len(source.code)):
        writer = source.function_at(at)
        is_step = writer and not sets_up(writer) and not writer.runs_on_device
        if writer and is_step and is_lasting(source, writer, buffer, at):
            return at
    return None


def _writes(source: CppSource, buffer: str, start: int, end: int) -> list[int]:
    def is_write(use: re.Match[str]) -> bool:
        before = source.statement_before(use.start())
        if before.strip() == "*":
            return bool(_ASSIGNS.match(source.code, use.end()))
        return bool(_WRITE.match(source.code, use.end()) or _WRITER.search(before))

    return [use.start() for use in mentions(source, buffer, start, end) if is_write(use)]


def check_python(source: PythonSource) -> Iterator[Hit]:
    analysis = analyse(source)
    for copy in analysis.host_copies(Action.READ):
        summary, step = copy
        if analysis.facts.kind(step.value) is not Kind.PINNED:
            continue  # Pageable memory is staged before the call returns.
        if write := _write_in_same_call(analysis, copy) or _write_in_next_call(analysis, copy):
            yield _hit(step.at, step.value.name, write.at, summary)
        elif release := _return_to_pool(analysis, copy):
            problem = (
                f"{quoted(step.value.name)} goes back to its pool while this copy may read it."
            )
            end = OtherEnd(release.at, "From here on, its next user can write it.")
            yield Hit(step.at, f"{problem} Wait for the copy first.", other_end=end, cause=summary)


def _return_to_pool(analysis: Analysis, copy: Use) -> Step | None:
    """Find where a buffer is put back in the list that it was taken from, with no event."""
    summary, step = copy
    pool = step.value.whole
    taken = (use for use in summary.on(step.value) if use.index < step.index)
    if not pool.is_lasting or not any(use.action is Action.DROP for use in taken):
        return None
    pending = analysis.order[summary].left_at_end(step, HOST)
    if not pending or pending.events or analysis.is_awaited_elsewhere(copy, pending, HOST):
        return None
    kept = (use for use in summary.after(step) if use.action is Action.KEEP)
    return next((use for use in kept if use.other and use.other.whole is pool), None)


def _write_in_same_call(analysis: Analysis, copy: Use) -> Step | None:
    order = analysis.order[copy.summary]
    writes = (use for use in copy.summary.after(copy.step) if _is_write(analysis, use))
    writes = (write for write in writes if not _starts_past(copy.step, write))
    return next((write for write in writes if not order.is_before(copy.step, write, HOST)), None)


def _starts_past(copy: Step, write: Step) -> bool:
    """Whether a copy reads `buffer[:n]`, and a write is to `buffer[n:]`."""
    ends = re.findall(r"\[0?: ?([^\[\],]+)\]", text_of(copy.node))
    return any(re.search(rf"\[{re.escape(end)} ?:", text_of(write.node)) for end in ends)


def _write_in_next_call(analysis: Analysis, copy: Use) -> Step | None:
    buffer, target = copy.step.value, copy.step.other
    if not buffer.is_lasting or _is_one_of_many(buffer):
        return None
    writes = [
        use
        for use in analysis.later_uses(buffer)
        if use.step.node != copy.step.node and not (target and use.step.value.overlaps(target))
        if _is_write(analysis, use.step) and not _LEAVES_SENT_DATA.search(text_of(use.step.node))
    ]
    return analysis.first_unguarded(copy, writes)


def _is_one_of_many(buffer: Value) -> bool:
    """Whether a buffer is a slot of a ring or a row of a table, which the next call may not get."""
    while buffer.parent:
        is_filled = any(table.elements for table in buffer.parent.stored)
        is_cached = bool(buffer.stored) and not is_filled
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
        "loop or in the next call, changes what the device receives. So does putting it back in "
        "a pool."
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
