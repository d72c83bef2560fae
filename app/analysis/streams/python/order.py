"""Decides whether one step is sure to finish before another starts.

A wait counts wherever it can run together with both steps, and wherever it may name their streams,
so doubt always comes out as "ordered".
"""

from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from app.analysis.streams.python.conditions import Condition
from app.analysis.streams.python.facts import Facts
from app.analysis.streams.python.steps import Action, Step, Summary
from app.analysis.streams.python.values import ANY, CURRENT, HOST, ON_HOST, Kind, Origin, Value
from app.model.errors import BadInput

MAX_COMPARISONS = 1_000_000


class Pending(NamedTuple):
    """Work that may still be running, given as the things to wait for that would cover it."""

    streams: tuple[Value, ...]
    events: frozenset[Value] = frozenset()
    earlier_records: frozenset[Node] = frozenset()  # These come too early to cover it.


class Streams:
    """Tells a file's streams apart."""

    def __init__(self, facts: Facts, summaries: list[Summary]) -> None:
        self._facts = facts
        self._comparisons = 0
        self._sides: dict[Value, bool] = {}
        self._records: dict[Value, list[Step]] = {}
        for record in (step for summary in summaries for step in summary.of(Action.RECORD)):
            for event in facts.sources(record.value):
                self._records.setdefault(event, []).append(record)
        work = (step for summary in summaries for step in summary.of(Action.CALL, Action.WRITE))
        self._busy = {
            source for stream in {step.stream for step in work} for source in facts.sources(stream)
        }

    def is_side(self, stream: Value) -> bool:
        if stream not in self._sides:
            self._sides[stream] = self._facts.is_side(stream)
        return self._sides[stream]

    def records_of(self, event: Value) -> list[Step]:
        """List the steps, anywhere in the file, that may record an event."""
        sources = self._facts.sources(event)
        return [record for source in sources for record in self._records.get(source, ())]

    def count(self, comparisons: int) -> None:
        """Refuse a file whose waits and work would take too long to compare."""
        self._comparisons += comparisons
        if self._comparisons > MAX_COMPARISONS:
            raise BadInput(
                f"it looks generated: ordering its streams takes over {MAX_COMPARISONS:,} steps"
            )

    def may_be_same(self, first: Value, second: Value) -> bool:
        self.count(1)
        if first is second or first is ANY or second is ANY:
            return True
        if first is HOST or second is HOST:
            return False
        if not self.is_side(first) and not self.is_side(second):
            return True
        if first.whole is second.whole or self._facts.may_share(first, second):
            return CURRENT not in (first, second)
        are_siblings = first.parent is not None and first.parent is second.parent
        return not are_siblings and (self._is_unknown(first) or self._is_unknown(second))

    def _is_unknown(self, stream: Value) -> bool:
        """Whether the file neither makes a stream nor works on it, so that it can be any other."""
        is_known = stream in self._busy or self._facts.is_made(stream)
        return not is_known and stream is not CURRENT and self.is_side(stream)


