"""Holds what is known at one point of a function: its variables, stream and condition."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from app.analysis.streams.python.conditions import ALWAYS, NEVER, Condition, Test, shared_by
from app.analysis.streams.python.definitions import Definitions, Function
from app.analysis.streams.python.source import PythonSource
from app.analysis.streams.python.steps import Action, Step, Summary
from app.analysis.streams.python.values import (
    ANY,
    CURRENT,
    NEW,
    NONE,
    ON_HOST,
    TENSORS,
    Index,
    Kind,
    Option,
    Origin,
    Value,
    choices,
    one_of,
    parts,
    values_in,
)


@dataclass(eq=False)
class Frame:
    """One call of a function."""

    function: Function | None
    outer: "Frame | None" = None  # of the enclosing function
    receiver: Value | None = None
    globals: set[str] = field(default_factory=set)
    results: list[Option] = field(default_factory=list)
    not_returned: Condition = ALWAYS


class Closure(NamedTuple):
    function: Function
    frame: Frame | None


@dataclass
class FileState:
    """What the runs of a file's functions share."""

    source: PythonSource
    definitions: Definitions
    module: Value = field(default_factory=lambda: Value(origin=Origin.LASTING))
    constants: dict[str, Value] = field(default_factory=dict)
    called: set[Node] = field(default_factory=set)
    work: int = 0  # syntax nodes visited, and variables copied

    @cached_property
    def has_default_device(self) -> bool:
        """Whether a tensor that names no device may be on one."""
        code = self.source.code
        return "with torch.device(" in code or "set_default_device" in code


