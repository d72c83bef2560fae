"""The tasks that workers run. Equal tasks run one at a time, and at most one of them waits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Task:
    @property
    def key(self) -> str:
        return ":".join(map(str, (type(self).__name__, *vars(self).values())))


@dataclass(frozen=True)
class Sweep(Task):
    """Catch up on missed webhooks, abandoned work, and changes that raise no event."""


@dataclass(frozen=True)
class Prune(Task):
    """Delete data that is past its retention period."""


@dataclass(frozen=True)
class Summarise(Task):
    """Update the summaries that the dashboard reads."""


@dataclass(frozen=True)
class Redeliver(Task):
    """Ask GitHub to send a webhook delivery again."""

    guid: str
    attempt_id: int


@dataclass(frozen=True)
class RepoTask(Task):
    repo_id: int


@dataclass(frozen=True)
class Onboard(RepoTask):
    """Find the repository's installation, and load the history from before it."""


@dataclass(frozen=True)
class ReadSettings(RepoTask):
    pass


@dataclass(frozen=True)
class ListRunners(RepoTask):
    pass


@dataclass(frozen=True)
class ApplyQuarantine(RepoTask):
    """Make a runner's label match its stored quarantine or release."""

    runner: str


@dataclass(frozen=True)
class TrackFlakes(RepoTask):
    """Keep one issue for each flaky test."""


@dataclass(frozen=True)
class WatchWaived(RepoTask):
    """See how the jobs that merges waived have done on the base branch since."""


@dataclass(frozen=True)
class WatchBase(RepoTask):
    """Follow the default branch's breaks: search for their culprits, and tell the authors."""


@dataclass(frozen=True)
class FindDropped(RepoTask):
    """Find the commits that a force push took off a branch."""

    branch: str


@dataclass(frozen=True)
class SweepStale(RepoTask):
    """Label and close quiet pull requests."""


@dataclass(frozen=True)
class FollowInternalLanding(RepoTask):
    """Close or reopen the pull requests that a pushed commit lands or undoes."""

    branch: str
    sha: str


@dataclass(frozen=True)
class SyncCommit(RepoTask):
    """Ask GitHub for every result on a commit."""

    sha: str


@dataclass(frozen=True)
class ReadLog(RepoTask):
    job_id: int


@dataclass(frozen=True)
class CollectRun(RepoTask):
    run_id: int


@dataclass(frozen=True)
class ReadUpload(RepoTask):
    upload_id: int


@dataclass(frozen=True)
class ReadChange(RepoTask):
    number: int


@dataclass(frozen=True)
class VetIssue(RepoTask):
    """Find out whether an issue that affects CI has a maintainer's authority."""

    number: int


@dataclass(frozen=True)
class Reconcile(RepoTask):
    """Evaluate a pull request, and update GitHub to match the verdict."""

    number: int


KINDS = {
    kind.__name__: kind
    for kind in (*Task.__subclasses__(), *RepoTask.__subclasses__())
    if kind is not RepoTask
}


def task_from(kind: str, fields: Mapping[str, Any]) -> Task:
    """Rebuild a stored task from its class's name and its fields."""
    return KINDS[kind](**fields)
