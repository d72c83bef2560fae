from dataclasses import dataclass

from app.model.diff import Diff
from app.model.hazard import Hazard


@dataclass(frozen=True)
class Change:
    """What a pull request's head changes, against its merge base."""

    merge_base: str
    diff: Diff
    whole: bool = True  # False: GitHub listed only some of the files
    hazards: tuple[Hazard, ...] = ()
    not_linted: tuple[str, ...] = ()
    added_tests: tuple[str, ...] = ()
