"""Indexes a file's functions and classes, and finds those that bear on streams."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from app.analysis.streams.python.source import PythonSource, text_of
from app.analysis.streams.python.triggers import Triggers, has_wait
from app.analysis.streams.python.values import Origin, Value

MAX_SMALL_FUNCTION = 200  # characters, without spaces


_CALLED = re.compile(r"(?<!def )\b(\w++)\(")
_HOLDS_DEFINITIONS = re.compile(r"module|block|\w+_clause|(?:if|try|with)_statement|decorated\w+")


@dataclass(eq=False)
class Class:
    name: str
    node: Node
    instance: Value  # `self`, in a method that is run on its own
    methods: "dict[str, Function]" = field(default_factory=dict)  # with the inherited ones

    @cached_property
    def is_network(self) -> bool:
        """Whether it is a module of a neural network, whose attributes are layers."""
        return any(name.startswith("forward") for name in self.methods)

    @cached_property
    def fields(self) -> list[str]:
        """The names that the class's body annotates, as a dataclass does."""
        body = self.node.child_by_field_name("body")
        statements = (node for node in body.named_children) if body else ()
        lines = (text_of(node) for node in statements if node.type == "expression_statement")
        return [found[1] for line in lines if (found := re.match(r"(\w+) ?:", line))]


@dataclass(eq=False)
class Function:
    node: Node
    name: str
    code: str
    decorators: str
    owner: Class | None
    queues: bool = False  # it, or a function that it calls, can start a race
    waits: bool = False

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.code))

    @cached_property
    def is_small(self) -> bool:
        return len(self.code) - self.code.count(" ") < MAX_SMALL_FUNCTION

    @property
    def prepares(self) -> bool:
        """Whether it makes pinned buffers, or binds addresses for a later launch."""
        return "pin_memory" in self.code or "set_tensor_address" in self.code


class Definitions:
    def __init__(self, source: PythonSource, triggers: Triggers) -> None:
        self._source = source
        self._triggers = triggers
        self.classes: dict[str, Class] = {}
        self.functions = functions = list(self._read(source.root))
        self.top_level = {function.name: function for function in functions if not function.owner}
        self.queueing = [function for function in functions if function.queues]
        self._queueing_names = {function.name for function in self.queueing}
        self._callers: dict[str, list[Function]] = {}
        self.waiting = [function for function in functions if function.waits]
        self.waiting_names = {function.name for function in self.waiting}
        self.waiting_names -= {"forward", "backward", "__init__"}
        for function in self._with_callers(self.queueing):
            function.queues = True
        for function in self._with_callers(self.waiting):
            function.waits = True
        # Context managers of the file's own, which may change the stream or wait.
        self.switching = {
            function.name
            for function in functions
            if (function.queues or function.waits) and "contextmanager" in function.decorators
        }

    def function(self, node: Node, owner: Class | None) -> Function:
        code, outer = self._source.code[slice(*node.byte_range)], node.parent
        start = outer.start_byte if outer and outer.type == "decorated_definition" else None
        decorators = "" if start is None else self._source.code[start : node.start_byte]
        name = text_of(node.child_by_field_name("name"))
        queues, waits = self._triggers.queues(code), has_wait(code)
        return Function(node, name, code, decorators, owner, queues, waits)

    def queues(self, code: str) -> bool:
        """Whether code can start a race, or calls a function that can."""
        return self._triggers.queues(code) or not self._queueing_names.isdisjoint(
            _CALLED.findall(code)
        )

    def callers(self, callee: Function) -> list[Function]:
        name = callee.owner.name if callee.owner and callee.name == "__init__" else callee.name
        if name not in self._callers:
            found = map(self._function_at, _calls_of(name, self._source.code))
            self._callers[name] = list(dict.fromkeys(filter(None, found)))
        return self._callers[name]

    def _function_at(self, offset: int) -> Function | None:
        index = bisect_right(self.functions, offset, key=lambda function: function.node.start_byte)
        before = self.functions[index - 1] if index else None
        return before if before and offset < before.node.end_byte else None

    def _with_callers(self, functions: list[Function]) -> list[Function]:
        found, seen = list(functions), {"__init__"}
        for function in found:
            if function.name not in seen:
                seen.add(function.name)
                found += self.callers(function)
        return found

    def _read(self, root: Node) -> Iterator[Function]:
        pending: list[tuple[Node, Class | None]] = [(root, None)]
        while pending:
            node, owner = pending.pop()
            if node.type == "function_definition":
                yield (function := self.function(node, owner))
                if owner and ".setter" not in function.decorators:
                    owner.methods[function.name] = function
            elif node.type == "class_definition":
                pending += [
                    (body, self._class(node)) for body in node.children_by_field_name("body")
                ]
            elif _HOLDS_DEFINITIONS.fullmatch(node.type):
                pending += [(child, owner) for child in reversed(node.named_children)]

    def _class(self, node: Node) -> Class:
        name = text_of(node.child_by_field_name("name"))
        bases = re.findall(r"[\w.]+", text_of(node.child_by_field_name("superclasses")))
        known = [self.classes[base] for base in bases if base in self.classes]
        # A subclass sees the attributes that its base's methods set.
        instance = known[0].instance if known else Value(origin=Origin.LASTING, name="self")
        methods = {name: method for base in known[::-1] for name, method in base.methods.items()}
        self.classes[name] = Class(name, node, instance, methods)
        return self.classes[name]


def _calls_of(name: str, code: str) -> Iterator[int]:
    at = 0
    while (at := code.find(f"{name}(", at + 1)) > 0:
        if not f"_{code[at - 1]}".isidentifier() and not code.endswith("def ", 0, at):
            yield at
