"""Finds uses of a side stream's result that do not wait for that stream."""

import re
from collections.abc import Hashable, Iterator

from app.analysis.streams.cpp.copies import mentions, waits_between
from app.analysis.streams.cpp.default_stream import is_program
from app.analysis.streams.cpp.source import CppSource
from app.analysis.streams.python.analysis import Analysis, Use, analyse, runs_once
from app.analysis.streams.python.order import Pending
from app.analysis.streams.python.races import is_evident_result, races
from app.analysis.streams.python.source import PythonSource, text_of
from app.analysis.streams.python.steps import Action, Step
from app.analysis.streams.python.values import CURRENT, Kind, Value
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule, quoted

_NEW_STREAM = re.compile(
    r"StreamCreateWith\w+\(\s*&\s*(\w+)\s*,\s*\w*NonBlocking|\b(\w+)\s*=\s*[\w:]*getStreamFromPool\("
)
_STILL_RUNNING = "Its work may still be running when the function returns."
_QUEUES = re.compile(
    r"(?:<<<[^;]*|(?:Mem(?:cpy|set)\w*Async|enqueueV2)\s*\([^;]*),\s*$"
    r"|(?:enqueueV3|StreamGuard\s+\w+)\s*[({]\s*$"
)


def check_cpp(source: CppSource) -> Iterator[Hit]:
    """Report a local stream that only gets work, and is then dropped."""
    is_made = "NonBlocking" in source.code or "FromPool" in source.code
    for made in _NEW_STREAM.finditer(source.code) if is_made else ():
        name, function = made[1] or made[2], source.function_at(made.start())
        is_local = function and re.search(rf"(?:Stream(?:_t)?|auto)\s+{name}\b", function.text)
        if not function or not is_local or "static" in function.text or is_program(source):
            continue
        uses = [use.start() for use in mentions(source, name, made.end(), function.end)]
        work = [at for at in uses if "StreamDestroy" not in source.statement_before(at)]
        is_dropped = all(_QUEUES.search(source.statement_before(at)) for at in work)
        if work and is_dropped and not waits_between(source, work[-1], function.end):
            yield _throwaway(work[0], function.end, None)


def _throwaway(at: int, end: int, cause: Hashable) -> Hit:
    problem = "Nothing waits for this stream, and nobody else can reach it."
    advice = "Make the caller's stream wait for it afterwards."
    other_end = OtherEnd(end, _STILL_RUNNING)
    return Hit(at, f"{problem} {advice}", other_end=other_end, cause=cause)


def check_python(source: PythonSource) -> Iterator[Hit]:
    analysis = analyse(source)
    for _, first, second in races(analysis):
        if first.stream is not CURRENT:
            yield _hit(first, second)
    for work in analysis.outermost_side_work():
        pending = _unfinished_result(analysis, work)
        if pending and (
            use := _returned(analysis, work, pending) or _used(analysis, work, pending)
        ):
            yield _hit(work.step, use)
    yield from _throwaway_streams(analysis)
    yield from _unjoined_branches(analysis)
    yield from _forgotten_events(analysis)


def _hit(work: Step, use: Step) -> Hit:
    name, stream = quoted(use.value.name or text_of(use.node)), work.stream.name
    state, does = (
        ("comes from", "writes") if work.action is Action.WRITE else ("is in use on", "reads")
    )
    problem = f"{name} {state} {quoted(stream)}, which nothing has waited for."
    waiter = "current_stream()" if use.stream is CURRENT else use.stream.name
    advice = f"Call {quoted(f'{waiter}.wait_stream({stream})')} first."
    other_end = OtherEnd(work.at, f"{quoted(stream)} {does} it here.")
    return Hit(use.at, f"{problem} {advice}", other_end=other_end, cause=work.block)


def _unfinished_result(analysis: Analysis, work: Use) -> Pending | None:
    """Return what is left of a write on the device, if no function of the file waits for it."""
    summary, step = work
    is_blocking_copy = step.other is not None and not step.is_async
    may_download = is_blocking_copy and analysis.facts.kind(step.value) is not Kind.DEVICE
    if step.action is not Action.WRITE or may_download or analysis.facts.is_on_host(step.value):
        return None
    pending = analysis.order[summary].left_at_end(step, CURRENT)
    is_shared = not analysis.is_private(step.stream)
    if pending and is_shared and analysis.is_awaited_elsewhere(work, pending, CURRENT):
        return None
    return pending


def _returned(analysis: Analysis, work: Use, pending: Pending) -> Step | None:
    """Find where a result is returned to a caller that has nothing to wait for."""
    returns = (use for use in work.summary.after(work.step) if use.action is Action.RETURN)
    found = next(returns, None)
    is_prefetch = work.step.stream.is_callers and work.step.other is not None
    if not found or is_prefetch or analysis.hands_over(work, pending):
        return None
    return found if is_evident_result(analysis, work, is_presumed=False) else None


