"""What a rule is made of, and what it reports."""

from collections.abc import Callable, Iterable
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
class Hit:
    """Positions are offsets into the file's text."""

    at: int
    message: str
    fix: tuple[Replacement, ...] = ()
    only_in_library: bool = False  # The same code is right in a standalone program.
    unless_hit_in: range = range(0)  # Another hit there tells the same story better.


@dataclass(frozen=True)
class Example:
    language: str  # "cuda" or "python"
    wrong: str
    right: str


@dataclass(frozen=True)
class Rule:
    name: str
    summary: str
    explanation: str
    examples: tuple[Example, ...]
    cpp: "Callable[[CppSource], Iterable[Hit]] | None" = None
    python: "Callable[[PythonSource], Iterable[Hit]] | None" = None
    on_by_default: bool = True


def quoted(code: str) -> str:
    """Code for a message: in backticks, on one line, and short."""
    text = " ".join(code.replace("`", "").split())
    return f"`{text if len(text) <= 60 else text[:59] + '…'}`"
