"""What jobs did on other commits, worked out once for all the failures that are compared."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from statistics import median

from app.model.ci.runs import Conclusion, Status
from app.model.triage.attribution import BaseState
from app.model.triage.evidence import Execution, History, JobAttempts, OtherPull
from app.rules.triage import symptoms
from app.rules.triage.same_job import JobIndex, JobKey, hardware_of, job_key
from app.rules.triage.symptoms import NO_SYMPTOMS, Symptom, SymptomSet


@dataclass(frozen=True, eq=False)
class JobResult:
    """The result of all shards of a job on one commit."""

    sha: str
    jobs: Sequence[JobAttempts]
    state: BaseState
    failures: Sequence[Execution]
    failing: SymptomSet
    recovered: SymptomSet  # failed, then passed on this same commit

    @classmethod
    def of(cls, sha: str, jobs: Sequence[JobAttempts]) -> "JobResult":
        passed = [attempts for attempts in jobs if attempts.job.conclusion == Conclusion.PASSED]
        failed = [attempts.latest for attempts in jobs if symptoms.really_failed(attempts.latest)]
        if any(_unfinished(attempts.latest) for attempts in jobs):
            state = BaseState.RUNNING
        elif failed:
            state = BaseState.FAILS
        else:
            state = BaseState.PASSES if jobs and len(passed) == len(jobs) else BaseState.ABSENT
        failing = [symptom for failure in failed for symptom in symptoms.symptoms_of(failure)]
        recovered = [
            symptom
            for attempts in passed
            for failure in attempts.failures
            if symptoms.really_failed(failure)
            for symptom in symptoms.symptoms_of(failure)
        ]
        for attempts in jobs:
            recovered += symptoms.retried_in_job(attempts.latest)
        return cls(sha, jobs, state, tuple(failed), _as_set(failing), _as_set(recovered))

    @property
    def finished(self) -> bool:
        return self.state in (BaseState.PASSES, BaseState.FAILS)

    @cached_property
    def ran_every_test(self) -> bool:
        return all(
            attempts.job.conclusion == Conclusion.PASSED
            or (
                symptoms.really_failed(attempts.latest)
                and not symptoms.left_tests_unrun(attempts.latest, on_gpu=True)
            )
            for attempts in self.jobs
        )

    @cached_property
    def ran_on_push(self) -> bool:
        return all(attempts.run is None or attempts.run.event == "push" for attempts in self.jobs)

    @cached_property
    def started_at(self) -> datetime:
        """When the last of its shards was created."""
        return max(attempts.job.created_at for attempts in self.jobs)


class BaseResults:
    """Finds a job's results in a history. The shards of one job share them."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.positions = {commit.sha: at for at, commit in reversed(list(enumerate(history.base)))}
        self._commits = [(commit.sha, JobIndex(commit.jobs)) for commit in history.base]
        self._pulls = [(pull, JobIndex(pull.jobs)) for pull in history.other_pulls]
        self._results: dict[tuple[str, int], JobResult] = {}
        self._by_tests: dict[tuple[frozenset[str], frozenset[str]], tuple[JobResult, ...]] = {}
        self.typical_minutes = cache(_typical_minutes)
        self.fails_alike = cache(_fails_alike)

    def on_base(
        self, attempts: JobAttempts, own_workflows: Collection[str], sharded: bool
    ) -> tuple[JobResult, ...]:
        """Return the job's result on each commit of base, newest first."""
        return tuple(
            self._result(sha, index.counterparts(attempts, own_workflows, sharded))
            for sha, index in self._commits
        )

    def of_its_tests(self, attempts: JobAttempts) -> tuple[JobResult, ...]:
        """Return the results of the jobs on this hardware that failed one of the same tests."""
        if (key := (hardware_of(attempts.job), _failed_tests(attempts))) not in self._by_tests:
            self._by_tests[key] = self._find_failing_tests(*key)
        return self._by_tests[key]

    def on_other_pulls(self, attempts: JobAttempts) -> list[tuple[OtherPull, JobResult]]:
        return [
            (pull, self._result("", index.counterparts(attempts))) for pull, index in self._pulls
        ]

    def _result(self, sha: str, jobs: Sequence[JobAttempts]) -> JobResult:
        if (key := (sha, id(jobs))) not in self._results:
            self._results[key] = JobResult.of(sha, jobs)
        return self._results[key]

    def _find_failing_tests(
        self, hardware: frozenset[str], tests: frozenset[str]
    ) -> tuple[JobResult, ...]:
        keys = {
            key: None
            for test in sorted(tests)
            for key in self._jobs_by_test.get((hardware, test), ())
        }
        return tuple(JobResult.of(sha, index.with_keys(keys)) for sha, index in self._commits)

    @cached_property
    def _jobs_by_test(self) -> dict[tuple[frozenset[str], str], list[JobKey]]:
        found = defaultdict(list)
        for attempts in (attempts for commit in self.history.base for attempts in commit.jobs):
            for test in _failed_tests(attempts):
                found[hardware_of(attempts.job), test].append(job_key(attempts.job))
        return found


def _as_set(found: Sequence[Symptom]) -> SymptomSet:
    return SymptomSet(found) if found else NO_SYMPTOMS


def _typical_minutes(results: Sequence[JobResult]) -> float | None:
    jobs = (attempts.job for result in results for attempts in result.jobs)
    minutes = [job.minutes for job in jobs if job.conclusion == Conclusion.PASSED]
    return median(minutes) if minutes else None


def _fails_alike(result: JobResult, other: JobResult, since: datetime) -> bool:
    """Whether `other` tested a merge into base since then, and has every failure of `result`."""
    runs = (attempts.run for attempts in other.jobs)
    return (
        bool(result.failing.members)
        and all(symptom in other.failing for symptom in result.failing.members)
        and all(run and run.event == "pull_request" and run.created_at >= since for run in runs)
    )


def _failed_tests(attempts: JobAttempts) -> frozenset[str]:
    found = (symptom for failure in attempts.failures for symptom in symptoms.symptoms_of(failure))
    return frozenset(symptom.test for symptom in found if symptom.test)


def _unfinished(execution: Execution) -> bool:
    unread = symptoms.really_failed(execution) and not execution.finding
    return execution.job.status != Status.DONE or unread
