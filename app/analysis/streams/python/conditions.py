"""The conditions under which a piece of code runs."""

from functools import reduce
from operator import and_
from typing import NamedTuple


class Condition(NamedTuple):
    """The tests that must be true and those that must be false, with one bit for each test."""

    true: int = 0
    false: int = 0

    def __and__(self, other: "Condition") -> "Condition":
        if other is ALWAYS or self is ALWAYS:
            return self if other is ALWAYS else other
        return Condition(self.true | other.true, self.false | other.false)

    def allows(self, other: "Condition") -> bool:
        """Whether both can hold in one run."""
        return not (self.true & other.false or self.false & other.true)

    @property
    def is_possible(self) -> bool:
        return not self.true & self.false

    @property
    def skipped(self) -> "Condition":
        """The condition that the innermost branch of this one is not taken."""
        return Condition(false=1 << self.true.bit_length() >> 1)


def shared_by(conditions: list[Condition]) -> Condition:
    """Return what holds whichever of some conditions does."""
    if not conditions:
        return ALWAYS
    return Condition(*(reduce(and_, bits) for bits in zip(*conditions, strict=True)))


class Test(NamedTuple):
    """What is known when an expression is true, and when it is false."""

    yes: Condition
    no: Condition

    @property
    def negated(self) -> "Test":
        return Test(self.no, self.yes)


ALWAYS = Condition()
NEVER = Condition(1, 1)
