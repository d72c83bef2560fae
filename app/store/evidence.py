"""Loads as much of a repository's history as the verdict on one pull request needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from app.model.ci.runs import Conclusion, Status
from app.model.github.facts import Commit, PullRequest
from app.model.triage.evidence import BaseCommit, Execution, History
from app.model.triage.snapshot import Snapshot
from app.rules.ci.attempts import group_attempts
from app.rules.triage.base_results import BaseResults
from app.rules.triage.baseline import Baseline, since_force_push, tested_base
from app.rules.triage.same_job import hardware_of
from app.store import history, known_issues, results
from app.store.compared_jobs import ComparedJobs
from app.store.database import Connection


@dataclass(frozen=True)
class HistoryLoader:
    connection: Connection
    snapshot: Snapshot  # with no history yet
    pull: PullRequest  # its base is the branch to compare with
    now: datetime

    async def load(self, merge_base: str, unstable_patterns: Collection[str]) -> History:
        connection, pull, executions = self.connection, self.pull, self.snapshot.executions
        merged_at = await self._merge_times()
        first_merge = min(merged_at.values(), default=None)
        suspects = [
            execution for execution in executions if execution.job.red or execution.reported.flaky
        ]
        signatures = {suspect.diagnosis.signature for suspect in suspects if suspect.diagnosis}
        ended = min((suspect.job.completed_at or self.now for suspect in suspects), default=None)
        compared = self._worth_comparing(suspects, ended)

        commits = await history.base_commits(connection, pull, merge_base, first_merge or self.now)
        tests = {test for job in suspects for test in (*job.reported.flaky, *job.reported.failed)}
        commits, unread = await history.with_older_failures(
            connection, pull, commits, signatures, self.now, tests
        )
        issues = await known_issues.vetted(connection, pull.repo_id)
        found = History(
            base=await self._base(commits, compared),
            tested_base=tested_base(commits, first_merge, merge_base),
            tested_by_run={
                run.id: tested_base(commits, merged_at.get(run.id), merge_base)
                for run in self.snapshot.runs
            },
            failures_elsewhere=await history.failures_elsewhere(
                connection, pull, signatures, ended or self.now
            ),
            issues=issues,
            unread_commits=unread,
            earlier_runs={
                path: await history.earlier_run(connection, pull, path)
                for path in self._unclear_workflows(bool(issues or unstable_patterns))
            },
        )
        return (
            await self._extend_history(found, commits, compared, signatures)
            if signatures
            else found
        )

    async def _merge_times(self) -> dict[int, datetime]:
        """Return when each run merged the head into base. A rerun keeps its first merge."""
        runs = [] if self.snapshot.stacked else self.snapshot.runs
        merge_runs = await results.tested_a_merge(self.connection, runs)
        return {run.id: run.created_at for run in sorted(merge_runs, key=lambda run: -run.attempt)}

    def _worth_comparing(
        self, suspects: Sequence[Execution], ended: datetime | None
    ) -> ComparedJobs:
        """Return the jobs whose results on base are needed: failed, unstable and later ones.

        A job that came after a failure may depend on it, and counts towards the cost of a rerun.
        """
        every = [execution.job for execution in self.snapshot.executions]
        return ComparedJobs(
            [*(suspect.job for suspect in suspects), *(job for job in every if job.named_unstable)],
            timed=[job for job in every if ended and job.runner and job.created_at >= ended],
        )

    def _unclear_workflows(self, any_unstable: bool) -> set[str]:
        """Return the workflows for which an earlier run may show what their file does not."""
        paths = {run.id: run.path for run in self.snapshot.runs}
        with_file = {workflow.path for workflow in self.snapshot.workflows}
        unclear = set()
        for job in (
            execution.job for execution in self.snapshot.executions if execution.job.run_id in paths
        ):
            optional = job.status != Status.DONE and (any_unstable or job.named_unstable)
            skipped = job.conclusion == Conclusion.SKIPPED
            if job.red or (paths[job.run_id] not in with_file and (skipped or optional)):
                unclear.add(paths[job.run_id])
        return unclear

    async def _base(
        self, commits: Sequence[Commit], compared: ComparedJobs
    ) -> tuple[BaseCommit, ...]:
        connection, pull, commits = self.connection, self.pull, since_force_push(commits)
        shas = [commit.sha for commit in commits]
        found = await history.base_results(connection, pull.repo_id, pull.base_ref, shas, compared)
        red = [c.name for c in self.snapshot.checks if c.conclusion and c.conclusion.red]
        checks = await history.base_checks(connection, pull.repo_id, shas, red)
        return tuple(
            replace(
                base,
                checks=tuple(check for check in checks if check.head_sha == base.sha),
                paths=commit.paths,
                pushed_at=commit.pushed_at,
            )
            for commit, base in zip(commits, found, strict=True)
        )

    async def _extend_history(
        self, found: History, commits: list[Commit], compared: ComparedJobs, signatures: set[str]
    ) -> History:
        """Load more history for the failed jobs that have no result on the tested base commit."""
        connection, pull = self.connection, self.pull
        tested = {found.tested_base, *found.tested_by_run.values()}
        base = BaseResults(
            replace(found, base=tuple(commit for commit in found.base if commit.sha in tested))
        )
        unanswered = [
            attempts.job
            for attempts in group_attempts(self.snapshot.runs, self.snapshot.executions)
            if any(failure.diagnosis for failure in attempts.failures)
            and not Baseline(attempts, base).is_of_tested_commit
        ]
        if not unanswered:
            return found
        commits = await history.with_periodic_runs(connection, pull, commits, self.now)
        failed = await history.failed_jobs(connection, pull.repo_id, [c.sha for c in commits])
        hardware = {hardware_of(job) for job in unanswered}
        others = [job for job in failed if hardware_of(job) in hardware]
        return replace(
            found,
            base=await self._base(commits, replace(compared, jobs=[*compared.jobs, *others])),
            other_pulls=await history.other_pulls(
                connection, pull, ComparedJobs(unanswered), signatures, self.now
            ),
        )
