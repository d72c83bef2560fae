"""Finds host code that reads the result of an asynchronous copy before waiting for it."""

import re
from collections.abc import Hashable, Iterator
from itertools import islice

from app.analysis.streams.cpp.copies import (
    Copy,
    downloads,
    is_in_flight,
    mentions,
    outlasts_call,
    sets_up,
)
from app.analysis.streams.cpp.pinned import is_lasting, is_pinned
from app.analysis.streams.cpp.source import CppSource
from app.analysis.streams.python import api
from app.analysis.streams.python.analysis import Analysis, Use, analyse, runs_once
from app.analysis.streams.python.source import PythonSource, text_of
from app.analysis.streams.python.steps import Action, Step
from app.analysis.streams.python.values import CURRENT, HOST, MAY_BE_ON_DEVICE, Kind, Origin
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule, quoted

MAX_MENTIONS = 100

_NO_DATA = re.compile(
    r"\s*(?:\.|->)\s*(?:size|extents?|empty|capacity|resize|reserve|view|data|data_handle|get)\b"
    r"|\s*=(?!=)"
)
_ACCUMULATES = re.compile(r"(?:\.add_\(|\+=).*(?:int|long|any\()|\.\w+_or_\(|\|=")
_DECLARES = re.compile(r"(?:auto|[\w>]\s*[*&])\s*$")
_HOST_CALL = re.compile(r"std::\w+\s*\([^;]*$|\b(?:memcpy|f?printf|fwrite|write)\s*\([^;]*$")


def _hit(copy: int, buffer: str, read: int, cause: Hashable) -> Hit:
    problem = f"{quoted(buffer)} is read while this copy may still run. Synchronize first."
    return Hit(copy, problem, other_end=OtherEnd(read, "The host reads it here."), cause=cause)


def check_cpp(source: CppSource) -> Iterator[Hit]:
    for copy in downloads(source):
        buffer = copy.target or ""
        read = _read_further_down(source, copy, buffer) or _read_elsewhere(source, copy, buffer)
        if read:
            yield _hit(copy.call.start, buffer, read, None)


def _read_further_down(source: CppSource, copy: Copy, buffer: str) -> int | None:
    for use in mentions(source, buffer, copy.call.closing, copy.function.end):
        before = source.code[use.start() - 12 : use.start()]
        if _DECLARES.search(before) and re.match(r"\s*=(?!=)", source.code[use.end() :]):
            break  # Another variable of the same name.
        if _reads(source, copy, use) and is_in_flight(copy, use.start()):
            return use.start()
    return None


def _read_elsewhere(source: CppSource, copy: Copy, buffer: str) -> int | None:
    place = source, copy.function, buffer, copy.call.start
    if not (outlasts_call(copy) and is_lasting(*place) and is_pinned(*place)):
        return None
    for use in islice(mentions(source, buffer, 0, len(source.code)), MAX_MENTIONS):
        reader = source.function_at(use.start())
        is_other = reader and reader is not copy.function and not sets_up(reader)
        if reader and is_other and not reader.runs_on_device and _reads(source, copy, use):
            return use.start() if is_lasting(source, reader, buffer, use.start()) else None
    return None


def _reads(source: CppSource, copy: Copy, use: re.Match[str]) -> bool:
    before, after = source.statement_before(use.start()), source.code[use.end() : use.end() + 80]
    if re.search(r"(?<!&)&\s*$|sizeof\s*\($", before):
        return False
    if _HOST_CALL.search(before) and "move(" not in before and not re.match(r"\.size", after):
        return True
    if _NO_DATA.match(after):
        return False
    is_value = re.search(rf"&\s*{re.escape(use[0])}\s*[,)]", copy.call.inside)
    is_container = re.search(rf"{re.escape(use[0])}\.(?:data|view)\w*\(", copy.call.inside)
    # A callee that gets a stream or a handle may queue more work, or wait.
    statement = before + source.code[use.start() : use.start() + 400].partition(";")[0]
    is_host_code = not re.search(r"(?i)stream|handle|\bres\b|move|_back\(", statement)
    is_passed = is_host_code and re.search(r"[(,]\s*$", before)
    is_whole = (is_container or "vector_async" in copy.call.name) and (
        is_passed or re.search(r"(?:return|[^:]:)\s*$", before)
    )
    is_element = re.match(
        r"\s*(?:[\[(]|->|\.(?:at|front|back|begin|accessor|item|sum|max|min)\b)", after
    )
    is_element = is_element or re.match(r"\.data_ptr<\w+>\(\)\[", after)
    return bool(is_value or is_whole or is_element or re.search(r"[=(,n]\s*\*$", before))


def check_python(source: PythonSource) -> Iterator[Hit]:
    analysis = analyse(source)
    for copy in analysis.host_copies(Action.WRITE):
        summary, step = copy
        if _mirrors_count(copy):
            continue
        if read := _read_in_same_call(analysis, copy) or _read_in_other_call(analysis, copy):
            yield _hit(step.at, step.value.name or text_of(step.node), read.at, summary)


def _read_in_same_call(analysis: Analysis, copy: Use) -> Step | None:
    order = analysis.order[copy.summary]
    for use in copy.summary.after(copy.step):
        is_read = _is_read(analysis, use) or _is_given_away(analysis, copy, use)
        if is_read and not order.is_before(copy.step, use, HOST):
            return use
        # Wherever a blocking copy puts the data, it waits only for its own stream.
        is_copied = use.action is Action.READ and use.other and not use.is_async
        if is_copied and use.stream is CURRENT and not order.is_before(copy.step, use):
            return use
    return None


