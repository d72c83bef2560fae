"""What stands between a pull request and its base branch."""

from dataclasses import dataclass
from enum import StrEnum


class Review(StrEnum):
    SATISFIED = "satisfied"
    REQUIRED = "review_required"
    CHANGES_REQUESTED = "changes_requested"


@dataclass(frozen=True)
class Gate:
    """GitHub's own conditions, read just before a merge. The App may be able to bypass them."""

    review: Review
    conflicts: bool | None  # None: GitHub has not worked it out yet
    methods: tuple[str, ...]  # that the repository allows, the preferred one first
    required_checks: tuple[str, ...] = ()
    unknown_rules: tuple[str, ...] = ()


@dataclass(frozen=True)
class Waived:
    name: str
    url: str
    cause: str


@dataclass(frozen=True)
class Land:
    waived: tuple[Waived, ...]
    cleared: tuple[Waived, ...]


@dataclass(frozen=True)
class Wait:
    on: tuple[str, ...]


@dataclass(frozen=True)
class Refuse:
    why: str  # a macro of the merge reply's template
    names: tuple[str, ...] = ()
