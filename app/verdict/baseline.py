"""What the base branch says about one family of jobs on one kind of hardware."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from app.model.ci import Conclusion, Job, Run, Status
from app.model.evidence import BaseCommit, Execution, History
from app.model.facts import Commit
from app.model.triage import BaseState, FlakeRecord
from app.verdict import symptoms
from app.verdict.symptoms import Symptom

MOST_OLDER_FAILURES = 30


def tested_base(commits: Sequence[Commit], merge_runs: Iterable[Run], merge_base: str) -> str:
    """The base commit that CI combined the head with. `commits` are newest first.

    `merge_runs` tested a merge into the base's tip of their moment. Other runs test the head.
    """
    started = [run.created_at for run in merge_runs]
    if not started:
        return merge_base
    for commit in commits:
        if commit.sha == merge_base or commit.pushed_at <= min(started):
            return commit.sha
    return merge_base


def around_failures(shas: Sequence[str], failed: Collection[str]) -> set[str]:
    """Of older commits, those that can show a failure to have come and gone. Newest first."""
    places = [place for place, sha in enumerate(shas) if sha in failed][:MOST_OLDER_FAILURES]
    return {sha for place in places for sha in shas[max(0, place - 2) : place + 3]}


@dataclass(frozen=True)
class _Result:
    """All shards of the family on one base commit."""

    sha: str
    state: BaseState
    failing: tuple[Symptom, ...]
    recovered: tuple[Symptom, ...]  # failed, then passed on this same commit
    failed_steps: frozenset[str]
    minutes: tuple[float, ...]

    def fails_with(self, symptom: Symptom) -> bool:
        return any(symptom.same_as(each) for each in self.failing)


class Baseline:
    def __init__(self, job: Job, history: History) -> None:
        self._results = [_result(commit, job) for commit in history.base]
        start = len(history.base) - len(history.tested_and_older)
        # Where the tested commit has no result, its nearest ancestor speaks for it.
        known = (each for each in self._results[start:] if each.state != BaseState.ABSENT)
        self._tested = next(known, None)
        self._newer = self._results[:start]
        self._unread = history.unread_commits

    @property
    def state(self) -> BaseState:
        return self._tested.state if self._tested else BaseState.ABSENT

    @property
    def sha(self) -> str | None:
        return self._tested.sha if self._tested else None

    @property
    def has_results(self) -> bool:
        return any(each.state != BaseState.ABSENT for each in self._results)

    @property
    def failed_steps(self) -> frozenset[str]:
        return self._tested.failed_steps if self._tested else frozenset()

    @property
    def typical_minutes(self) -> float | None:
        minutes = [each for result in self._results for each in result.minutes]
        return median(minutes) if minutes else None

    def is_broken_by(self, symptom: Symptom) -> bool:
        return self._tested is not None and self._tested.fails_with(symptom)

    def fixed_in(self) -> str | None:
        """The first later commit since which the family has only passed."""
        fixed = None
        for result in self._newer:
            if result.state == BaseState.FAILS:
                break
            if result.state == BaseState.PASSES:
                fixed = result.sha
        return fixed

    def flake_record(self, symptom: Symptom) -> FlakeRecord | None:
        done = [each for each in self._results if each.state in (BaseState.PASSES, BaseState.FAILS)]
        failed = [each.fails_with(symptom) for each in done]
        recoveries = sum(any(map(symptom.same_as, each.recovered)) for each in done)
        lone = sum(failed[i - 1 : i + 2] == [False, True, False] for i in range(1, len(done) - 1))
        # One lone failure may be a bad commit and its revert, which is now being landed again.
        if recoveries or lone >= 2:
            return FlakeRecord(flakes=recoveries + lone, runs=len(done) + self._unread)
        return None


def _result(commit: BaseCommit, like: Job) -> _Result:
    family = (like.workflow, like.family, like.hardware)
    slots = [s for s in commit.slots if (s.job.workflow, s.job.family, s.job.hardware) == family]
    passed = [slot for slot in slots if slot.job.conclusion == Conclusion.PASSED]
    failed = [slot.latest for slot in slots if _failed_by_itself(slot.latest)]
    earlier = [each for slot in passed for each in slot.failures if _failed_by_itself(each)]
    if any(_unfinished(slot.latest) for slot in slots):
        state = BaseState.RUNNING
    elif failed:
        state = BaseState.FAILS
    else:
        state = BaseState.PASSES if slots and len(passed) == len(slots) else BaseState.ABSENT
    return _Result(
        commit.sha,
        state,
        failing=tuple(each for failure in failed for each in symptoms.symptoms_of(failure)),
        recovered=(
            *(each for failure in earlier for each in symptoms.symptoms_of(failure)),
            *(each for slot in slots for each in symptoms.retried_in_job(slot.latest)),
        ),
        failed_steps=frozenset(step for failure in failed for step in failure.job.failed_steps),
        minutes=tuple(slot.job.minutes for slot in passed),
    )


def _unfinished(execution: Execution) -> bool:
    job = execution.job
    return job.status != Status.DONE or (_failed_by_itself(execution) and not execution.finding)


def _failed_by_itself(execution: Execution) -> bool:
    return (
        execution.job.red
        and not symptoms.was_interrupted(execution)
        and not symptoms.is_machine_fault(execution)
    )
