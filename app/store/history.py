"""Loads the earlier results that a pull request's failures are compared with."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa

from app.model.ci.runs import Check, Conclusion, Job
from app.model.github.facts import Commit, PullRequest
from app.model.triage.evidence import (
    BaseCommit,
    FailureElsewhere,
    OtherPull,
)
from app.rules.triage.baseline import MAX_EVIDENCE_AGE, around_failures
from app.store import compared_jobs, known_tests, results
from app.store.compared_jobs import ComparedJobs
from app.store.database import Connection, among, load_all
from app.store.tables.facts import checks, commits, heads, jobs, pulls, runs
from app.store.tables.findings import findings

MAX_RECENT_COMMITS = 100
MAX_ANCESTORS = 20
# A rare flake shows only over more commits than are worth reading whole.
MAX_FLAKE_COMMITS = 500
FLAKE_WINDOW = timedelta(days=14)
MAX_HEADS = 100
MAX_EARLIER_RUNS = 10
WIDESPREAD_WINDOW = timedelta(hours=24)


async def base_commits(
    connection: Connection, pull: PullRequest, merge_base: str, tested_at: datetime
) -> list[Commit]:
    """List base's latest commits and those around what the head was tested on, newest first."""
    branch = commits.select().where(
        commits.c.repo_id == pull.repo_id, commits.c.branch == pull.base_ref
    )
    ordered = branch.order_by(commits.c.pushed_at.desc(), commits.c.position.desc())
    forked_at = branch.where(commits.c.sha == merge_base).with_only_columns(commits.c.pushed_at)
    wanted = sa.union(
        ordered.limit(MAX_RECENT_COMMITS),
        ordered.where(commits.c.pushed_at <= tested_at).limit(MAX_ANCESTORS),
        ordered.where(commits.c.pushed_at <= forked_at.correlate(None).scalar_subquery()).limit(
            MAX_ANCESTORS
        ),
    )
    return _newest_first(await load_all(connection, Commit, wanted))


async def with_older_failures(
    connection: Connection,
    pull: PullRequest,
    known: list[Commit],
    signatures: Collection[str],
    now: datetime,
    tests: Collection[str] = (),
) -> tuple[list[Commit], int]:
    """Add the commits around failures with these signatures or tests. Count those left out."""
    digests = {results.signature_digest(signature) for signature in signatures if signature}
    if not (digests or tests) or len(known) < MAX_RECENT_COMMITS:
        return known, 0
    since = now - FLAKE_WINDOW
    branch = commits.select().where(
        commits.c.repo_id == pull.repo_id,
        commits.c.branch == pull.base_ref,
        commits.c.pushed_at >= since,
    )
    newest = branch.order_by(commits.c.pushed_at.desc(), commits.c.position.desc())
    remembered = await load_all(connection, Commit, newest.limit(MAX_FLAKE_COMMITS))
    failed = await connection.scalars(
        sa.select(jobs.c.head_sha)
        .join_from(findings, jobs, jobs.c.id == findings.c.job_id)
        .where(findings.c.repo_id == pull.repo_id, findings.c.signature.in_(digests))
        .where(findings.c.failed_at >= since)
    )
    retried = await known_tests.commits_that_retried(
        connection, pull.repo_id, pull.base_ref, tests, since
    )
    wanted = around_failures([commit.sha for commit in remembered], {*failed, *retried})
    read = {*known, *(commit for commit in remembered if commit.sha in wanted)}
    return _newest_first(read), len(set(remembered) - read)


def _newest_first(found: Iterable[Commit]) -> list[Commit]:
    return sorted(
        found, key=lambda commit: (commit.pushed_at, commit.position, commit.sha), reverse=True
    )


async def with_periodic_runs(
    connection: Connection, pull: PullRequest, known: list[Commit], now: datetime
) -> list[Commit]:
    """Add the commits that nightly and dispatched runs tested, and the latest ones between them."""
    branch = commits.select().where(
        commits.c.repo_id == pull.repo_id, commits.c.branch == pull.base_ref
    )
    periodic = sa.select(runs.c.head_sha).where(
        runs.c.repo_id == pull.repo_id,
        runs.c.created_at >= now - FLAKE_WINDOW,
        runs.c.event != "push",
        results.is_base_evidence(pull.base_ref),
    )
    newest = branch.order_by(commits.c.pushed_at.desc(), commits.c.position.desc())
    wanted = sa.union(
        newest.where(commits.c.sha.in_(periodic)).limit(MAX_RECENT_COMMITS),
        newest.where(commits.c.pushed_at >= now - MAX_EVIDENCE_AGE).limit(MAX_FLAKE_COMMITS),
    )
    return _newest_first({*known, *await load_all(connection, Commit, wanted)})


async def base_results(
    connection: Connection, repo_id: int, branch: str, shas: Sequence[str], compared: ComparedJobs
) -> tuple[BaseCommit, ...]:
    """Load what these jobs did on these base commits."""
    on_base = results.is_base_evidence(branch)
    by_commit = await compared_jobs.on_commits(connection, repo_id, shas, compared, on_base)
    return tuple(BaseCommit(sha, by_commit.get(sha, ())) for sha in shas)


