"""A call, with its receiver and arguments evaluated."""

from dataclasses import dataclass, field

from tree_sitter import Node

from app.analysis.streams.python.source import text_of
from app.analysis.streams.python.values import NONE, Value

_SETTINGS = frozenset(
    {"dtype", "device", "dim", "group", "op", "src", "dst", "async_op", "generator"}
)


@dataclass(slots=True)
class Call:
    node: Node
    callee: str  # `a.b.name`
    name: str
    receiver: Value | None
    arguments: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    nodes: dict[int | str, Node | None] = field(default_factory=dict)  # by position or keyword
    is_spread: bool = False  # it has `*` or `**` arguments

    def text(self, key: int | str) -> str:
        return text_of(self.nodes.get(key))

    @property
    def given(self) -> list[Value]:
        return [*self.arguments, *self.keywords.values()]

    @property
    def first(self) -> Value:
        return self.arguments[0] if self.arguments else next(iter(self.keywords.values()), NONE)

    @property
    def second(self) -> Value:
        return next(iter(self.given[1:]), NONE)

    @property
    def operands(self) -> list[Value]:
        """The arguments that may hold data."""
        named = [value for name, value in self.keywords.items() if name not in _SETTINGS]
        return [*self.arguments, *named]