class Order:
    """The waits of one summary."""

    def __init__(self, summary: Summary, facts: Facts, streams: Streams) -> None:
        self._summary = summary
        self._facts = facts
        self._streams = streams
        self._told_apart: dict[Value, bool] = {}

    def is_before(self, first: Step, second: Step, waiter: Value | None = None) -> bool:
        """Whether `first` is done before `second` starts, on its own stream or on `waiter`."""
        span, condition = range(first.index, second.index), first.condition & second.condition
        return not self.left(self._start(first), waiter or second.stream, span, condition)

    def left_at_end(self, work: Step, waiter: Value) -> Pending | None:
        """Return what `waiter` has yet to wait for when the function returns, if anything."""
        span = range(work.index, len(self._summary.steps))
        return self.left(self._start(work), waiter, span, work.condition)

    def waits_first(self, step: Step, pending: Pending, waiter: Value) -> bool:
        """Whether `waiter` waits, before a step, for work from before the call."""
        return not self.left(pending, waiter, range(step.index), step.condition)

    def left(
        self, pending: Pending, waiter: Value, span: range, condition: Condition
    ) -> Pending | None:
        """Follow pending work through a span of steps. Return None if `waiter` waits for it."""
        same = self._streams.may_be_same
        if not condition.is_possible or any(same(stream, waiter) for stream in pending.streams):
            return None
        for step in self._waits_in(span):
            if not step.condition.allows(condition):
                continue
            if step.action is Action.RECORD:
                if any(same(step.stream, stream) for stream in pending.streams):
                    self._streams.count(len(pending.events) // 16)
                    events = pending.events | self._facts.sources(step.value) | {step.value.whole}
                    pending = pending._replace(events=events)
            elif self._covers(step, pending):
                follower = step.stream if step.action is Action.WAIT else HOST
                if follower is HOST or same(follower, waiter):
                    return None
                pending = pending._replace(streams=(*pending.streams, follower))
        return pending

    def _start(self, work: Step) -> Pending:
        return Pending((work.stream,), earlier_records=self._records)

    def _covers(self, wait: Step, pending: Pending) -> bool:
        awaited = wait.value if wait.action is Action.WAIT else wait.stream
        streams = [awaited]
        if self._facts.kind(awaited) is not Kind.STREAM:
            if not pending.events.isdisjoint({awaited.whole, *self._facts.sources(awaited)}):
                return True
            records = self._streams.records_of(awaited)
            is_foreign = not records or any(
                source.origin in (Origin.ARGUMENT, Origin.RETURNED)
                for source in self._facts.sources(awaited)
                if source not in {record.value for record in records}
            )
            streams = [
                record.stream for record in records if record.node not in pending.earlier_records
            ]
            streams += [ANY] if is_foreign else []
        same = self._streams.may_be_same
        return any(same(stream, behind) for stream in streams for behind in pending.streams)

    def is_forked(self, work: Step) -> bool:
        """Whether the function has a step's stream wait for anything, since it was last joined."""
        for wait in reversed(self._written_waits(range(work.index), work)):
            if self._is_named(wait.stream, work.stream):
                return True
            is_own = self._summary.node.start_byte <= wait.at <= self._summary.end
            if is_own and self._is_join(wait, work.stream):
                return False
        return False

    def is_told_apart(self, stream: Value) -> bool:
        """Whether the function orders a stream against the current one or the host."""
        if stream not in self._told_apart:
            self._told_apart[stream] = any(
                self._is_join(wait, CURRENT if wait.stream is stream else stream)
                for wait in self._summary.of(Action.WAIT)
                if wait.stream in (stream, CURRENT, HOST) and not wait.is_presumed
            )
        return self._told_apart[stream]

    def is_joined(self, work: Step, waiters: tuple[Value, ...] = (CURRENT, HOST)) -> bool:
        """Whether the function has the current stream or the host wait for a step's stream."""
        later = self._written_waits(range(work.index, len(self._summary.steps)), work)
        return any(wait.stream in waiters and self._is_join(wait, work.stream) for wait in later)

    def _is_join(self, wait: Step, stream: Value) -> bool:
        records = (step for step in self._summary.on(wait.value) if step.action is Action.RECORD)
        awaited = next((record.stream for record in records), wait.value)
        return self._is_named(awaited, stream)

    def _is_named(self, named: Value, stream: Value) -> bool:
        return named is stream or self._facts.may_share(named, stream)

    def _written_waits(self, span: range, work: Step) -> list[Step]:
        return [
            step
            for step in self._waits_in(span)
            if step.action is Action.WAIT and not step.is_presumed
            if step.condition.allows(work.condition)
        ]

    def _waits_in(self, span: range) -> list[Step]:
        first, last = (
            bisect_right(self.waits, index - 1, key=lambda wait: wait.index)
            for index in (span.start, span.stop)
        )
        self._streams.count(last - first)
        return self.waits[first:last]

    @cached_property
    def _records(self) -> frozenset[Node]:
        return frozenset(step.node for step in self._summary.of(Action.RECORD))

    @cached_property
    def waits(self) -> list[Step]:
        return [
            step
            for step in self._summary.steps
            if step.action in (Action.WAIT, Action.RECORD) or self._blocks_host(step)
        ]

    def _blocks_host(self, step: Step) -> bool:
        """Whether a step brings data to the host, or is a transfer that returns only when done."""
        if step.action is Action.FETCH:
            is_asked_of_tensor = step.other is HOST and not self._facts.is_on_host(step.value)
            return is_asked_of_tensor or self._facts.may_be_on_device(step.value)
        if step.action is not Action.WRITE or not step.other or step.is_async:
            return False
        target, source = self._facts.kind(step.value), self._facts.kind(step.other)
        if target in ON_HOST:
            is_moved = step.value.origin is Origin.MOVED
            return source is Kind.DEVICE or (is_moved and source not in ON_HOST)
        return source in ON_HOST or (
            step.value.origin is Origin.MOVED and source is not Kind.DEVICE
        )
