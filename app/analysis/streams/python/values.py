"""What a Python expression stands for: a tensor, a stream, an event, or something unknown.

A view is the same value as its base. What is not known still has an identity, so that two uses of
`self.buffer` are uses of one thing.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import IntEnum, auto
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from app.analysis.streams.python.conditions import ALWAYS, Condition

if TYPE_CHECKING:
    from app.analysis.streams.python.definitions import Class
    from app.analysis.streams.python.state import Closure

MAX_PARTS = 32


class Kind(IntEnum):
    UNKNOWN = auto()
    TENSOR = auto()  # on the host or on a device
    DEVICE = auto()
    HOST = auto()
    PINNED = auto()
    STREAM = auto()
    EVENT = auto()
    HANDLE = auto()  # the address of a tensor, or the raw handle of a stream
    KERNEL = auto()
    CONTEXT = auto()  # `torch.cuda.stream(s)`
    CONTAINER = auto()
    TUPLE = auto()  # a container whose elements keep their positions
    ZIP = auto()  # its elements are the containers that a loop takes one item from
    PLAIN = auto()  # a number, a text, a shape, a function
    NONE = auto()


ON_HOST = frozenset({Kind.HOST, Kind.PINNED})
MAY_BE_ON_DEVICE = frozenset({Kind.TENSOR, Kind.DEVICE})
TENSORS = ON_HOST | MAY_BE_ON_DEVICE
CONTAINERS = frozenset({Kind.CONTAINER, Kind.TUPLE, Kind.ZIP})
NO_DATA = frozenset({Kind.PLAIN, Kind.NONE})


class Origin(IntEnum):
    OTHER = auto()  # an attribute, an item or a constant
    ARGUMENT = auto()
    LASTING = auto()  # `self` or the module, which every call sees
    MADE = auto()  # by a constructor or a factory, such as `torch.empty`
    MOVED = auto()  # a copy on the host or on a device
    COMPUTED = auto()
    CONVERTED = auto()  # computed, unless there was nothing to change
    RETURNED = auto()  # by a function that is not followed


NEW = frozenset({Origin.MADE, Origin.MOVED, Origin.COMPUTED})


class Turn(NamedTuple):
    """A turn of a loop. Two loops over one container get the same item in the same turn."""

    number: int


class Index(NamedTuple):
    """A subscript: a constant's text, a loop's turn, or the values that it was computed from."""

    at: Hashable

    @property
    def is_constant(self) -> bool:
        return isinstance(self.at, str)

    @property
    def position(self) -> int | None:
        return int(self.at) if isinstance(self.at, str) and self.at.isdigit() else None


class Option(NamedTuple):
    condition: Condition
    value: "Value"


@dataclass(eq=False, repr=False, slots=True)
class Value:
    kind: Kind = Kind.UNKNOWN
    origin: Origin = Origin.OTHER
    name: str = ""
    parent: "Value | None" = None  # what this is an attribute or an item of
    key: str | Index = ""
    members: "dict[str | Index, Value]" = field(default_factory=dict)
    stored: "tuple[Value, ...]" = ()  # all that any function assigns to it
    options: tuple[Option, ...] = ()  # it is one of these, or a handle of it
    elements: "tuple[Value, ...]" = ()
    like: "tuple[Value, ...]" = ()  # it is on the same device as these
    home: "Value | None" = None  # the first attribute that a new tensor or list was assigned to
    table: "Value | None" = None  # the lasting container that a new tensor was put in
    alias: "Value | None" = None  # what every function finds in this attribute
    constant: str | None = None
    closure: "Closure | None" = None
    instance_of: "Class | None" = None

    def member(self, key: str | Index, name: str = "") -> "Value":
        if found := self.members.get(key):
            return found
        if self in _SHARED:
            return Value(Kind.PLAIN)
        name = name or (f"{self.name}.{key}" if isinstance(key, str) else self.name)
        self.members[key] = found = Value(name=name, parent=self, key=key)
        return found

    def learn(self, kind: Kind) -> None:
        """Note what a use shows this to be."""
        for _, value in choices(self):
            if value.kind is Kind.UNKNOWN or (value.kind is Kind.TENSOR and kind in TENSORS):
                value.kind = kind

    @property
    def whole(self) -> "Value":
        """The tensor or container that this is a part of, or else itself."""
        value = self
        while value.parent and isinstance(value.key, Index):
            value = value.parent
        return value

    @property
    def indexes(self) -> list[Index]:
        """The subscripts that lead from the whole to this part."""
        found, value = [], self
        while value.parent and isinstance(value.key, Index):
            found.append(value.key)
            value = value.parent
        return found[::-1]

    @property
    def root(self) -> "Value":
        value = self
        while value.parent:
            value = value.parent
        return value

    @property
    def is_lasting(self) -> bool:
        return self.root.origin is Origin.LASTING

    @property
    def is_callers(self) -> bool:
        return self.root.origin is Origin.ARGUMENT

    @property
    def is_handle(self) -> bool:
        return all(held.kind is Kind.HANDLE for held in self.stored or (self,))

    def is_within(self, other: "Value") -> bool:
        value = self
        while value is not other and value.parent and isinstance(value.key, Index):
            value = value.parent
        return value is other

    def overlaps(self, other: "Value") -> bool:
        return self.is_within(other) or other.is_within(self)


CURRENT = Value(Kind.STREAM, name="the current stream")
HOST = Value(Kind.STREAM, name="the host")
ANY = Value(Kind.STREAM, name="any stream")
NONE = Value(Kind.NONE, name="None", constant="None")
_SHARED = frozenset({CURRENT, HOST, ANY, NONE})  # All files use these, so they get no members.
_EMPTY = NO_DATA | CONTAINERS


def container(elements: list[Value], kind: Kind = Kind.CONTAINER) -> Value:
    return Value(kind, elements=tuple(elements))


def one_of(options: list[Option]) -> Value:
    """Return the value that is each of these under its condition."""
    if len({option.value for option in options}) <= 1:
        return options[0].value if options else NONE
    flat = [
        Option(outer & inner, value)
        for outer, choice in options
        for inner, value in choices(choice)
        if outer.allows(inner)
    ]
    return Value(options=tuple(flat[:MAX_PARTS]))


def handle_of(value: Value, kind: Kind = Kind.HANDLE) -> Value:
    return Value(kind, options=choices(value))


def choices(value: Value) -> tuple[Option, ...]:
    is_choice = value.options and value.kind is Kind.UNKNOWN
    return value.options if is_choice else (Option(ALWAYS, value),)


def parts(value: Value) -> list[Option]:
    """List what a value can refer to, through choices, handles and containers."""
    if not value.options and not value.elements:
        return [] if value.kind in _EMPTY else [Option(ALWAYS, value)]
    found, pending = [], [Option(ALWAYS, value)]
    for condition, part in islice(pending, 4 * MAX_PARTS):
        if part.options:
            pending += [Option(condition & inner, option) for inner, option in part.options]
            continue
        pending += [Option(condition, element) for element in part.elements[:MAX_PARTS]]
        if part.kind not in _EMPTY:
            found.append(Option(condition, part))
    return found


def values_in(*values: Value) -> list[Value]:
    """List the parts of some values once each, without their conditions."""
    return list(dict.fromkeys(part for value in values for _, part in parts(value)))