async def failed_jobs(connection: Connection, repo_id: int, shas: Collection[str]) -> list[Job]:
    """Return the newest failure of each job on these commits."""
    failed = sa.select(sa.func.max(jobs.c.id)).where(
        jobs.c.repo_id == repo_id,
        among(jobs.c.head_sha, shas),
        jobs.c.conclusion == Conclusion.FAILED,
    )
    newest = failed.group_by(jobs.c.family, jobs.c.hardware).correlate(None)
    return await load_all(connection, Job, jobs.select().where(jobs.c.id.in_(newest)))


async def base_checks(
    connection: Connection, repo_id: int, shas: Collection[str], names: Collection[str]
) -> list[Check]:
    query = checks.select().where(
        checks.c.repo_id == repo_id, among(checks.c.head_sha, shas), checks.c.name.in_(names)
    )
    return await load_all(connection, Check, query) if names else []


async def other_pulls(
    connection: Connection,
    pull: PullRequest,
    compared: ComparedJobs,
    signatures: Collection[str],
    now: datetime,
) -> tuple[OtherPull, ...]:
    """Load these jobs from other pull requests: their latest heads, and those that failed alike."""
    digests = {results.signature_digest(signature) for signature in signatures if signature}
    failed_alike = (
        sa.select(jobs.c.head_sha)
        .join_from(findings, jobs, jobs.c.id == findings.c.job_id)
        .where(findings.c.repo_id == pull.repo_id, findings.c.signature.in_(digests))
        .where(findings.c.failed_at >= now - FLAKE_WINDOW)
    )
    others = (
        sa.select(heads.c.sha, pulls.c.number, pulls.c.author, pulls.c.head_repo_id)
        .join(pulls, (pulls.c.repo_id == heads.c.repo_id) & (pulls.c.number == heads.c.number))
        .where(pulls.c.repo_id == pull.repo_id, pulls.c.base_ref == pull.base_ref)
        .where(pulls.c.number != pull.number, heads.c.sha != pull.head_sha)
    )
    latest = others.where(
        pulls.c.updated_at >= now - MAX_EVIDENCE_AGE, heads.c.sha == pulls.c.head_sha
    ).order_by(heads.c.at.desc())
    alike = others.where(heads.c.sha.in_(failed_alike)).order_by(heads.c.at.desc())
    rows = await connection.execute(sa.union(latest.limit(MAX_HEADS), alike.limit(MAX_HEADS)))
    # A commit is its first pull request's, whoever reuses it.
    owners = {row.sha: row for row in sorted(rows, key=lambda row: -row.number)}
    by_commit = await compared_jobs.on_commits(
        connection, pull.repo_id, list(owners), compared, sa.true()
    )
    return tuple(
        OtherPull(
            row.number,
            None if row.author == pull.author else row.author,
            row.head_repo_id != pull.repo_id,
            by_commit[sha],
        )
        for sha, row in owners.items()
        if sha in by_commit
    )


async def earlier_run(connection: Connection, pull: PullRequest, path: str) -> tuple[Job, ...]:
    """Return the jobs of the recent run of a workflow in which most passed. Forks do not count."""
    latest = runs.select().where(
        runs.c.repo_id == pull.repo_id,
        runs.c.path == path,
        runs.c.head_sha != pull.head_sha,
        runs.c.attempt == 1,
        runs.c.conclusion.in_((Conclusion.PASSED, Conclusion.FAILED)),
        ~runs.c.from_fork,
    )
    run = latest.order_by(runs.c.created_at.desc()).limit(MAX_EARLIER_RUNS).subquery().c
    ran = (
        (jobs.c.repo_id == pull.repo_id)
        & (jobs.c.attempt == 1)
        & (jobs.c.conclusion.in_((Conclusion.PASSED, Conclusion.FAILED)))
    )
    fullest = (
        sa.select(run.id, run.head_sha)
        .join(jobs, ran & (jobs.c.head_sha == run.head_sha) & (jobs.c.run_id == run.id))
        .group_by(run.id, run.head_sha)
        .order_by(
            sa.func.count().filter(jobs.c.conclusion == Conclusion.PASSED).desc(), run.id.desc()
        )
        .limit(1)
    )
    query = jobs.select().where(
        ran, sa.tuple_(jobs.c.run_id, jobs.c.head_sha).in_(fullest.correlate(None))
    )
    return tuple(await load_all(connection, Job, query))


async def failures_elsewhere(
    connection: Connection, pull: PullRequest, signatures: Collection[str], around: datetime
) -> tuple[FailureElsewhere, ...]:
    by_digest = {
        results.signature_digest(signature): signature for signature in signatures if signature
    }
    if not by_digest:
        return ()
    query = (
        sa.select(findings.c.signature, pulls.c.number, pulls.c.author)
        .distinct()
        .join_from(findings, jobs, jobs.c.id == findings.c.job_id)
        .join(heads, (heads.c.repo_id == jobs.c.repo_id) & (heads.c.sha == jobs.c.head_sha))
        .join(pulls, (pulls.c.repo_id == heads.c.repo_id) & (pulls.c.number == heads.c.number))
        .where(findings.c.repo_id == pull.repo_id, findings.c.signature.in_(by_digest))
        .where(findings.c.failed_at.between(around - WIDESPREAD_WINDOW, around + WIDESPREAD_WINDOW))
        .where(pulls.c.number != pull.number, jobs.c.head_sha != pull.head_sha)
    )
    rows = await connection.execute(query)
    return tuple(
        FailureElsewhere(by_digest[digest], number, author) for digest, number, author in rows
    )
