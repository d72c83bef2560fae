"""The records that a pull request's failures are compared with."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.model.ci import Run
from app.model.evidence import BaseCommit, Execution, Sighting
from app.model.facts import Commit, Issue, PullRequest
from app.store import results
from app.store.database import Connection, load_all, load_one
from app.store.pulls import of_pull
from app.store.tables.facts import commits, heads, issues, jobs, pulls, runs
from app.store.tables.findings import findings, vetted_issues
from app.verdict.baseline import around_failures
from app.verdict.slots import slots_of

RECENT_COMMITS = 100
ANCESTORS = 20
# A rare flake shows only over more commits than are worth reading whole.
FLAKE_COMMITS = 500
FLAKE_WINDOW = timedelta(days=14)
SIGHTING_WINDOW = timedelta(hours=24)


async def base_commits(
    connection: Connection, pull: PullRequest, merge_base: str, tested_at: datetime
) -> list[Commit]:
    """Newest first: the branch's latest commits, and those around what the head was tested on."""
    branch = commits.select().where(
        commits.c.repo_id == pull.repo_id, commits.c.branch == pull.base_ref
    )
    ordered = branch.order_by(commits.c.pushed_at.desc(), commits.c.position.desc())
    forked_at = branch.where(commits.c.sha == merge_base).with_only_columns(commits.c.pushed_at)
    wanted = sa.union(
        ordered.limit(RECENT_COMMITS),
        ordered.where(commits.c.pushed_at <= tested_at).limit(ANCESTORS),
        ordered.where(commits.c.pushed_at <= forked_at.correlate(None).scalar_subquery()).limit(
            ANCESTORS
        ),
    )
    return _newest_first(await load_all(connection, Commit, wanted))


async def with_older_failures(
    connection: Connection,
    pull: PullRequest,
    known: list[Commit],
    signatures: Collection[str],
    now: datetime,
) -> tuple[list[Commit], int]:
    """Add the commits around failures with these signatures. Also count those left out."""
    digests = {results.signature_digest(each) for each in signatures if each}
    if not digests or len(known) < RECENT_COMMITS:
        return known, 0
    since = now - FLAKE_WINDOW
    branch = commits.select().where(
        commits.c.repo_id == pull.repo_id,
        commits.c.branch == pull.base_ref,
        commits.c.pushed_at >= since,
    )
    newest = branch.order_by(commits.c.pushed_at.desc(), commits.c.position.desc())
    remembered = await load_all(connection, Commit, newest.limit(FLAKE_COMMITS))
    failed = await connection.scalars(
        sa.select(jobs.c.head_sha)
        .join_from(findings, jobs, jobs.c.id == findings.c.job_id)
        .where(findings.c.repo_id == pull.repo_id, findings.c.signature.in_(digests))
        .where(findings.c.failed_at >= since)
    )
    wanted = around_failures([each.sha for each in remembered], set(failed))
    read = {*known, *(each for each in remembered if each.sha in wanted)}
    return _newest_first(read), len(set(remembered) - read)


def _newest_first(found: Iterable[Commit]) -> list[Commit]:
    return sorted(found, key=lambda each: (each.pushed_at, each.position, each.sha), reverse=True)


async def base_results(
    connection: Connection,
    repo_id: int,
    branch: str,
    shas: Sequence[str],
    families: Collection[str],
) -> tuple[BaseCommit, ...]:
    if not families:
        return tuple(BaseCommit(sha, ()) for sha in shas)
    on_base = (runs.c.repo_id == repo_id) & runs.c.head_sha.in_(shas) & results.is_base_run(branch)
    base_runs: dict[str, list[Run]] = defaultdict(list)
    for run in await load_all(connection, Run, runs.select().where(on_base)):
        base_runs[run.head_sha].append(run)
    wanted = jobs.c.family.in_(families), jobs.c.run_id.in_(sa.select(runs.c.id).where(on_base))
    executions: dict[str, list[Execution]] = defaultdict(list)
    for execution in await results.executions_on(connection, repo_id, shas, *wanted):
        executions[execution.job.head_sha].append(execution)
    return tuple(BaseCommit(sha, slots_of(base_runs[sha], executions[sha])) for sha in shas)


async def sightings(
    connection: Connection, pull: PullRequest, signatures: Collection[str], around: datetime
) -> tuple[Sighting, ...]:
    by_digest = {results.signature_digest(each): each for each in signatures if each}
    if not by_digest:
        return ()
    query = (
        sa.select(findings.c.signature, pulls.c.number, pulls.c.author)
        .distinct()
        .join_from(findings, jobs, jobs.c.id == findings.c.job_id)
        .join(heads, (heads.c.repo_id == jobs.c.repo_id) & (heads.c.sha == jobs.c.head_sha))
        .join(pulls, (pulls.c.repo_id == heads.c.repo_id) & (pulls.c.number == heads.c.number))
        .where(findings.c.repo_id == pull.repo_id, findings.c.signature.in_(by_digest))
        .where(findings.c.failed_at.between(around - SIGHTING_WINDOW, around + SIGHTING_WINDOW))
        .where(pulls.c.number != pull.number, jobs.c.head_sha != pull.head_sha)
    )
    rows = await connection.execute(query)
    return tuple(Sighting(by_digest[digest], number, author) for digest, number, author in rows)


async def issue(connection: Connection, repo_id: int, number: int) -> Issue | None:
    return await load_one(
        connection, Issue, issues.select().where(of_pull(issues, repo_id, number))
    )


async def notices(connection: Connection, repo_id: int) -> tuple[Issue, ...]:
    """Open issues that a maintainer stands behind, under their present title."""
    same = [vetted_issues.c[name] == issues.c[name] for name in ("repo_id", "number", "title")]
    query = sa.select(issues).join(vetted_issues, sa.and_(*same))
    query = query.where(issues.c.repo_id == repo_id, issues.c.open).order_by(issues.c.number)
    return tuple(await load_all(connection, Issue, query))


async def record_vetting(connection: Connection, vetted: Issue, trusted: bool) -> None:
    await connection.execute(
        vetted_issues.delete().where(of_pull(vetted_issues, vetted.repo_id, vetted.number))
    )
    if trusted:
        row = {"repo_id": vetted.repo_id, "number": vetted.number, "title": vetted.title}
        await connection.execute(insert(vetted_issues).values(row))
