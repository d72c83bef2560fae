"""Finds tensors that can be freed while another stream still uses them."""

from collections.abc import Iterator
from functools import lru_cache

from app.analysis.streams.python.analysis import Analysis, Use, analyse, runs_once
from app.analysis.streams.python.order import Pending
from app.analysis.streams.python.races import may_upload, races
from app.analysis.streams.python.source import PythonSource, text_of
from app.analysis.streams.python.steps import ACCESSES, Action, Step
from app.analysis.streams.python.values import CURRENT, HOST, NEW, Origin, Value
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule, quoted


def check_python(source: PythonSource) -> Iterator[Hit]:
    analysis = analyse(source)
    # A missing wait is reported first, and may be all that such a block lacks.
    racing = {step.block for race in races(analysis) for step in (race.first, race.second)}
    for use in analysis.outermost_side_work():
        summary, step = use
        if not summary.name or step.is_raw or step.block in racing:
            continue
        if not analysis.facts.may_be_on_device(step.value):
            continue
        analysis.streams.count(len(summary.on(step.value)))
        if step.action is Action.READ:
            yield from _check_input(analysis, use)
        elif _is_new(step) and summary.on(step.value)[0] is step:
            yield from _check_result(analysis, use)


def _is_new(step: Step) -> bool:
    is_from_layer = step.value.origin is Origin.RETURNED and not step.is_presumed
    return step.value.origin in NEW or is_from_layer


def _check_input(analysis: Analysis, use: Use) -> Iterator[Hit]:
    """Report a tensor of the current stream that is freed while a side stream reads it."""
    summary, step = use
    tensor, order = step.value.whole, analysis.order[summary]
    if may_upload(analysis, use):
        return
    if (copy := _copy_held_instead(use)) and order.left_at_end(step, CURRENT):
        yield _input_hit(use, tensor.name, OtherEnd(copy.at, "Only its copy is kept here."))
    if _may_be_recorded(analysis, tensor):
        return
    first, release = summary.on(tensor)[0], _release(analysis, use)
    is_local = tensor.origin is not Origin.ARGUMENT and not tensor.parent
    is_weight = _is_of_data(release)
    if (
        is_local
        and not is_weight
        and not (first.stream is CURRENT and first.action is not Action.READ)
    ):
        return
    if release:
        is_safe = order.is_before(step, release, CURRENT)
    else:
        # The items of what another file returns, such as parameters, may well have other owners.
        is_borrowed = tensor.origin is Origin.RETURNED and step.value is not tensor
        can_die = (is_local and not is_borrowed) or _is_neglected_argument(analysis, use)
        is_safe = not can_die or summary.lets_out(tensor) or not order.left_at_end(step, CURRENT)
    if not is_safe:
        end = OtherEnd(release.at if release else summary.end, "It can be freed here.")
        yield _input_hit(use, tensor.name or text_of(first.node), end)


def _input_hit(use: Use, name: str, end: OtherEnd) -> Hit:
    stream = use.step.stream.name
    problem = f"{quoted(name)} can be freed while {quoted(stream)} still uses it."
    advice = f"Call {quoted(f'{name}.record_stream({stream})')}."
    return Hit(use.step.block.start_byte, f"{problem} {advice}", other_end=end, cause=use.summary)


def _copy_held_instead(use: Use) -> Step | None:
    """Find where a function means to hold an argument, after giving its name to a copy."""
    summary, step = use
    holds = (Action.KEEP, Action.RECORD_STREAM)
    if step.value.origin is not Origin.ARGUMENT or step.is_presumed:
        return None
    uses = (other for other in summary.on(step.value) if other.condition.allows(step.condition))
    if any(other.action in holds for other in uses):
        return None
    for made in summary.beside(step):
        is_copy = made.action is Action.WRITE and made.value.origin is Origin.COMPUTED
        if is_copy and made.value.name == step.value.name:
            return next((later for later in summary.after(made) if later.action in holds), None)
    return None


def _release(analysis: Analysis, use: Use) -> Step | None:
    """Find where a function frees a tensor, or lets go of the reference that owns it."""
    summary, step = use
    tensor = step.value.whole
    is_owned = not tensor.parent and tensor.origin is not Origin.ARGUMENT
    for later in summary.after(step):
        is_cleared = tensor.key == "grad" and text_of(later.node).endswith("None")
        is_evicted = _is_of_data(later) and _evicts(analysis, use)
        is_last = is_cleared or is_evicted or (is_owned and not summary.lets_out(tensor))
        # Code that frees memory inside the block may have allocated it on a side stream too.
        is_freed = later.action is Action.FREE and (is_owned or later.stream is CURRENT)
        if is_freed or (later.action is Action.DROP and is_last):
            return later
    return None


def _evicts(analysis: Analysis, use: Use) -> bool:
    """Whether a step downloads a tensor, on a stream that cannot have allocated it."""
    if use.summary.lets_out(use.step.value) or not _is_download(analysis, use.step):
        return False
    return not any(
        made.stream is use.step.stream and not analysis.facts.is_on_host(made.value)
        for _, made in analysis.all_steps(Action.ALLOCATE)
    )


def _is_download(analysis: Analysis, step: Step) -> bool:
    return step.is_always_async and analysis.facts.is_on_host(step.other)


def _is_neglected_argument(analysis: Analysis, use: Use) -> bool:
    """Whether a download takes an argument's place, with no event to say how long to hold it."""
    summary, step = use
    if step.value.origin is not Origin.ARGUMENT or step.is_presumed or step.stream.is_callers:
        return False
    if not step.other or not _is_download(analysis, step):
        return False
    is_marked = any(record.stream is step.stream for record in summary.of(Action.RECORD))
    return not is_marked and summary.lets_out(step.other)


