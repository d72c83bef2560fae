"""Finds pairs of steps that touch one tensor on two streams, with nothing to order them.

A race needs evidence of both ends. A call inside a stream's block is evidence, since it is there to
queue work. A call on the current stream, or the caller's own work, is only presumed to touch the
tensor. That counts if the function has one of a side stream's two waits and lacks the other.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from app.analysis.streams.python import api
from app.analysis.streams.python.analysis import Analysis, Use, runs_once
from app.analysis.streams.python.source import text_of
from app.analysis.streams.python.steps import ACCESSES, Action, Step, Summary
from app.analysis.streams.python.values import CURRENT, Kind, Origin, Value, values_in

MAX_EARLIER_USES = 16

_FILLS = re.compile(r"\w+\.(?:zeros|ones|randn?)(?:_like)?\(")


class Race(NamedTuple):
    summary: Summary
    first: Step
    second: Step


@lru_cache(maxsize=1)
def races(analysis: Analysis) -> list[Race]:
    """List the races within each summary. At least one step of each writes."""
    return [race for summary in analysis.side_work for race in _races_in(analysis, summary)]


def _races_in(analysis: Analysis, summary: Summary) -> Iterator[Race]:
    shared = {step.value.whole for step in analysis.side_work[summary]}
    earlier: dict[Value, list[Step]] = {}
    for second in summary.of(*ACCESSES):
        is_placed = second.stream is CURRENT or analysis.is_side(summary, second.stream)
        if is_placed and second.value.whole in shared:
            uses = earlier.setdefault(second.value.whole, [])
            pairs = (Race(summary, first, second) for first in reversed(uses[-MAX_EARLIER_USES:]))
            yield from islice((pair for pair in pairs if _is_race(analysis, pair)), 1)
            uses.append(second)


def _is_race(analysis: Analysis, race: Race) -> bool:
    summary, first, second = race
    writes = first.action is Action.WRITE or (
        second.action is Action.WRITE and not second.is_presumed and not first.is_presumed
    )
    if not writes or first.stream is second.stream or not first.value.overlaps(second.value):
        return False
    outer = first.value if second.value.is_within(first.value) else second.value
    is_bound = first.is_raw or second.is_raw  # An engine may be given every tensor of a table.
    if first.value is not second.value and not (is_bound or analysis.facts.may_be_on_device(outer)):
        return False  # One step is on a list, and the other on a tensor in it.
    if _is_warm_up(race):
        return False
    if first.node == second.node and first.stream is not CURRENT is not second.stream:
        return False  # Two calls of one helper, which may name one stream in two ways.
    if first.stream is CURRENT:
        is_evident = is_evident_input(analysis, Use(summary, second), first.is_presumed)
    else:
        is_evident = is_evident_result(analysis, Use(summary, first), second.is_presumed)
    return is_evident and not analysis.order[summary].is_before(first, second)


def _is_warm_up(race: Race) -> bool:
    """Whether work runs on a dummy tensor for its own sake, in set-up code or a few times over."""
    summary, first, second = race
    if first.stream is not CURRENT or not _FILLS.match(text_of(first.node)):
        return False
    is_set_up = runs_once(summary) and second.is_raw and not summary.lets_out(first.value.whole)
    return is_set_up or "for _ in range(" in text_of(second.block)


def is_evident_input(analysis: Analysis, use: Use, is_presumed: bool) -> bool:
    """Whether a side stream's step is sure enough to need the current stream's earlier work."""
    order, step = analysis.order[use.summary], use.step
    if analysis.facts.is_on_host(step.value) or may_upload(analysis, use):
        return False
    if not is_presumed and _is_tensor(analysis, step):
        return True
    if order.is_forked(step):
        return False
    if step.is_raw:
        return order.is_joined(step) and _is_tensor(analysis, step)
    # A function that is not followed may hand out a free buffer, which a copy then fills.
    is_filled = step.action is Action.WRITE and step.other is not None
    is_tensor = _is_tensor(analysis, step)
    is_recorded = (analysis.facts.is_made(step.stream) or not step.value.is_callers) and any(
        record.other is step.stream and record.action is Action.RECORD_STREAM
        for record in use.summary.on(step.value)
    )
    return is_tensor and not is_filled and (is_recorded or order.is_joined(step, (CURRENT,)))


def is_evident_result(analysis: Analysis, work: Use, is_presumed: bool) -> bool:
    """Whether a side stream's step is sure enough to be needed by later work on another."""
    order, step = analysis.order[work.summary], work.step
    if analysis.facts.is_on_host(step.value):
        return False
    if not is_presumed and _is_tensor(analysis, step):
        return True
    is_managed = order.is_forked(step) or analysis.is_private(step.stream)
    is_handed_on = is_presumed and any(map(work.summary.lets_out, values_in(step.stream)))
    is_managed &= not is_handed_on
    return is_managed and not order.is_joined(step) and _may_be_tensor(analysis, step)


def _is_tensor(analysis: Analysis, step: Step) -> bool:
    items = values_in(*analysis.facts.sources(step.value)) if step.is_raw else ()
    return any(map(analysis.facts.may_be_on_device, (step.value, step.value.whole, *items)))


def _may_be_tensor(analysis: Analysis, step: Step) -> bool:
    value = step.value
    is_result = value.whole.origin is Origin.RETURNED and step.action is Action.WRITE
    return _is_tensor(analysis, step) or (is_result and analysis.facts.kind(value) is Kind.UNKNOWN)


def may_upload(analysis: Analysis, use: Use) -> bool:
    """Whether a step may be reading host memory, for which no stream has to wait."""
    step, facts = use.step, analysis.facts
    is_moved = step.other is not None and step.other.origin is Origin.MOVED
    is_converted = step.value.origin is Origin.CONVERTED and is_moved
    if (facts.kind(step.value) is Kind.DEVICE and not is_converted) or step.action is Action.WRITE:
        return False
    if step.other is not None and step.action is Action.READ:
        return not facts.is_on_host(step.other)
    uploads = (
        read.value
        for read in use.summary.of(Action.READ)
        if read.other and read.other.kind is Kind.DEVICE
    )
    if any(step.value in (source, *source.like) for source in uploads):
        return True
    return step.is_presumed and bool(api.MAY_TRANSFER.search(text_of(step.node)))