def _read_in_other_call(analysis: Analysis, copy: Use) -> Step | None:
    source = copy.step.other
    is_own = source and source.is_lasting and source.whole.parent is source.root
    if source and is_own and analysis.facts.kind(source) is not Kind.DEVICE:
        return None  # Between two buffers on the host, `non_blocking` does nothing.
    if any(use.action is Action.RETURN for use in copy.summary.after(copy.step)):
        return None  # The caller gets the buffer, and knows to wait for it.
    reads = [
        use
        for use in analysis.later_uses(copy.step.value)
        if _is_read(analysis, use.step) and not analysis.facts.may_be_on_device(use.step.value)
    ]
    return analysis.first_unguarded(copy, reads) or _upload_on_other_stream(analysis, copy)


def _upload_on_other_stream(analysis: Analysis, copy: Use) -> Step | None:
    """Find where another method sends the buffer back, on a stream that has not waited for it."""
    for use in analysis.later_uses(copy.step.value) if copy.step.stream is not CURRENT else ():
        if use.step.action is Action.READ and use.step.is_async and use.summary is not copy.summary:
            return analysis.first_unguarded(copy, [use], use.step.stream)
    return None


def _is_read(analysis: Analysis, use: Step) -> bool:
    """Whether the host reads the data. A copy back to the device is in order on its stream."""
    if use.action is Action.READ and not (use.is_raw or use.is_async or use.is_presumed):
        target = use.other  # `cpu()` returns a tensor on the host as it is.
        return not target or (
            analysis.facts.is_on_host(target) and target.origin is not Origin.MOVED
        )
    return use.action is Action.FETCH


def _is_given_away(analysis: Analysis, copy: Use, use: Step) -> bool:
    """Whether other code gets the buffer, with no event or stream by which to wait for it."""
    summary, step = copy
    order = analysis.order[summary]
    pending = order.left_at_end(step, HOST) if step.is_always_async else None
    if use.action is Action.READ and use.is_presumed:
        may_defer = summary.of(Action.RECORD) or summary in analysis.side_work or runs_once(summary)
        is_array = ".numpy()" in text_of(use.node)
        is_read = is_array or not (may_defer or _is_awaited_by_reader(analysis, copy))
        return step.is_always_async and is_read and _is_next_call(copy, use)
    if not pending or pending.events:
        return False
    if use.action is Action.RETURN:
        # A NumPy array is for the host to read, and nothing else.
        is_array = step.is_raw or ".numpy()" in text_of(use.node)
        is_awaited = analysis.is_awaited_elsewhere(copy, pending, HOST)
        return is_array and not summary.has_caller and not is_awaited
    # An optimiser on the host reads a gradient as soon as it is there.
    is_gradient = use.action is Action.KEEP and use.other is not None and ".grad" in use.other.name
    return is_gradient and use.other is not step.other


def _is_awaited_by_reader(analysis: Analysis, copy: Use) -> bool:
    """Whether another function synchronises, as one that is sent the buffer would."""
    return any(
        wait.stream is HOST and not wait.is_presumed and summary is not copy.summary
        for summary, wait in analysis.all_steps(Action.WAIT)
    )


def _is_next_call(copy: Use, call: Step) -> bool:
    """Whether another file's function gets the data before any other has had a chance to wait."""
    callee, _, arguments = text_of(call.node).partition("(")
    if api.MAY_TRANSFER.search(callee) or "data_ptr" in arguments:
        return False  # It may queue work of its own on the buffer.
    between = copy.summary.steps[copy.step.index : call.index]
    return not any(
        step.is_presumed and step.action is Action.READ and step.node != call.node
        for step in between
        if step.value.kind in MAY_BE_ON_DEVICE and step.condition.allows(call.condition)
    )


def _mirrors_count(copy: Use) -> bool:
    """Whether a copy shows the host a running count, of which a stale value is a valid one."""
    total = copy.step.other
    if not total:
        return False
    writes = (step for step in copy.summary.on(total) if step.action is Action.WRITE)
    is_added_to = any(_ACCUMULATES.search(text_of(write.node)) for write in writes)
    is_kept = total.is_lasting or any(step.action is Action.KEEP for step in copy.summary.on(total))
    return is_added_to and is_kept


RULE = Rule(
    name="host-read-before-sync",
    summary="The host reads the result of an asynchronous copy before it waits.",
    explanation=(
        "A copy to pinned memory returns at once, and one to pageable memory is not promised to "
        "block. The host must synchronise before it reads the target. The rule knows the "
        "runtime's copies, RAFT's, PyTorch's `non_blocking=True` and CuPy's `blocking=False`. "
        "In Python it follows a buffer into other methods. Making a view of it is not a read."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
int last(int* counts, cudaStream_t stream) {
  int total;
  cudaMemcpyAsync(&total, counts, sizeof(int), cudaMemcpyDeviceToHost, stream);
  return total;
}
""",
            right="""\
int last(int* counts, cudaStream_t stream) {
  int total;
  cudaMemcpyAsync(&total, counts, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  return total;
}
""",
        ),
        Example(
            "python",
            wrong="""\
def counts_of(x):
    counts = x.to("cpu", non_blocking=True)
    return counts.tolist()
""",
            right="""\
def counts_of(x):
    counts = x.to("cpu", non_blocking=True)
    torch.cuda.current_stream().synchronize()
    return counts.tolist()
""",
        ),
    ),
    cpp=check_cpp,
    python=check_python,
)
