"""Loads the jobs on other commits that a pull request's jobs are compared with.

A test can move between shards, so a job is compared with all of its shards. Where they all passed,
the one with the job's own name says as much, and the others are not loaded.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product

import sqlalchemy as sa

from app.model.ci.runs import Conclusion, Job, Run
from app.model.triage.evidence import Execution, JobAttempts
from app.rules.ci.attempts import group_attempts
from app.rules.triage.same_job import hardware_of, name_pattern
from app.store import results
from app.store.database import Connection, among, load_all
from app.store.tables.facts import jobs, runs
from app.store.tables.findings import artifacts

MAX_TIMED_COMMITS = 5

# A commit's sha, and a `LIKE` pattern for the names of a job's shards.
_Shards = tuple[str, str]


@dataclass(frozen=True)
class ComparedJobs:
    jobs: Sequence[Job] = ()
    timed: Sequence[Job] = ()  # Only their durations matter, which the first few commits show.
    patterns: Collection[str] = ()  # for jobs that are known by name alone


async def on_commits(
    connection: Connection,
    repo_id: int,
    shas: Sequence[str],
    compared: ComparedJobs,
    counts: sa.ColumnElement[bool],
) -> dict[str, tuple[JobAttempts, ...]]:
    """Return the jobs of each commit, from the runs that match `counts`."""
    if not (shas and (compared.jobs or compared.timed or compared.patterns)):
        return {}
    wanted = (runs.c.repo_id == repo_id) & among(runs.c.head_sha, shas) & counts
    runs_by_commit: dict[str, list[Run]] = defaultdict(list)
    for run in await load_all(connection, Run, runs.select().where(wanted)):
        runs_by_commit[run.head_sha].append(run)
    tested = [sha for sha in shas if sha in runs_by_commit]
    of_runs = jobs.c.run_id.in_(sa.select(runs.c.id).where(wanted))

    same_name = among(jobs.c.name, {job.name for job in compared.jobs})
    found = await results.executions_on(connection, repo_id, tested, of_runs, same_name)
    shards = {
        *_without_namesake(compared.jobs, tested, found),
        *await _not_simply_passed(connection, repo_id, tested, _patterns(compared.jobs), of_runs),
        *product(tested[:MAX_TIMED_COMMITS], _patterns(compared.timed)),
        *product(tested, compared.patterns),
    }
    if shards:
        found += await results.executions_on(
            connection, repo_id, {sha for sha, _ in shards}, of_runs, ~same_name, _is_one_of(shards)
        )
    by_commit: dict[str, list[Execution]] = defaultdict(list)
    for execution in found:
        by_commit[execution.job.head_sha].append(execution)
    return {sha: group_attempts(runs_by_commit[sha], found) for sha, found in by_commit.items()}


def _without_namesake(
    own: Sequence[Job], shas: Sequence[str], found: Sequence[Execution]
) -> list[_Shards]:
    """List where a job's own name is missing, so that only its other shards can answer."""
    present = {
        (execution.job.head_sha, execution.job.name, hardware_of(execution.job))
        for execution in found
    }
    sought = {(job.name, hardware_of(job), name_pattern(job.name, job.labels)) for job in own}
    return [
        (sha, pattern)
        for sha in shas
        for name, hardware, pattern in sought
        if (sha, name, hardware) not in present
    ]


async def _not_simply_passed(
    connection: Connection,
    repo_id: int,
    shas: Sequence[str],
    patterns: Collection[str],
    of_runs: sa.ColumnElement[bool],
) -> list[_Shards]:
    """List where a shard did not pass in some attempt, or had to run a test again."""
    retried_a_test = sa.select(artifacts.c.job_id).where(
        artifacts.c.repo_id == repo_id,
        among(artifacts.c.head_sha, shas),
        artifacts.c.reported["flaky"].astext != "[]",
    )
    pattern = sa.func.unnest(_texts(patterns)).column_valued("pattern")
    query = sa.select(jobs.c.head_sha, pattern).where(
        jobs.c.repo_id == repo_id,
        among(jobs.c.head_sha, shas),
        of_runs,
        jobs.c.conclusion.is_distinct_from(Conclusion.PASSED) | jobs.c.id.in_(retried_a_test),
        jobs.c.name.like(pattern),
    )
    rows = await connection.execute(query.distinct()) if patterns else ()
    return [(row.head_sha, row[1]) for row in rows]


def _is_one_of(shards: Collection[_Shards]) -> sa.ColumnElement[bool]:
    shas, patterns = zip(*shards, strict=True)
    pairs = sa.func.unnest(_texts(shas), _texts(patterns)).table_valued("sha", "pattern")
    pair = pairs.render_derived().c
    return sa.exists().where(pair.sha == jobs.c.head_sha, jobs.c.name.like(pair.pattern))


def _patterns(of: Sequence[Job]) -> set[str]:
    return {name_pattern(job.name, job.labels) for job in of}


def _texts(values: Collection[str]) -> sa.ColumnElement[Sequence[str]]:
    return sa.literal(list(values), sa.ARRAY(sa.Text))
