"""Compares one job with its results on the base branch."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from app.model.github.facts import Commit
from app.model.triage.attribution import BaseState, FlakeRecord
from app.model.triage.evidence import Execution, JobAttempts
from app.rules.triage import symptoms
from app.rules.triage.base_results import BaseResults, JobResult
from app.rules.triage.symptoms import NO_SYMPTOMS, Symptom

MAX_OLDER_FAILURES = 30
# How long a failure on an older commit counts for the tested one: a nightly, and some slack.
MAX_EVIDENCE_AGE = timedelta(hours=36)
MIN_FLAKE_AUTHORS = 3


def tested_base(commits: Sequence[Commit], merged_at: datetime | None, merge_base: str) -> str:
    """Return the base commit in the code that a run tested. `commits` are newest first.

    `merged_at` is when the run merged the head into the tip of base. None: it tested the head.
    """
    if merged_at is None:
        return merge_base
    for commit in commits:
        if commit.sha == merge_base or commit.pushed_at <= merged_at:
            return commit.sha
    return merge_base


def since_force_push(commits: Sequence[Commit]) -> list[Commit]:
    """Drop the commits from before the last force push. `commits` are newest first."""
    forced_at = next((commit.pushed_at for commit in commits if commit.forced), None)
    return [commit for commit in commits if not forced_at or commit.pushed_at >= forced_at]


def around_failures(shas: Sequence[str], failed: Collection[str]) -> set[str]:
    """Pick the failed commits and their neighbours, to find flakes. `shas` are newest first."""
    indexes = [index for index, sha in enumerate(shas) if sha in failed][:MAX_OLDER_FAILURES]
    return {sha for index in indexes for sha in shas[max(0, index - 2) : index + 3]}


class Baseline:
    """How a job does on the base commit that it was tested with, and on those around it."""

    def __init__(
        self,
        attempts: JobAttempts,
        base: BaseResults,
        changed_paths: Collection[str] = (),
        own_workflows: Collection[str] = (),
        sharded: bool = True,
    ) -> None:
        self._attempts, self._base, self._history = attempts, base, base.history
        self._results = base.on_base(attempts, own_workflows, sharded)
        self.has_results = any(result.state != BaseState.ABSENT for result in self._results)
        if not self.has_results:
            self._results = base.of_its_tests(attempts)
        tested = self._history.tested_by_run.get(attempts.job.run_id, self._history.tested_base)
        self._start = base.positions.get(tested or "", len(self._results))
        self.state, self._evidence = self._choose_evidence(changed_paths)
        self.is_of_tested_commit = self.has_results and self.sha == tested

    @property
    def sha(self) -> str | None:
        return self._evidence.sha if self._evidence else None

    @property
    def failures(self) -> Sequence[Execution]:
        return self._evidence.failures if self._evidence and self.state == BaseState.FAILS else ()

    @property
    def typical_minutes(self) -> float | None:
        return self._base.typical_minutes(self._results)

    def is_broken_by(self, symptom: Symptom) -> bool:
        """Whether the job fails with this symptom on base too."""
        if self._evidence is None or self.state == BaseState.FAILED_EARLIER:
            return False
        return symptom in self._evidence.failing

    def would_have_shown(self, symptom: Symptom) -> bool:
        """Whether base's result would hold this symptom, if the tested commit had it."""
        if not (self.is_of_tested_commit and self._evidence):
            return False
        return self._evidence.ran_every_test if symptom.test else bool(symptom.signature)

    def fixed_in(self) -> str | None:
        """Find the first later base commit since which the job has only passed."""
        fixed = None
        for result in self._results[: self._start]:
            if result.state == BaseState.FAILS:
                break
            if result.state == BaseState.PASSES:
                fixed = result.sha
        return fixed

    def flake_record(self, symptom: Symptom) -> FlakeRecord | None:
        """Return how often this symptom has come and gone, or None if it is not a known flake."""
        # A run that stopped before it reached the test did not pass it.
        done = [
            result
            for result in self._results
            if result.finished
            and (result.ran_every_test or symptom in result.failing or symptom in result.recovered)
        ]
        failed = [symptom in result.failing for result in done]
        recoveries = sum(symptom in result.recovered for result in done)
        lone = sum(failed[i - 1 : i + 2] == [False, True, False] for i in range(1, len(done) - 1))
        # One lone failure may be a bad commit and its revert, which is now being landed again.
        if recoveries or lone >= 2:
            return FlakeRecord(recoveries + lone, runs=len(done) + self._history.unread_commits)
        return None if self.has_results else self._flake_on_other_pulls(symptom)

    def _flake_on_other_pulls(self, symptom: Symptom) -> FlakeRecord | None:
        """Look for the same flake on other authors' pull requests.

        Anybody can open forks that print the same error, so at least one must not be from a fork.
        """
        results = self._base.on_other_pulls(self._attempts)
        flaked = [pull for pull, result in results if pull.author and symptom in result.recovered]
        authors = {pull.author for pull in flaked}
        if len(authors) < MIN_FLAKE_AUTHORS or all(pull.from_fork for pull in flaked):
            return None
        # Each flake took a run of its own to show.
        runs = len(flaked) + sum(result.finished for _, result in results)
        return FlakeRecord(len(flaked), runs, on_base=False)

    def _choose_evidence(
        self, changed_paths: Collection[str]
    ) -> tuple[BaseState, JobResult | None]:
        """Choose the base result to compare with: the tested commit's, or else a nearby one's."""
        results, start = self._results, self._start
        indexes = (at for at in range(start, len(results)) if results[at].state != BaseState.ABSENT)
        index = next(indexes, None)
        before = None if index is None else results[index]
        if before and index == start:
            return before.state, before
        newer = reversed(results[:start]) if start < len(results) else ()
        after = next((result for result in newer if result.finished), None)
        own = [
            symptom
            for failure in self._attempts.failures
            for symptom in symptoms.symptoms_of(failure)
        ]
        if after and any(symptom in after.failing for symptom in own):
            return BaseState.FAILS, after
        if before is None or index is None:
            return BaseState.ABSENT, None
        if before.state != BaseState.PASSES:
            stale = after is not None or self._may_be_fixed(index, changed_paths)
            if before.state == BaseState.RUNNING:
                # What its finished shards show expires too.
                return before.state, replace(before, failing=NO_SYMPTOMS) if stale else before
            return BaseState.FAILED_EARLIER if stale else BaseState.FAILS, before
        if after:
            return after.state, after
        return BaseState.PASSES if self._still_holds(index) else BaseState.PASSED_EARLIER, before

    def _still_holds(self, index: int) -> bool:
        """Whether no commit between that result and the tested commit can have changed it."""
        since = self._history.base[self._start : index]
        if all(commit.paths and all(map(_is_prose, commit.paths)) for commit in since):
            return True
        # A workflow that runs on every push left out only the commits that its filters spare.
        on_push = self._results[index].ran_on_push
        return on_push and not any(result.jobs for result in self._results[self._start : index])

    def _may_be_fixed(self, index: int, changed_paths: Collection[str]) -> bool:
        """Whether base may have been fixed between its failure there and the tested commit."""
        since = self._history.base[self._start : index]
        failed_at = self._results[index].started_at
        if self._attempts.executions[0].job.created_at - failed_at > MAX_EVIDENCE_AGE:
            return True
        # This change may be undoing a fix.
        if any(path in changed_paths for commit in since for path in commit.paths):
            return True
        if self._still_holds(index):
            return False
        # Any commit since may be the fix, unless another author's run shows that it was not.
        moved_at = since[0].pushed_at or failed_at
        return not any(
            self._base.fails_alike(self._results[index], result, moved_at)
            for pull, result in self._base.on_other_pulls(self._attempts)
            if pull.author and not pull.from_fork
        )


def _is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".rst"))
