"""Whose fault a failure is, and what that rests on."""

from dataclasses import dataclass
from enum import StrEnum

from app.model.diagnosis import Diagnosis
from app.model.evidence import Execution, Slot


class Cause(StrEnum):
    NEW = "new"
    NEWLY_FLAKY = "newly_flaky"
    TIMED_OUT = "timed_out"
    UNKNOWN = "unknown"
    MACHINE = "machine"
    NEVER_STARTED = "never_started"
    AWAITING_APPROVAL = "awaiting_approval"
    WIDESPREAD = "widespread"
    CONSEQUENCE = "consequence"
    BROKEN_BASE = "broken_base"
    FLAKY = "flaky"
    UNSTABLE = "unstable"

    @property
    def blames_change(self) -> bool:
        return self in (Cause.NEW, Cause.NEWLY_FLAKY)

    @property
    def unexplained(self) -> bool:
        return self in (Cause.TIMED_OUT, Cause.UNKNOWN)


class BaseState(StrEnum):
    PASSES = "passes"
    FAILS = "fails"
    RUNNING = "running"
    ABSENT = "absent"


@dataclass(frozen=True)
class FlakeRecord:
    flakes: int
    runs: int

    @property
    def rate(self) -> float:
        return self.flakes / self.runs


@dataclass(frozen=True)
class Attribution:
    slot: Slot
    failure: Execution  # the execution that this is about; the slot may have passed since
    cause: Cause
    blocks: bool = True
    diagnosis: Diagnosis | None = None  # of the part of the failure that this ruling is about
    tests: tuple[str, ...] = ()
    excused_tests: int = 0  # further failed tests, which base's history explains
    base: BaseState = BaseState.ABSENT
    base_sha: str | None = None
    fixed_in: str | None = None
    record: FlakeRecord | None = None
    issue_url: str | None = None
    other_pulls: tuple[int, ...] = ()
    follows: tuple[str, ...] = ()
    queued_minutes: int | None = None
    no_runner_online: bool = False

    @property
    def passed_since(self) -> bool:
        return self.failure is not self.slot.latest and not self.slot.job.red


@dataclass(frozen=True)
class Entry:
    """One cause, and every job that failed of it."""

    attributions: tuple[Attribution, ...]

    @property
    def first(self) -> Attribution:
        return self.attributions[0]