class State:
    def __init__(self, file: FileState, summary: Summary, frame: Frame) -> None:
        self.file = file
        self.summary = summary
        self.frames = [frame]
        self.bindings: dict[Hashable, Value] = {}  # by frame and name, or by attribute or item
        self.closures: list[Closure] = []
        self.flags: dict[Value, Test] = {}  # variables that hold the answer to a test
        self.slots: dict[Node, Value] = {}  # the results of `%` in loops
        self.stream = CURRENT
        self.block: Node | None = None
        self.capture: Node | None = None  # where the capture of a graph began
        self.tests: list[Node | None] = []  # of the `if` statements around this point
        self.written: dict[Value, Node] = {}  # each whole buffer's last writer
        self.in_flight: set[Value] = set()  # buffers that a download or a side stream has written
        self.branch = ALWAYS  # from the `if` statements around this point
        self.not_left = ALWAYS  # from the earlier branches that left the function or the loop
        self.depth = 0
        self.loops = 0
        self._bits: dict[Hashable, int] = {None: 1}

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def text(self, node: Node | None) -> str:
        return self.file.source.text[node.start_byte : node.end_byte] if node else ""

    def constant(self, text: str) -> Value:
        if text not in self.file.constants:
            self.file.constants[text] = Value(Kind.PLAIN, name=text, constant=text)
        return self.file.constants[text]

    def variable(self, name: str) -> Value:
        frame: Frame | None = self.frame
        while frame:
            if value := self.bindings.get((frame, name)):
                return value
            frame = frame.outer
        return self.load(self.file.module.member(name, name))

    def bind(self, name: str, value: Value, node: Node) -> None:
        value.name = value.name or name
        for _, option in choices(value) if value.options else ():
            option.name = option.name or name
        if name in self.frame.globals or (not self.frame.function and self._is_shared(name, value)):
            self.store(self.file.module.member(name, name), value, node)
        else:
            old, self.bindings[self.frame, name] = self.bindings.get((self.frame, name)), value
            if old and old.kind is Kind.PINNED and old not in values_in(*self.bindings.values()):
                self.emit(Action.DROP, old, node)

    def _is_shared(self, name: str, value: Value) -> bool:
        """Whether a variable of the module is more than a script's own stream."""
        functions = self.file.definitions.functions
        return value.kind is not Kind.STREAM or any(name in user.names for user in functions)

    def load(self, place: Value) -> Value:
        home = place.alias or place
        return self.bindings.get(place) or self.bindings.get(home, home)

    def store(self, place: Value, value: Value, node: Node) -> None:
        """Assign to an attribute, an item or a global."""
        value.name = value.name or place.name
        if value is NONE or not self._may_be_empty(place, node):
            self.emit(Action.DROP, self.load(place), node, place)
        place.stored += (value,)
        if isinstance(place.key, str) and value is not NONE:
            _note_alias(place, value)
        elif value.origin in NEW and (table := place.whole.home or place.whole).is_lasting:
            value.table = table
        if place.key == "data" and place.parent:
            self.emit(Action.DROP, place.parent, node, place)  # The tensor lets go of its memory.
        # A stream or an event keeps its attribute's identity, by which other methods know it.
        is_new = value.origin is Origin.MADE and value.name == place.name
        if is_new and value.kind in (Kind.STREAM, Kind.EVENT):
            self.bindings.pop(place, None)
        else:
            self.bindings[place] = value
        self.emit(Action.KEEP, value, node, place)

    def _may_be_empty(self, place: Value, assignment: Node) -> bool:
        """Whether an assignment may add an entry, or make a buffer on its first use."""
        if isinstance(place.key, Index):
            target, _, value = self.text(assignment).partition(" = ")
            return not place.key.is_constant and not value.startswith(target)
        return any(place.key in self.text(test) for test in self.tests)

    def emit(
        self, action: Action, value: Value, node: Node, other: Value | None = None, **flags: bool
    ) -> None:
        """Add a step for each thing that the value can refer to."""
        for condition, part in parts(value):
            self.add(action, part, self.stream, node, other, condition, **flags)

    def add(
        self,
        action: Action,
        value: Value,
        stream: Value,
        node: Node,
        other: Value | None = None,
        condition: Condition = ALWAYS,
        **flags: bool,
    ) -> None:
        condition &= self.branch & self.not_left
        if condition.is_possible:
            steps, block = self.summary.steps, self.block or node
            if action is Action.WRITE:
                self.written[value.whole] = node
                if stream not in (CURRENT, ANY) or (
                    flags.get("is_async") and value.kind in ON_HOST
                ):
                    self.in_flight.add(value.whole)
            steps.append(
                Step(action, value, stream, condition, node, block, len(steps), other, **flags)
            )

    def may_wait(self, node: Node) -> None:
        """Note that unknown code may order anything here."""
        self.add(Action.WAIT, ANY, ANY, node, is_presumed=True)

    def test_of(self, key: Hashable) -> Test:
        bit = self._bits.setdefault(key, 1 << len(self._bits))
        return Test(Condition(true=bit), Condition(false=bit))

    def truth_of(self, value: Value) -> Test:
        """Return the test of whether a value is true."""
        if value.constant in ("None", "False", "True"):
            return Test(ALWAYS, NEVER) if value.constant == "True" else Test(NEVER, ALWAYS)
        yes, no = self.flags.get(value) or self.test_of(value)
        true, false = list[Condition](), list[Condition]()
        for condition, option in choices(value) if value.options else ():
            (false if option.constant in ("None", "False") else true).append(condition)
        no &= true[0].skipped if len(true) == 1 else ALWAYS
        return Test(yes & shared_by(true), no & shared_by(false))

    def presence_of(self, value: Value) -> Test:
        """Return the test of whether a value is not None."""
        options = [option for _, option in choices(value)]
        # A tensor, or an item, that a caller passes for an optional parameter is there.
        is_passed = len(self.frames) > 1 and all(
            option.whole is not option or option.origin in NEW for option in options
        )
        if is_passed or value.constant in ("True", "False"):
            return Test(ALWAYS, NEVER)
        return self.truth_of(value)

    def choose(self, test: Test, first: Callable[[], bool], second: Callable[[], bool]) -> bool:
        """Run two branches, which say whether they end normally, and merge what they assign."""
        outer, before, stream = self.branch, self.bindings, self.stream
        ends: list[tuple[Condition, dict[Hashable, Value], Value]] = []
        self.file.work += len(before) // 4
        one, two = self.test_of(object()), self.test_of(object())
        for known, run in (
            (test.yes & one.yes & two.no, first),
            (test.no & two.yes & one.no, second),
        ):
            self.branch, self.bindings, self.stream = outer & known, dict(before), stream
            if self.branch.is_possible and run():
                ends.append((known, self.bindings, self.stream))
        self.branch = outer
        if len(ends) == 1:
            self.branch &= ends[0][0]  # The rest of the block runs only after that branch.
        if ends:
            _, self.bindings, self.stream = ends[0]
        if len(ends) == 2:
            self._merge(ends[0][0], *ends[1])
        return bool(ends)

    def _merge(
        self, first: Condition, second: Condition, others: dict[Hashable, Value], stream: Value
    ) -> None:
        self.stream = stream if stream is self.stream else ANY
        for key in {key for key, _ in self.bindings.items() ^ others.items()}:
            unset = key if isinstance(key, Value) else None
            values = ((first, self.bindings.get(key, unset)), (second, others.get(key, unset)))
            merged = one_of([Option(condition, value) for condition, value in values if value])
            merged.name = merged.name or (unset.name if unset else key[1])  # type: ignore[index]
            self.bindings[key] = merged


def _note_alias(place: Value, value: Value) -> None:
    """Let later functions see that an attribute holds an object, or a view of another's tensor."""
    tensor, place.alias = value.whole, None
    if value.instance_of and place.is_lasting and place.stored.count(NONE) == len(place.stored) - 1:
        place.alias, value.origin = value, Origin.LASTING
    elif value.kind is Kind.CONTAINER:
        value.home = value.home or place
    elif tensor.origin is Origin.MADE and tensor.kind in TENSORS:
        if tensor.home and tensor.home is not place:
            is_whole = value is tensor
            place.alias = tensor.home if is_whole else tensor.home.member(value.key, place.name)
        elif value is tensor and (place.is_lasting or place.root.instance_of):
            tensor.home = place
