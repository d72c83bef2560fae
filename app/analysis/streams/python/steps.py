"""A function's summary: the steps that it takes, each on a stream and under a condition."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property
from typing import TypeVar

from tree_sitter import Node

from app.analysis.streams.python.conditions import Condition
from app.analysis.streams.python.values import Value

Key = TypeVar("Key")

_LITERAL_FLAG = re.compile(rb"(?:non_blocking\s*=|,)\s*True|\bblocking\s*=\s*False")


class Action(IntEnum):
    ALLOCATE = auto()
    READ = auto()  # for a copy, `other` is its target
    WRITE = auto()  # for a copy, `other` is its source
    FETCH = auto()  # needs the data on the host, as `item()` and `if` do
    CALL = auto()  # calls a function that is not followed, which may queue work
    WAIT = auto()  # the step's stream waits for the value, a stream or an event
    RECORD = auto()  # records the event on the step's stream
    RECORD_STREAM = auto()  # `other` is the stream that is named
    KEEP = auto()  # `other` holds on to the value
    RETURN = auto()
    DROP = auto()  # lets go of the value, which `other` held
    FREE = auto()  # frees the memory, whoever else holds it
    BREAK_CAPTURE = auto()  # a blocking call while `block` captures a graph


ACCESSES = (Action.READ, Action.WRITE, Action.FETCH)


@dataclass(eq=False, repr=False, slots=True)
class Step:
    action: Action
    value: Value
    stream: Value
    condition: Condition
    node: Node
    block: Node  # the `with` statement that chose the stream, or else the step's own node
    index: int
    other: Value | None = None
    is_async: bool = False  # a copy that does not block the host
    is_raw: bool = False  # queued through a raw handle, so PyTorch knows nothing of it
    is_presumed: bool = False  # what a function that is not followed may do

    @property
    def at(self) -> int:
        return self.node.start_byte

    @property
    def is_always_async(self) -> bool:
        """Whether a copy is asynchronous as written, and not by its caller's choice."""
        return self.is_async and (self.is_raw or bool(_LITERAL_FLAG.search(self.node.text or b"")))


@dataclass(eq=False, repr=False)
class Summary:
    """The steps of a function, with those of the file's functions that it calls."""

    node: Node
    name: str  # The module has none.
    owner: Value | None  # `self`
    steps: list[Step] = field(default_factory=list)
    has_caller: bool = False  # another summary includes this one

    @property
    def end(self) -> int:
        return self.node.end_byte - 1

    def of(self, *actions: Action) -> list[Step]:
        if len(actions) == 1:
            return self._by_action.get(actions[0], [])
        return [step for step in self.steps if step.action in actions]

    def on(self, value: Value) -> list[Step]:
        """List the steps that concern a value, a part of it, or the whole that it is part of."""
        return [step for step in self._by_whole.get(value.whole, ()) if step.value.overlaps(value)]

    def first_on(self, whole: Value) -> Step:
        return self._by_whole[whole][0]

    def after(self, first: Step) -> list[Step]:
        """List the later steps that concern a step's value and can run together with it."""
        return [
            step
            for step in self.on(first.value)
            if step.index > first.index and step.condition.allows(first.condition)
        ]

    def beside(self, step: Step) -> list[Step]:
        """List the steps that the same piece of code takes."""
        return self._by_node[step.node]

    def lets_out(self, value: Value) -> bool:
        """Whether anything can hold a value once the function has returned."""
        return any(held.overlaps(value) for held in self._let_out.get(value.whole, ()))

    @cached_property
    def _let_out(self) -> dict[Value, set[Value]]:
        found: dict[Value, set[Value]] = {}
        for step in self.of(Action.KEEP, Action.RETURN):
            found.setdefault(step.value.whole, set()).add(step.value)
        return found

    @cached_property
    def _by_action(self) -> dict[Action, list[Step]]:
        return _grouped(self.steps, lambda step: step.action)

    @cached_property
    def _by_node(self) -> dict[Node, list[Step]]:
        return _grouped(self.steps, lambda step: step.node)

    @cached_property
    def copying_blocks(self) -> set[Node]:
        return {step.block for step in self.of(Action.WRITE) if step.other}

    @cached_property
    def _by_whole(self) -> dict[Value, list[Step]]:
        return _grouped(self.steps, lambda step: step.value.whole)


def _grouped(steps: list[Step], key: Callable[[Step], Key]) -> dict[Key, list[Step]]:
    groups: dict[Key, list[Step]] = {}
    for step in steps:
        groups.setdefault(key(step), []).append(step)
    return groups
