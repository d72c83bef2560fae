"""Indexes a file's functions and classes, and finds those that bear on streams."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from app.analysis.streams.python.source import PythonSource, text_of
from app.analysis.streams.python.values import Origin, Value

MAX_SMALL_FUNCTION = 200  # characters, without spaces

_SECOND_STREAM = re.compile(
    r"with [^:]{0,120}[sS]tream(?!ing)|wait_stream|set_stream|Stream\((?<!lStream\()|StreamCreate"
    r"|\.cuda_stream(?<!\)\.cuda_stream)|stream\.ptr\b"
)
_RAW_WORK = re.compile(r"Async\b|_async(?:_v\d)?\(|copy_to_host")
_RAW_API = re.compile(r"[mM]em(?:cpy|set)|execute_async|copy_(?:to|from)_host")
_ASYNC_COPY = re.compile(r"blocking ?= ?(?!None)")
_DOWNLOAD = re.compile(r"cpu[^(]{0,80}blocking|blocking=False")
_HOST_BUFFER = re.compile(r"cpu|host|pin")
_WAITS = re.compile(r"ynchronize|\.wait(?:_stream|_event)?\(|\.query\(")
_CAPTURE = re.compile(r"BeginCapture|begin_capture|capture_begin|cuda\.graph\(")
_HOLDS_DEFINITIONS = re.compile(r"module|block|\w+_clause|(?:if|try|with)_statement|decorated\w+")


class Triggers:
    """Tells from its words alone whether a piece of a file can start a race."""

    def __init__(self, text: str) -> None:
        self._has_pinned = "pin_memory" in text or "pinned" in text
        self._has_raw_api = bool(_RAW_API.search(text))

    def queues(self, code: str) -> bool:
        """Whether code may use a second stream, or copy to or from a buffer of the host's."""
        if "tream" in code and _SECOND_STREAM.search(code):
            return True
        if self._has_raw_api and (_RAW_WORK.search(code) or _CAPTURE.search(code)):
            return True
        if self._has_pinned and "data_ptr" in code and "pin" in code:
            return True
        if not _ASYNC_COPY.search(code):
            return False
        is_into_host = ".copy_(" in code and (_HOST_BUFFER.search(code) or "numpy" in code)
        return bool(self._has_pinned or is_into_host or _DOWNLOAD.search(code))


@dataclass(eq=False)
class Class:
    name: str
    node: Node
    bases: list[str]
    instance: Value  # `self`, in a method that is run on its own
    methods: "dict[str, Function]" = field(default_factory=dict)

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

    def calls(self, name: str) -> bool:
        return f"{name}(" in self.code and bool(re.search(rf"(?<!def )\b{name}\(", self.code))


class Definitions:
    def __init__(self, source: PythonSource, triggers: Triggers) -> None:
        self._source = source
        self.triggers = triggers
        self.classes: dict[str, Class] = {}
        self.functions = functions = list(self._read(source.root))
        self.top_level = {function.name: function for function in functions if not function.owner}
        self.queueing = [function for function in functions if function.queues]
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
        queues, waits = self.triggers.queues(code), bool(_WAITS.search(code))
        return Function(node, name, code, decorators, owner, queues, waits)

    def callers(self, callee: Function) -> list[Function]:
        is_constructor = callee.name == "__init__" and callee.owner
        name = callee.owner.name if callee.owner and is_constructor else callee.name
        return [function for function in self.functions if function.calls(name)]

    def family(self, owner: Class) -> list[Class]:
        """List a class and its bases in this file, nearest first."""
        family = [owner]
        for member in family:
            bases = (self.classes.get(base) for base in member.bases)
            family += [base for base in bases if base and base not in family]
        return family

    def method(self, owner: Class, name: str) -> Function | None:
        return next(
            (base.methods[name] for base in self.family(owner) if name in base.methods), None
        )

    def is_module(self, owner: Class) -> bool:
        """Whether a class is a network, whose attributes are layers."""
        return any(
            name.startswith("forward") for base in self.family(owner) for name in base.methods
        )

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
        # A subclass sees the attributes that its base's methods set.
        inherited = (self.classes[base].instance for base in bases if base in self.classes)
        instance = next(inherited, None) or Value(origin=Origin.LASTING, name="self")
        self.classes[name] = Class(name, node, bases, instance)
        return self.classes[name]
