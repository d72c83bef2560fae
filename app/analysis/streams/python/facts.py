"""Works out what values are, from the assignments of the whole file."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from app.analysis.streams.python.values import (
    ANY,
    CURRENT,
    HOST,
    MAY_BE_ON_DEVICE,
    NONE,
    ON_HOST,
    TENSORS,
    Index,
    Kind,
    Origin,
    Value,
)

MAX_SOURCES = 200
MAX_LINKS = 8

_CALLERS_NAME = re.compile(r"(?i)(?<![a-z])(?:cur|main|default|comp(?:ute)?_|orig|prev|caller)")
_DEVICE_NAME = re.compile(r"(?i)gpu|cuda|device")
_HOST_NAME = re.compile(r"(?i)(?:^|[._])(?:cpu|host|pinned|np)(?:$|_\w*$)|^h_")
_UNSETTLED = frozenset({Kind.UNKNOWN, Kind.TENSOR, Kind.HOST})
_BY_PRECEDENCE = (Kind.STREAM, Kind.EVENT, Kind.KERNEL, Kind.PINNED, Kind.HOST, Kind.CONTAINER)


class Facts:
    """Remembers its answers, so it knows nothing of assignments that are made after them."""

    def __init__(self) -> None:
        self._sources: dict[Value, frozenset[Value]] = {}
        self._kinds: dict[Value, Kind] = {}

    def sources(self, value: Value, links: int = MAX_LINKS) -> frozenset[Value]:
        """Return the value, and all that any function may have put in its place."""
        if value not in self._sources:
            self._sources[value] = frozenset({value})
            if links and (value.stored or value.options or value.parent):
                found, pending = {value, NONE}, [value]
                for holder in islice(pending, MAX_SOURCES):
                    for source in islice(self._assigned(holder, links), MAX_SOURCES):
                        if source not in found:
                            found.add(source)
                            pending.append(source)
                self._sources[value] = frozenset(pending)
        return self._sources[value]

    def _assigned(self, value: Value, links: int) -> Iterator[Value]:
        yield from value.stored
        yield from (source for _, source in value.options)
        for holder in self.sources(value.parent, links - 1) if value.parent else ():
            if isinstance(value.key, Index):
                yield from _items(holder, value.key)
            elif value.key in holder.members:
                yield holder.members[value.key]

    def may_share(self, first: Value, second: Value) -> bool:
        return bool(self.sources(first) & self.sources(second) - {CURRENT})

    def is_made(self, value: Value) -> bool:
        """Whether the file itself makes what a value may be."""
        return any(source.origin is Origin.MADE for source in self.sources(value))

    def is_side(self, stream: Value) -> bool:
        """Whether a stream is not the caller's, and not implicitly in order with it."""
        may_be_current = not self.sources(stream).isdisjoint((CURRENT, HOST, ANY))
        return self.is_made(stream) or not (may_be_current or _CALLERS_NAME.search(stream.name))

    def is_on_host(self, value: Value | None) -> bool:
        return value is not None and self.kind(value) in ON_HOST

    def may_be_on_device(self, value: Value) -> bool:
        """Whether a value is known to be a tensor, and is not known to be on the host."""
        return self.kind(value) in MAY_BE_ON_DEVICE

    def kind(self, value: Value, links: int = 4 * MAX_LINKS) -> Kind:
        if value.kind not in _UNSETTLED or not links:
            return value.kind
        if value not in self._kinds:
            self._kinds[value] = value.kind
            self._kinds[value] = self._infer(value, links - 1)
        return self._kinds[value]

    def _infer(self, value: Value, links: int) -> Kind:
        kinds = {self.kind(source, links) for source in self.sources(value)}
        if value.whole is not value and (whole := self.kind(value.whole, links)) in TENSORS:
            kinds = {whole, *kinds & {Kind.PINNED, Kind.DEVICE}}
        operands = {self.kind(operand, links) for operand in value.like}
        if Kind.DEVICE in operands:
            kinds.add(Kind.DEVICE)
        elif not operands.isdisjoint(TENSORS):
            kinds.add(Kind.TENSOR if operands.isdisjoint(ON_HOST) else Kind.HOST)
        if Kind.DEVICE in kinds:
            return Kind.DEVICE if kinds.isdisjoint(ON_HOST) else Kind.TENSOR
        known = next((kind for kind in _BY_PRECEDENCE if kind in kinds), None)
        unknown = Kind.TENSOR if Kind.TENSOR in kinds else Kind.UNKNOWN
        return known or _kind_by_name(value.name) or unknown


def _items(holder: Value, index: Index) -> Iterator[Value]:
    """Yield what a container may hold at an index."""
    if holder.kind is Kind.TUPLE and index.position is not None:
        yield from holder.elements[index.position :][:1]
    elif index.is_constant and (item := holder.members.get(index)) and item.stored:
        yield item
    else:
        yield from holder.elements
        for key, item in holder.members.items():
            if isinstance(key, Index) and not (index.is_constant and key.is_constant):
                yield from item.stored


@lru_cache(maxsize=4096)
def _kind_by_name(name: str) -> Kind | None:
    """Place a buffer from another file on the host, if its name says so."""
    if (
        not _HOST_NAME.search(name)
        or name.endswith(("map", "dict", "states"))
        or _DEVICE_NAME.search(name.rpartition(".")[2])
    ):
        return None
    return Kind.PINNED if "pinned" in name.rpartition(".")[2] else Kind.HOST


def kind_of(value: Value) -> Kind:
    """Return a value's kind, from the assignments so far."""
    return Facts().kind(value)
