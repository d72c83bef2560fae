"""Loads repositories, a branch's commits, and their jobs."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

import sqlalchemy as sa

from app.model.ci.runs import BRANCH_EVENTS, Conclusion
from app.model.github.facts import Commit, Repository, Unverified
from app.model.merge.landings import Landing
from app.model.trunk.grid import FailureSummary, JobState
from app.rules.trunk.marks import FAILED_CONCLUSIONS, summary_of
from app.store import workflows
from app.store.database import Connection, among, load_all, load_one
from app.store.results import executions_on, is_base_evidence, is_base_run
from app.store.tables.facts import checks, commits, heads, jobs, pulls, repositories, runs
from app.store.tables.findings import findings, repo_states
from app.store.tables.merging import landings
from app.store.tables.trunk import dropped_commits

MAX_BRANCHES = 20
MAX_RECENT_RUNS = 2000


def is_branch_run(branch: str) -> sa.ColumnElement[bool]:
    """Match the runs of a branch's pushes and schedules, and those that a person started on it."""
    return is_base_run(branch) | ((runs.c.event == "workflow_dispatch") & is_base_evidence(branch))


async def visible_repositories(
    connection: Connection, private_ids: Collection[int], rows: slice
) -> list[Repository]:
    """List the installed repositories that are public or among `private_ids`."""
    public = ~repositories.c.private & repo_states.c.unverified.is_distinct_from(
        Unverified.OUTDATED
    )
    allowed = among(repositories.c.id, private_ids)
    query = (
        sa.select(repositories)
        .join(repo_states, repo_states.c.repo_id == repositories.c.id)
        .where(repo_states.c.installation_id.is_not(None), public | allowed)
        .order_by(sa.func.lower(repositories.c.full_name))
    )
    return await load_all(connection, Repository, query.slice(rows.start, rows.stop))


async def tested_branches(connection: Connection, repo_id: int) -> list[str]:
    """List the branches whose pushes ran CI lately, the busiest first."""
    latest = runs.select().where(runs.c.repo_id == repo_id).order_by(runs.c.created_at.desc())
    run = latest.limit(MAX_RECENT_RUNS).subquery().c
    # A tag starts runs too, but has no commits of its own.
    is_branch = sa.exists().where(commits.c.repo_id == repo_id, commits.c.branch == run.head_branch)
    query = (
        sa.select(run.head_branch)
        .where(run.event.in_(BRANCH_EVENTS), ~run.from_fork)
        .group_by(run.head_branch)
        .having(is_branch)
        .order_by(sa.func.count().desc(), run.head_branch)
    )
    return list(await connection.scalars(query.limit(MAX_BRANCHES)))


async def commits_of(
    connection: Connection, repo_id: int, branch: str, rows: slice
) -> list[Commit]:
    query = commits.select().where(commits.c.repo_id == repo_id, commits.c.branch == branch)
    query = query.order_by(commits.c.pushed_at.desc(), commits.c.position.desc())
    return await load_all(connection, Commit, query.slice(rows.start, rows.stop))


async def commit(connection: Connection, repository: Repository, sha: str) -> Commit | None:
    """Find a commit on the default branch, or else on a branch that ran CI for it."""
    tested = sa.select(runs.c.head_branch).where(
        runs.c.repo_id == repository.id, runs.c.head_sha == sha
    )
    names = [repository.default_branch, *await connection.scalars(tested.distinct())]
    query = commits.select().where(
        commits.c.repo_id == repository.id, commits.c.branch.in_(names), commits.c.sha == sha
    )
    return await load_one(connection, Commit, query.order_by(commits.c.branch != names[0]))


async def workflow_names(
    connection: Connection, repo_id: int, shas: Collection[str]
) -> dict[str, str]:
    """Return a distinct heading for each workflow path that ran on these commits."""
    ran = sa.select(runs.c.path, runs.c.workflow).where(
        runs.c.repo_id == repo_id, runs.c.head_sha.in_(shas)
    )
    names = {run.path: run.workflow for run in await connection.execute(ran.order_by(runs.c.id))}
    # With `run-name`, a run carries its own title where the workflow's name would be.
    for workflow in await workflows.enabled(connection, repo_id):
        if workflow.name and workflow.path in names:
            names[workflow.path] = workflow.name
    uses = Counter(names.values())
    return {
        path: name if uses[name] == 1 else f"{name} ({path.rpartition('/')[2]})"
        for path, name in names.items()
    }


