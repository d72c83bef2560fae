"""Answers the rules' questions about a file, within its functions and across them."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from tree_sitter import Node

from app.analysis.streams.library_detection import is_test_path
from app.analysis.streams.python import api
from app.analysis.streams.python.facts import Facts
from app.analysis.streams.python.order import Order, Pending, Streams
from app.analysis.streams.python.source import PythonSource
from app.analysis.streams.python.steps import ACCESSES, Action, Step, Summary
from app.analysis.streams.python.summaries import summarise
from app.analysis.streams.python.values import (
    ANY,
    CURRENT,
    HOST,
    TENSORS,
    Index,
    Kind,
    Origin,
    Value,
    values_in,
)

_WORK = (*ACCESSES, Action.CALL, Action.ALLOCATE)
_JUST_STREAM = re.compile(
    r"(?:cuda?_|torch_|(?:self\.)?(?:train|infer|exec|forward)[a-z]*_)?stream(?:_int|_ptr|_handle)?"
)
_SERVES = re.compile(r"[sS]tream\b[^:\n]{0,120}:\s*while (?:True|not)")
_USE = re.compile(
    r"\b[A-Za-z_]\w*+(?!(?:\[.{0,80}?\])?(?:(?:, self\.\w+){0,8} ?(?::|=(?!=))|\.record\(| is ))"
)
_RUNS_ONCE = re.compile(r"_*(?:init|del|close|shutdown|destroy|clean_?up|teardown)_*")


class Use(NamedTuple):
    summary: Summary
    step: Step


@lru_cache(maxsize=1)
def analyse(source: PythonSource) -> "Analysis":
    # Tests and benchmarks race on purpose, or for results that they throw away.
    return Analysis(source, [] if is_test_path(source.path) else summarise(source))


def runs_once(summary: Summary) -> bool:
    """Whether a function sets an object up or tears it down, and so is not between other calls."""
    return bool(_RUNS_ONCE.fullmatch(summary.name))


@lru_cache(maxsize=2)
def _used_names(source: PythonSource, scope: Node) -> frozenset[str]:
    """Return the names that some code does more with than assign, record or compare with None."""
    return frozenset(_USE.findall(source.code, *scope.byte_range))


def _are_apart(first: Value, second: Value) -> bool:
    """Whether two values are different slots of one buffer, in every call."""
    return first.whole is second.whole and any(
        one.is_constant and other.is_constant and one != other
        for one, other in zip(first.indexes, second.indexes, strict=False)
    )


class Analysis:
    def __init__(self, source: PythonSource, summaries: list[Summary]) -> None:
        self.source = source
        self.summaries = summaries
        self.facts = Facts()
        self.streams = Streams(self.facts, summaries)
        self.order = {summary: Order(summary, self.facts, self.streams) for summary in summaries}

    @cached_property
    def side_work(self) -> dict[Summary, list[Step]]:
        """The steps of each summary that allocate, compute or call on a side stream."""
        found = {
            summary: [
                step
                for step in summary.steps
                if step.stream is not CURRENT and step.action in _WORK
                if self.is_side(summary, step.stream)
            ]
            for summary in self.summaries
        }
        return {summary: steps for summary, steps in found.items() if steps}

    def is_side(self, summary: Summary, stream: Value) -> bool:
        """Whether a stream is a second one. A `stream` or `train_stream` may be current."""
        if _JUST_STREAM.fullmatch(stream.name) and not self.facts.is_made(stream):
            return self.order[summary].is_told_apart(stream)
        return self.streams.is_side(stream)

    def outermost_side_work(self) -> Iterator[Use]:
        """Yield the side work of the functions whose callers are in other files."""
        for summary, steps in self.side_work.items():
            # A thread that serves requests on its own stream has no caller to keep in order with.
            is_server = _SERVES.search(self.source.code, *summary.node.byte_range)
            if not summary.has_caller and not is_server:
                yield from (Use(summary, step) for step in steps if not self._is_stage(step))

    def _is_stage(self, work: Step) -> bool:
        """Whether work is part of a pipeline whose stages hand each other finished tensors."""
        return self._only_host_waits and not work.is_raw and not self.is_private(work.stream)

    @cached_property
    def _only_host_waits(self) -> bool:
        """Whether the file's way to order its streams is to synchronise each when it is done."""
        waits = [wait for _, wait in self.all_steps(Action.WAIT) if not wait.is_presumed]
        finished = {wait.node for wait in waits if self.streams.is_side(wait.value)}
        return len(finished) > 1 and all(wait.stream is HOST for wait in waits)

    def host_copies(self, action: Action) -> Iterator[Use]:
        """Yield the asynchronous copies that read, or write, a buffer on the host."""
        if self.summaries and api.HOST_CALLBACK.search(self.source.code):
            return  # The host's side may be a callback, which runs in order on the stream.
        for summary in self.summaries:
            for step in summary.of(action):
                is_transfer = step.is_async and not self.facts.is_on_host(step.other)
                if is_transfer and step.stream is not ANY and self.facts.is_on_host(step.value):
                    yield Use(summary, step)

    def all_steps(self, action: Action) -> Iterator[Use]:
        return (Use(summary, step) for summary in self.summaries for step in summary.of(action))

    def later_uses(self, value: Value) -> list[Use]:
        """List the steps that any call takes on a value, which reaches it in an attribute."""
        places = self.facts.sources(value.whole) if value.is_lasting else {value, value.whole}
        found = {use for place in places for use in self._lasting_uses.get(place, ())}
        self.streams.count(len(found))
        uses = (use for use in found if not _are_apart(use.step.value, value))
        return sorted(uses, key=lambda use: (use.step.at, use.step.index, use.summary.end))

    @cached_property
    def _lasting_uses(self) -> dict[Value, list[Use]]:
        found: dict[Value, list[Use]] = {}
        for summary in self.summaries:
            for step in () if summary.has_caller else summary.steps:
                if step.action is not Action.KEEP and step.value.is_lasting:
                    for source in self._buffers(step.value):
                        found.setdefault(source, []).append(Use(summary, step))
        return found

    def _buffers(self, value: Value) -> frozenset[Value]:
        """Return the buffers that a value may be, be a part of, or contain."""
        sources = self.facts.sources(value)
        if self.facts.kind(value.whole) in TENSORS:
            sources |= self.facts.sources(value.whole)
        tensors = (part.whole for part in sources if self.facts.kind(part.whole) in TENSORS)
        slots = (slot for key, slot in value.members.items() if isinstance(key, Index))
        items = (item for slot in slots for item in slot.stored)
        return sources.union(tensors, values_in(*sources, *items), [value.whole])

    def first_unguarded(self, copy: Use, uses: list[Use], waiter: Value = HOST) -> Step | None:
        """Find the first of some later calls' uses of a buffer that can overtake its copy."""
        summary, step = copy
        if summary.has_caller or not step.is_always_async or not uses:
            return None
        pending = self.order[summary].left_at_end(step, waiter)
        if not pending or self.is_awaited_elsewhere(
            copy, pending, waiter, {use.summary for use in uses}
        ):
            return None
        for user, use in sorted(uses, key=lambda use: use.summary is not summary):
            if not runs_once(user) and not self.order[user].waits_first(use, pending, waiter):
                return use
        return None

    def is_awaited_elsewhere(
        self, work: Use, pending: Pending, waiter: Value, users: Collection[Summary] = ()
    ) -> bool:
        """Whether a function that may run between two others has `waiter` wait for some work.

        A wait is there for its own function, if that is among the `users` of the work's result, or
        has just given the stream work itself.
        """
        return any(
            not self.order[summary].left(
                pending, waiter, range(wait.index, wait.index + 1), wait.condition
            )
            for summary, wait in self._spare_waits
            if summary is not work.summary and summary not in users and wait.stream is not ANY
            if not self._has_work(summary, work.step.stream, range(wait.index), wait)
        )

    def is_forked_elsewhere(self, work: Use) -> bool:
        """Whether another function has a stream wait for something, and gives it no work."""
        stream = work.step.stream
        return any(
            self.streams.may_be_same(wait.stream, stream)
            for summary, wait in self._spare_waits
            if summary is not work.summary and wait.stream not in (ANY, HOST, CURRENT)
            if not self._has_work(summary, stream, range(wait.index, len(summary.steps)), wait)
        )

    def _has_work(self, summary: Summary, stream: Value, span: range, wait: Step) -> bool:
        return any(
            step.index in span
            and step.condition.allows(wait.condition)
            and self.streams.may_be_same(step.stream, stream)
            for step in self.side_work.get(summary, ())
        )

    @cached_property
    def _spare_waits(self) -> list[Use]:
        """The waits of all functions but private ones, which their callers' summaries include."""
        return [
            use
            for use in self.all_steps(Action.WAIT)
            if not use.step.is_presumed and not runs_once(use.summary)
            if not (use.summary.has_caller and use.summary.name.startswith("_"))
        ]

    def forgotten_records(self) -> Iterator[Use]:
        """Yield the records of events that no code, in this file or another, can wait for."""
        for use in self.all_steps(Action.RECORD):
            if self._is_only_recorded(use):
                yield use

    def _is_only_recorded(self, record: Use) -> bool:
        """Whether every mention of an event's private name makes it or records it."""
        summary, event = record.summary, record.step.value.whole
        if event.is_lasting:
            name = str(event.key)
            return name.startswith("_") and name not in _used_names(self.source, self.source.root)
        is_own = summary.node.start_byte <= record.step.at <= summary.end
        if event.origin is not Origin.MADE or not is_own or summary.lets_out(event):
            return False
        used = _used_names(self.source, summary.node)
        return event.name.isidentifier() and used.isdisjoint((event.name, "nonlocal"))

    def is_private(self, stream: Value) -> bool:
        """Whether a function makes a stream and lets nobody else have it."""
        return stream.origin is Origin.MADE and stream not in self._escaping

    @cached_property
    def _escaping(self) -> set[Value]:
        return {
            step.value
            for summary in self.summaries
            for step in summary.of(Action.KEEP, Action.RETURN)
            if step.value.kind is Kind.STREAM
        }

    def hands_over(self, work: Use, pending: Pending) -> bool:
        """Whether a function's caller gets the stream, or an event, to wait for its work."""
        summary = work.summary
        return self.hands_over_stream(work) or any(
            event.is_callers or event.root is summary.owner or summary.lets_out(event)
            for event in pending.events
        )

    def hands_over_stream(self, work: Use) -> bool:
        summary, stream = work.summary, work.step.stream
        if stream.is_callers and not self.order[summary].is_forked(work.step):
            return True
        return any(step.action is Action.RETURN for step in summary.on(stream))
