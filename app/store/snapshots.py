"""Loads everything that the decision about one pull request rests on."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from app.model.change import Change
from app.model.ci import Run, Status
from app.model.evidence import Execution, History
from app.model.facts import PullRequest, Repository
from app.model.fleet import Fleet
from app.model.snapshot import Snapshot
from app.model.stacks import StackView
from app.model.test_reports import TestReports
from app.model.trials import by_test
from app.store import artifacts, fleet, history, pulls, reruns, results, test_results, trials
from app.store.database import Connection
from app.verdict.baseline import tested_base


async def load(
    connection: Connection,
    repository: Repository,
    pull: PullRequest,
    now: datetime,
    stack: StackView | None = None,
    change: Change | None = None,
) -> Snapshot:
    """`change` stands in for the stored one, on a commit that is not the pull request's own."""
    head = repository.id, pull.head_sha
    stack = stack if stack and stack.fork_point and stack.target != pull.base_ref else None
    runs = await results.runs_on(connection, *head)
    executions = await results.executions_on(connection, repository.id, [pull.head_sha])
    change = change or await pulls.change_of(connection, pull)
    past = (
        await _history(connection, pull, change, runs, executions, now, stack)
        if change
        else History()
    )
    going = any(each.job.status == Status.RUNNING for each in executions)
    seen = await artifacts.on(connection, *head)
    return Snapshot(
        repository,
        pull,
        runs=tuple(runs),
        executions=tuple(executions),
        checks=tuple(await results.checks_on(connection, *head)),
        change=change,
        history=past,
        fleet=await _fleet(connection, repository, executions, now),
        reruns=await reruns.state(connection, pull, runs, now),
        tests=TestReports()
        if going
        else await test_results.to_compare(
            connection, *head, stack.target if stack else pull.base_ref, past.tested_and_older
        ),
        trials=by_test(await trials.on_head(connection, pull)),
        unread_artifacts=tuple((each.name, each.problem) for each in seen if each.problem),
        stacked=stack is not None,
    )


async def _fleet(
    connection: Connection, repository: Repository, executions: Sequence[Execution], now: datetime
) -> Fleet:
    if any(each.job.red for each in executions):
        return await fleet.load(connection, repository, now)
    queued = any(each.job.status == Status.QUEUED for each in executions)
    return Fleet(await fleet.listing(connection, repository.id)) if queued else Fleet()


async def _history(
    connection: Connection,
    pull: PullRequest,
    change: Change,
    runs: Sequence[Run],
    executions: Sequence[Execution],
    now: datetime,
    stack: StackView | None,
) -> History:
    merge_runs = await results.tested_a_merge(connection, runs)
    if stack and stack.fork_point:
        # The branch just below has no CI of its own, and is as old as the stack's fork point.
        pull, change = (
            replace(pull, base_ref=stack.target),
            replace(change, merge_base=stack.fork_point),
        )
        merge_runs = []
    tested_at = min((run.created_at for run in merge_runs), default=now)
    commits = await history.base_commits(connection, pull, change.merge_base, tested_at)
    queued = [e for e in executions if e.job.status == Status.QUEUED]
    suspect = [e for e in executions if e.job.red or e.reported.flaky]
    # What depends on a failed job counts towards the cost of rerunning it.
    ended = min((e.job.completed_at or now for e in suspect), default=None)
    later = [e for e in executions if ended and e.job.attempt == 1 and e.job.created_at >= ended]
    families = {each.job.family for each in (*suspect, *later)}
    families |= {each.job.family for each in queued if each.job.named_unstable}
    signatures = {each.diagnosis.signature for each in suspect if each.diagnosis}
    commits, unread = await history.with_older_failures(connection, pull, commits, signatures, now)
    shas = [commit.sha for commit in commits]
    return History(
        base=await history.base_results(connection, pull.repo_id, pull.base_ref, shas, families),
        tested_base=tested_base(commits, merge_runs, change.merge_base),
        sightings=await history.sightings(connection, pull, signatures, ended or now),
        notices=await history.notices(connection, pull.repo_id) if suspect or queued else (),
        unread_commits=unread,
    )
