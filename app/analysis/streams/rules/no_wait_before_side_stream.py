"""Finds side streams that start without waiting for their inputs."""

from collections.abc import Iterator

from app.analysis.streams.python import api
from app.analysis.streams.python.analysis import Analysis, Use, analyse
from app.analysis.streams.python.order import Pending
from app.analysis.streams.python.races import is_evident_input, may_upload, races
from app.analysis.streams.python.source import PythonSource, text_of
from app.analysis.streams.python.steps import ACCESSES, Action
from app.analysis.streams.python.values import CURRENT, HOST, Origin
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule, quoted

_CALLERS_WORK = "The caller's work on the current stream may still be running here."


def check_python(source: PythonSource) -> Iterator[Hit]:
    analysis = analyse(source)
    for summary, first, second in races(analysis):
        if first.stream is CURRENT:
            does = "writes" if first.action is Action.WRITE else "reads"
            origin = OtherEnd(first.at, f"The current stream {does} it here.")
            yield _hit(Use(summary, second), origin)
    for use in analysis.outermost_side_work():
        if _needs_callers_work(analysis, use) and not _may_be_ordered(analysis, use):
            yield _hit(use, OtherEnd(use.summary.node.start_byte, _CALLERS_WORK))
    for summary, record in analysis.forgotten_records():
        analysis.streams.count(len(summary.steps))
        later = (step for step in analysis.side_work.get(summary, ()) if step.index > record.index)
        step = next((step for step in later if step.condition.allows(record.condition)), None)
        if (
            step
            and record.stream is CURRENT
            and not analysis.order[summary].is_before(record, step)
        ):
            yield _hit(Use(summary, step), OtherEnd(record.at, "Nothing waits for this event."))


def _hit(use: Use, origin: OtherEnd) -> Hit:
    step = use.step
    stream, name = step.stream.name or "side", quoted(step.value.name or text_of(step.node))
    problem = f"{quoted(stream)} may use {name} before the current stream is done with it."
    if step.action is Action.CALL:
        problem = (
            f"{quoted(stream)} may run {quoted(text_of(step.node))} before its inputs are ready."
        )
    advice = f"Call {quoted(f'{stream}.wait_stream(current_stream())')} first."
    cause = use.summary, step.stream.whole
    return Hit(step.block.start_byte, f"{problem} {advice}", other_end=origin, cause=cause)


def _needs_callers_work(analysis: Analysis, use: Use) -> bool:
    """Whether a step reads a device tensor that the current stream computed before the call."""
    step, facts = use.step, analysis.facts
    if step.action is Action.CALL:
        return _is_offloaded(analysis, use) or _fills_new_tensor(analysis, use)
    if step.action not in ACCESSES or (step.action is Action.WRITE and step.other):
        return False
    if step.value.is_lasting:
        # Weights are ready long before. What is downloaded is a result.
        is_download = step.is_async and facts.is_on_host(step.other)
        is_peek = analysis.is_private(step.stream)  # It looks past work that may be stuck.
        is_result = is_download and not is_peek and not facts.is_on_host(step.value)
        return is_result and _is_managed(analysis, use)
    if not step.value.is_callers:
        return False
    is_tensor = facts.may_be_on_device(step.value) and not may_upload(analysis, use)
    if is_tensor and not step.is_presumed and _is_managed(analysis, use):
        return True
    return is_evident_input(analysis, use, is_presumed=True)


def _is_offloaded(analysis: Analysis, call: Use) -> bool:
    """Whether a block computes on a new stream, which is waited for but does not wait."""
    order, step = analysis.order[call.summary], call.step
    body = step.block.child_by_field_name("body")
    if not body or not analysis.is_private(step.stream) or order.is_forked(step):
        return False
    may_upload = api.MAY_TRANSFER.search(analysis.source.code, body.start_byte, body.end_byte)
    is_given_data = any(
        use.action in (Action.READ, Action.KEEP) for use in call.summary.beside(step)
    )
    return is_given_data and not may_upload and order.is_joined(step, (CURRENT,))


def _fills_new_tensor(analysis: Analysis, call: Use) -> bool:
    """Whether a call computes from one tensor into another that the current stream just made."""
    summary, step = call
    has_copy = step.block in summary.copying_blocks
    if step.is_raw or has_copy or api.MAY_TRANSFER.search(text_of(step.node)):
        return False
    tensors = {
        read.value.whole
        for read in summary.beside(step)
        if read.action is Action.READ and analysis.facts.may_be_on_device(read.value)
    }
    births = (summary.first_on(tensor) for tensor in tensors)
    is_filled = any(made.action is Action.ALLOCATE and made.stream is CURRENT for made in births)
    return is_filled and len(tensors) > 1 and not analysis.order[summary].is_forked(step)


def _is_managed(analysis: Analysis, use: Use) -> bool:
    """Whether a stream is this file's to order. Anyone else who has it may do so too."""
    order, step = analysis.order[use.summary], use.step
    records = use.summary.of(Action.RECORD) if step.is_async else ()
    is_marked = any(record.stream is step.stream for record in records)
    is_own = analysis.facts.is_made(step.stream) or order.is_joined(step) or is_marked
    return is_own and not order.is_forked(step)


def _may_be_ordered(analysis: Analysis, use: Use) -> bool:
    """Whether this function, or any that runs before it, may make the stream wait."""
    summary, step = use
    order, stream = analysis.order[summary], step.stream
    # The caller may have ordered any stream that it passed in.
    given = {work.stream for work in analysis.side_work[summary] if work.stream.is_callers}
    if order.waits_first(step, Pending((CURRENT, *given - {stream})), stream):
        return True
    if analysis.is_private(stream):
        return False
    is_finished_here = order.is_joined(step, (HOST,)) and not order.is_joined(step, (CURRENT,))
    is_helper = summary.name.startswith("_") and summary.name[1] != "_" and not step.is_raw
    if is_finished_here and (stream.origin is Origin.ARGUMENT or is_helper):
        return True
    return analysis.is_forked_elsewhere(use)


RULE = Rule(
    name="no-wait-before-side-stream",
    summary="A side stream starts without waiting for its inputs.",
    explanation=(
        "Entering a stream does not order it after the current one. A tensor that the current "
        "stream is still computing can be read half done. Uploads from the host need no wait, and "
        "a wait in another method of the file is trusted for arguments. Work that is given a "
        "stream's raw handle, as in TensorRT, cuda-python, CuPy and Triton, counts too."
    ),
    examples=(
        Example(
            "python",
            wrong="""\
def project(x, weight, side):
    hidden = torch.relu(x)
    with torch.cuda.stream(side):
        out = hidden @ weight
    torch.cuda.synchronize()
    return out
""",
            right="""\
def project(x, weight, side):
    hidden = torch.relu(x)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        out = hidden @ weight
    torch.cuda.synchronize()
    return out
""",
        ),
    ),
    python=check_python,
)