async def job_states(
    connection: Connection,
    repo_id: int,
    branch: str,
    shas: Collection[str],
    names: Mapping[str, str],
    families: Collection[str] = (),
) -> list[JobState]:
    """Load the jobs of the branch's own runs, oldest first, and then other CI systems' checks.

    `names` are from `workflow_names`.
    """
    own = sa.select(runs.c.id, runs.c.path).where(
        runs.c.repo_id == repo_id, runs.c.head_sha.in_(shas), is_branch_run(branch)
    )
    of_jobs = (
        sa.select(jobs.c.head_sha, jobs.c.family, jobs.c.name, jobs.c.id, jobs.c.run_id)
        .add_columns(_state(jobs))
        .where(jobs.c.repo_id == repo_id, jobs.c.head_sha.in_(shas), ~jobs.c.clone)
        .order_by(jobs.c.run_id, jobs.c.attempt, jobs.c.id)
    )
    of_checks = sa.select(checks.c.head_sha, checks.c.name, _state(checks)).where(
        checks.c.repo_id == repo_id, checks.c.head_sha.in_(shas)
    )
    if families:
        of_jobs = of_jobs.where(jobs.c.family.in_(families))
        of_checks = of_checks.where(checks.c.name.in_(families))
    by_run = {run_id: names.get(path, path) for run_id, path in await connection.execute(own)}
    return [
        JobState(sha, by_run[run_id], family, name, job_id, run_id, state)
        for sha, family, name, job_id, run_id, state in await connection.execute(of_jobs)
        if run_id in by_run
    ] + [
        JobState(sha, "", name, name, 0, 0, state)
        for sha, name, state in await connection.execute(of_checks)
    ]


def _state(table: sa.Table) -> sa.ColumnElement[str]:
    return sa.cast(sa.func.coalesce(table.c.conclusion, table.c.status), sa.Text)


async def commits_with_unpassed_runs(
    connection: Connection, repo_id: int, branch: str, shas: Collection[str]
) -> set[str]:
    """Find the commits on which a workflow's newest run has not passed, even if it has no jobs."""
    query = sa.select(runs.c.head_sha, runs.c.path, runs.c.conclusion).where(
        runs.c.repo_id == repo_id, runs.c.head_sha.in_(shas), is_branch_run(branch)
    )
    rows = await connection.execute(query.order_by(runs.c.id, runs.c.attempt))
    newest = {(sha, path): conclusion for sha, path, conclusion in rows}
    return {sha for (sha, _), conclusion in newest.items() if not conclusion or conclusion.red}


async def failure_summaries(
    connection: Connection, repo_id: int, states: Iterable[JobState]
) -> dict[int, FailureSummary]:
    """Load what the logs of the failed and cancelled jobs showed, by job id."""
    red = [job for job in states if job.state in (*FAILED_CONCLUSIONS, Conclusion.CANCELLED)]
    if not red:
        return {}
    only = among(jobs.c.id, [job.id for job in red]), findings.c.job_id.is_not(None)
    read = await executions_on(connection, repo_id, {job.sha for job in red}, *only)
    return {execution.job.id: summary_of(execution) for execution in read}


async def dropped_among(
    connection: Connection, repo_id: int, branch: str, shas: Collection[str]
) -> set[str]:
    """Find the commits that a force push has taken off the branch."""
    row = dropped_commits.c
    query = sa.select(row.sha).where(row.repo_id == repo_id, row.branch == branch)
    return set(await connection.scalars(query)) & set(shas)


async def full_ids(connection: Connection, repo_id: int, prefix: str) -> list[str]:
    """List up to two known commits whose id starts with these hexadecimal digits."""
    starting = (
        sa.select(sha).where(sha.table.c.repo_id == repo_id, sha.between(prefix, prefix + "g"))
        for sha in (commits.c.sha, heads.c.sha, runs.c.head_sha)
    )
    return list(await connection.scalars(sa.union(*starting).limit(2)))


async def landings_of(
    connection: Connection, repo_id: int, shas: Collection[str]
) -> dict[str, Landing]:
    query = sa.select(landings.c.commit, landings.c.landing).where(
        landings.c.repo_id == repo_id, landings.c.commit.in_(shas), landings.c.confirmed
    )
    return {row.commit: row.landing for row in await connection.execute(query)}


async def pull_numbers_of(
    connection: Connection, repo_id: int, shas: Collection[str]
) -> dict[str, int]:
    """Return the number of the pull request that each commit came from."""
    query = sa.select(pulls.c.merged_as, pulls.c.number).where(
        pulls.c.repo_id == repo_id, pulls.c.merged_as.in_(shas)
    )
    return {row.merged_as: row.number for row in await connection.execute(query)}
