from dataclasses import dataclass


@dataclass(frozen=True)
class Hazard:
    """A line that uses CUDA streams in a way that can race."""

    rule: str
    path: str
    line: int
    message: str
    fix: str | None = None  # the corrected line without its indentation, where that is certain