def _check_result(analysis: Analysis, made: Use) -> Iterator[Hit]:
    """Report a tensor of a side stream that another stream uses, and that is then freed."""
    summary, step = made
    if runs_once(summary) or not _is_reused(analysis, made):
        return
    if _may_be_recorded(analysis, step.value):
        return
    if (
        use := _local_use(analysis, made)
        or _later_use(analysis, made)
        or _swapped_weights(analysis).get(step.value)
    ):
        name, stream = quoted(step.value.name or text_of(step.node)), quoted(step.stream.name)
        problem = f"{name} is made on {stream}, which can reuse its memory too early."
        advice = "Call `record_stream` with the stream that reads it."
        other_end = OtherEnd(use.at, "It reaches another stream here.")
        yield Hit(step.block.start_byte, f"{problem} {advice}", other_end=other_end, cause=summary)


def _is_reused(analysis: Analysis, made: Use) -> bool:
    """Whether a stream is shown to be a second one, on which more tensors will be allocated."""
    summary, step = made
    if analysis.is_private(step.stream):
        same_line = [other for other in summary.of(step.action) if other.node == step.node]
        return sum(other.stream is step.stream for other in same_line) > 1
    waits = (*analysis.all_steps(Action.WAIT), *analysis.all_steps(Action.RECORD))
    is_made, same = analysis.facts.is_made(step.stream), analysis.facts.may_share
    return any(
        (same(step.stream, wait.stream) or same(step.stream, wait.value))
        and (is_made or wait.stream is not HOST)
        for _, wait in waits
    )


def _local_use(analysis: Analysis, made: Use) -> Step | None:
    """Find a use on a stream that the allocating one waits for neither before nor after."""
    summary, step = made
    order, later = analysis.order[summary], summary.after(step)
    holders = (use.other for use in later if use.action is Action.KEEP and use.other)
    is_kept = any(holder.is_lasting and not _is_stash(analysis, holder) for holder in holders)
    for use in () if is_kept else later:
        is_lent = use.stream is not CURRENT and summary.lets_out(step.value)
        if _is_foreign(analysis, use, step) and not is_lent:
            is_safe = order.waits_first(step, Pending((use.stream,)), step.stream) or (
                use.action is not Action.RETURN and not order.left_at_end(use, step.stream)
            )
            if not is_safe:
                return use
    return None


def _is_stash(analysis: Analysis, entry: Value) -> bool:
    """Whether an entry is in a table that the file deletes entries from."""
    return entry.whole is not entry and f"del {entry.whole.name}[" in analysis.source.code


def _later_use(analysis: Analysis, made: Use) -> Step | None:
    """Find a use of a tensor that is kept in an attribute, if something lets go of it."""
    summary, step = made
    uses = analysis.later_uses(step.value)
    droppers = {user for user, use in uses if use.action is Action.DROP and not runs_once(user)}
    # A stream that waits for the reader's before it allocates may reuse anything. That is not
    # trusted where the reader's own call takes the tensor out of the attribute.
    waits_first = analysis.order[summary].waits_first(step, Pending((CURRENT,)), step.stream)
    for user, use in uses if droppers else ():
        is_taken = user in droppers and user is not summary and use.action is not Action.RETURN
        is_exposed = not waits_first or is_taken
        is_foreign = _is_foreign(analysis, use, step)
        if is_foreign and is_exposed and analysis.order[user].left_at_end(use, step.stream):
            return use
    return None


@lru_cache(maxsize=1)
def _swapped_weights(analysis: Analysis) -> dict[Value, Step]:
    """Find the tensors that become weights, in a file that swaps weights and never holds back."""
    code, waits = analysis.source.code, analysis.all_steps(Action.WAIT)
    if code.count(".data = ") < 2 or "record_stream" in code:
        return {}
    if any(wait.stream is not CURRENT and not wait.is_presumed for _, wait in waits):
        return {}
    swaps = [use for _, use in analysis.all_steps(Action.KEEP) if _is_of_data(use)]
    return {tensor: swap for swap in swaps[::-1] for tensor in analysis.facts.sources(swap.value)}


def _is_of_data(assignment: Step | None) -> bool:
    """Whether a step assigns to a tensor's `data`, as code that moves weights does."""
    return bool(assignment and assignment.other and assignment.other.key == "data")


def _is_foreign(analysis: Analysis, use: Step, made: Step) -> bool:
    is_use = use.action in (*ACCESSES, Action.RETURN) and use.other is not HOST
    return is_use and not analysis.streams.may_be_same(use.stream, made.stream)


def _may_be_recorded(analysis: Analysis, tensor: Value) -> bool:
    """Whether the file calls `record_stream` on a tensor, or on something of unknown origin."""
    for _, record in analysis.all_steps(Action.RECORD_STREAM):
        sources = {source.whole for source in analysis.facts.sources(record.value)}
        is_known = any(source.origin in (*NEW, Origin.CONVERTED) for source in sources)
        if tensor.whole in sources or not is_known:
            return True
    return False


RULE = Rule(
    name="cross-stream-lifetime",
    summary="A tensor crosses streams with nothing keeping its memory alive.",
    explanation=(
        "When a tensor's last reference dies, the caching allocator reuses its memory on the "
        "stream that allocated it, whatever other streams are still doing with it. Call "
        "`record_stream` with the other stream, or keep a reference until the allocating stream "
        "has waited for that use."
    ),
    examples=(
        Example(
            "python",
            wrong="""\
def send(self, x):
    packed = torch.cat(x)
    self.side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(self.side):
        self.total.add_(packed)
""",
            right="""\
def send(self, x):
    packed = torch.cat(x)
    self.side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(self.side):
        self.total.add_(packed)
    packed.record_stream(self.side)
""",
        ),
    ),
    python=check_python,
)