def _used(analysis: Analysis, work: Use, pending: Pending) -> Step | None:
    """Find where another method takes a result out of an attribute, without waiting."""
    facts, step = analysis.facts, work.step
    is_guessed = step.is_presumed and not step.is_raw and analysis.is_private(step.stream)
    if step.stream.is_callers or is_guessed:
        return None
    for user, use in analysis.later_uses(step.value):
        if user is work.summary or runs_once(user) or use.stream is not CURRENT:
            continue
        is_read = use.action in (Action.READ, Action.FETCH, Action.RETURN)
        is_update = any(
            other.action is Action.WRITE and other.value is use.value for other in user.beside(use)
        )
        if not is_read or ((use.is_presumed or is_update) and analysis.hands_over(work, pending)):
            continue
        is_tensor = facts.may_be_on_device(step.value) or facts.may_be_on_device(use.value)
        if is_tensor and not analysis.order[user].waits_first(use, pending, CURRENT):
            return use
    return None


def _throwaway_streams(analysis: Analysis) -> Iterator[Hit]:
    queued = (Action.CALL, Action.WRITE)
    first: dict[Value, Use] = {}
    for work in analysis.outermost_side_work():
        if work.step.action in queued and analysis.is_private(work.step.stream):
            first.setdefault(work.step.stream, work)
    for work in first.values():
        step = work.step
        pending = analysis.order[work.summary].left_at_end(step, CURRENT)
        if pending and not analysis.hands_over(work, pending):
            yield _throwaway(step.block.start_byte, step.at, step.block)


def _unjoined_branches(analysis: Analysis) -> Iterator[Hit]:
    """Report a stream that a function forks beside others, if it joins only the others."""
    last = {(work.summary, work.step.stream): work for work in analysis.outermost_side_work()}
    forked = [work for work in last.values() if analysis.order[work.summary].is_forked(work.step)]
    joined = {work.summary: work.step for work in forked if _is_joined(analysis, work)}
    for summary, step in forked:
        sibling, pending = joined.get(summary), analysis.order[summary].left_at_end(step, CURRENT)
        is_beside = sibling and sibling.block.parent == step.block.parent
        if sibling and is_beside and pending and not pending.events:
            stream, other = quoted(step.stream.name), quoted(sibling.stream.name)
            problem = f"This function waits for {other}, but not for {stream}."
            end = OtherEnd(summary.end, _STILL_RUNNING)
            advice = f"Call {quoted(f'current_stream().wait_stream({step.stream.name})')} too."
            yield Hit(step.block.start_byte, f"{problem} {advice}", other_end=end, cause=step.block)


def _is_joined(analysis: Analysis, work: Use) -> bool:
    return analysis.order[work.summary].is_joined(work.step, (CURRENT,))


def _forgotten_events(analysis: Analysis) -> Iterator[Hit]:
    """Report side work whose end is marked with an event, when nothing waits for either."""
    for summary, record in analysis.forgotten_records():
        analysis.streams.count(len(summary.steps))
        steps = reversed(analysis.side_work.get(summary, []))
        before = (step for step in steps if step.index < record.index)
        work = next((step for step in before if step.stream is record.stream), None)
        pending = work and analysis.order[summary].left_at_end(work, CURRENT)
        if not work or not pending or analysis.hands_over_stream(Use(summary, work)):
            continue
        is_alone = pending.events <= {record.value.whole, *analysis.facts.sources(record.value)}
        if is_alone and not analysis.is_awaited_elsewhere(Use(summary, work), pending, CURRENT):
            event, stream = quoted(record.value.name), quoted(work.stream.name)
            problem = f"Nothing waits for {event}, nor for {stream}."
            advice = "Wait for the event before the result is used."
            end = OtherEnd(work.at, "The work is queued here.")
            yield Hit(record.at, f"{problem} {advice}", other_end=end, cause=work.block)


RULE = Rule(
    name="no-wait-after-side-stream",
    summary="A side stream's result is used without waiting for it.",
    explanation=(
        "Leaving the `with` block does not wait for the work in it. The current stream needs "
        "`wait_stream`, an event or a synchronise before it touches the result. A result that is "
        "returned, or that another method uses, counts if nothing in the file waits for that "
        "stream. So does any work on a stream that a function makes and then drops, a stream "
        "that is left out when its siblings are joined, and an event that nothing waits for."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
void fill(float* x) {
  auto side = c10::cuda::getStreamFromPool();
  fill_kernel<<<grid, block, 0, side>>>(x);
}
""",
            right="""\
void fill(float* x) {
  auto side = c10::cuda::getStreamFromPool();
  fill_kernel<<<grid, block, 0, side>>>(x);
  side.synchronize();
}
""",
        ),
        Example(
            "python",
            wrong="""\
def fetch(batch, side):
    with torch.cuda.stream(side):
        x = batch.to("cuda", non_blocking=True)
        x.record_stream(consumer)
    return torch.relu(x)
""",
            right="""\
def fetch(batch, side):
    with torch.cuda.stream(side):
        x = batch.to("cuda", non_blocking=True)
        x.record_stream(consumer)
    torch.cuda.current_stream().wait_stream(side)
    return torch.relu(x)
""",
        ),
    ),
    cpp=check_cpp,
    python=check_python,
)
