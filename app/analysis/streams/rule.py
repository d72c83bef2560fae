"""Defines a lint rule, and the hits that it reports."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.analysis.streams.cpp.source import CppSource
    from app.analysis.streams.python.source import PythonSource


@dataclass(frozen=True)
class Replacement:
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class OtherEnd:
    """The other place in a race, and what happens there."""

    at: int
    message: str


@dataclass(frozen=True)
class Hit:
    """A place where a rule found a problem. Positions are offsets into the file's text."""

    at: int
    message: str
    fix: tuple[Replacement, ...] = ()
    only_in_library: bool = False  # The same code is right in a standalone program.
    unless_hit_in: range = range(0)  # Dropped if a more specific hit is in this range.
    other_end: OtherEnd | None = None
    cause: Hashable = None  # Of a rule's hits with one cause, and so one fix, the first is kept.


@dataclass(frozen=True)
class Example:
    language: str  # "cuda" or "python"
    wrong: str
    right: str


@dataclass(frozen=True)
class Rule:
    """A lint rule: its documentation, and its check for each language."""

    name: str
    summary: str
    explanation: str
    examples: tuple[Example, ...]
    cpp: "Callable[[CppSource], Iterable[Hit]] | None" = None
    python: "Callable[[PythonSource], Iterable[Hit]] | None" = None
    on_by_default: bool = True


def quoted(code: str) -> str:
    """Format code for a message: in backticks, on one line, and short."""
    text = " ".join(code.replace("`", "").split())
    return f"`{text if len(text) <= 60 else text[:59] + '…'}`"
