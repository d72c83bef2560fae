"""Workflow runs, their jobs and runners, and the results of other CI systems."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import lru_cache

BRANCH_EVENTS = ("push", "schedule")
# A run of one of these belongs to a branch too, but its workflow may check out any code.
INDIRECT_EVENTS = ("workflow_dispatch", "workflow_run", "repository_dispatch")
PULL_EVENTS = ("pull_request", "pull_request_target")
# "2/4", "2 of 4", "shard 2", and PyTorch's "(default, 2, 4, runner)".
_SHARD = re.compile(
    r"(?<![\w.])\d+\s*(?:/|of)\s*\d+(?![\w.])"
    r"|\b(?:shard|split|chunk|group|part)[ _:#=-]*\d+(?:\s*(?:/|of)\s*\d+)?(?![\w.])"
    r"|(?<=[(,])\s*(?P<index>\d+),\s*(?P<total>\d+)(?=[,)])",
    re.IGNORECASE,
)


class Status(StrEnum):
    """The state of a run or a job. The members are in the order in which they are reached."""

    WAITING = "waiting"  # for a person's approval
    PENDING = "pending"  # for a concurrency group
    QUEUED = "queued"  # for a runner
    RUNNING = "running"
    DONE = "done"

    @property
    def rank(self) -> int:
        return list(Status).index(self)

    @property
    def has_started(self) -> bool:
        return self in (Status.RUNNING, Status.DONE)


class Conclusion(StrEnum):
    PASSED = "passed"
    SKIPPED = "skipped"
    FAILED = "failed"
    CANCELLED = "cancelled"
    TIMED_OUT = "timed_out"
    NEEDS_APPROVAL = "needs_approval"

    @property
    def red(self) -> bool:
        return self not in (Conclusion.PASSED, Conclusion.SKIPPED)


@dataclass(frozen=True)
class Run:
    """One attempt of a workflow run."""

    id: int
    attempt: int
    repo_id: int
    workflow: str  # for display: with `run-name`, this is the run's title
    path: str  # of the workflow file, which is what identifies a workflow
    title: str
    event: str
    head_sha: str
    head_branch: str
    from_fork: bool
    status: Status
    conclusion: Conclusion | None
    url: str
    created_at: datetime
    updated_at: datetime

    @property
    def of_branch(self) -> bool:
        """Whether it ran its branch's own code. A fork's branch can have the same name."""
        return self.event in BRANCH_EVENTS and not self.from_fork


@dataclass(frozen=True)
class Job:
    """One attempt of one job of a workflow run."""

    id: int
    run_id: int
    attempt: int
    repo_id: int
    head_sha: str
    workflow: str
    name: str
    status: Status
    conclusion: Conclusion | None
    labels: tuple[str, ...]
    runner: str | None
    url: str
    created_at: datetime
    started_at: datetime | None = None
    completed_at: datetime | None = None
    failed_steps: tuple[str, ...] = ()
    step_number: int | None = None  # of the first step that failed
    step_started_at: datetime | None = None
    step_completed_at: datetime | None = None
    deploys: bool = False
    skipped_steps: tuple[str, ...] = ()  # after the first that failed

    @property
    def red(self) -> bool:
        return self.conclusion is not None and self.conclusion.red

    @property
    def family(self) -> str:
        """The job's name without its shard number. Tests move between the shards of a family."""
        return family_of(self.name)

    @property
    def named_unstable(self) -> bool:
        return "unstable" in self.name.lower()

    @property
    def hardware(self) -> str:
        """The runner labels that the job asked for, sorted and joined with commas."""
        return _joined(self.labels)

    @property
    def self_hosted(self) -> bool:
        if "self-hosted" in self.labels:
            return True
        return self.runner is not None and not self.runner.startswith("GitHub Actions")

    @property
    def clone(self) -> bool:
        """Whether this is the copy, with old times, that a partial rerun makes of other jobs."""
        if self.attempt == 1 or self.completed_at is None or self.started_at is None:
            return False
        return self.started_at < self.created_at and self.completed_at <= self.created_at

    @property
    def minutes(self) -> float:
        if not (self.runner and self.started_at and self.completed_at):
            return 0.0
        return max(0.0, (self.completed_at - self.started_at).total_seconds() / 60)


@dataclass(frozen=True)
class Check:
    """Another CI system's check run or commit status."""

    repo_id: int
    head_sha: str
    app_id: int  # 0 for a commit status
    name: str
    id: int
    status: Status
    conclusion: Conclusion | None
    summary: str
    url: str
    updated_at: datetime


@dataclass(frozen=True)
class SeenRunner:
    """A self-hosted runner that has taken a job."""

    repo_id: int
    name: str
    hardware: str
    last_job_at: datetime


@dataclass(frozen=True)
class ListedRunner:
    """A self-hosted runner as GitHub's API lists it."""

    id: int
    name: str
    online: bool
    labels: tuple[str, ...]
    of_organisation: bool = False
    ephemeral: bool = False

    def serves(self, labels: tuple[str, ...]) -> bool:
        """Whether it has all of these labels, and so can take a job that asks for them."""
        return {label.lower() for label in labels} <= {label.lower() for label in self.labels}


@dataclass(frozen=True)
class Artifact:
    id: int
    name: str
    size: int
    expired: bool
    created_at: datetime


@lru_cache(maxsize=2**15)
def family_of(job_name: str) -> str:
    """Replace the shard number in a job's name with `*`, so that all its shards have one name."""

    def without_shard(match: re.Match[str]) -> str:
        is_shard = not match["index"] or int(match["index"][:9]) <= int(match["total"][:9])
        return "*" if is_shard else match[0]

    return _SHARD.sub(without_shard, job_name)


@lru_cache(maxsize=2**10)
def _joined(labels: tuple[str, ...]) -> str:
    return ",".join(sorted({label.lower() for label in labels} - {"self-hosted"}))
