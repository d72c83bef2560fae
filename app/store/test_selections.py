"""Stores what pull requests left out, and the misses that base then found."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from pyroaring import BitMap, FrozenBitMap
from sqlalchemy.dialects.postgresql import insert

from app.model.ci.runs import Run
from app.model.reports.test_selection import Miss, ShardSelection
from app.store.database import Connection, among, load_all
from app.store.tables.facts import pulls, runs
from app.store.tables.findings import findings
from app.store.tables.reports import test_reports, tests
from app.store.tables.test_selection import selection_misses, test_selections
from app.store.test_results import ReportOrigin, digest_of

MAX_MISSES = 10_000


@dataclass(frozen=True)
class Savings:
    shadow: bool
    commits: int
    seconds: float


async def save(connection: Connection, selection: ShardSelection) -> None:
    """Store a shard's selection in place of an earlier attempt's."""
    await connection.execute(
        insert(test_selections)
        .values(vars(selection))
        .on_conflict_do_update(
            index_elements=list(test_selections.primary_key),
            set_=vars(selection),
            where=test_selections.c.created_at <= selection.created_at,
        )
    )


async def on(connection: Connection, repo_id: int, sha: str) -> tuple[ShardSelection, ...]:
    table = test_selections.c
    query = test_selections.select().where(table.repo_id == repo_id, table.head_sha == sha)
    return tuple(await load_all(connection, ShardSelection, query.order_by(table.name)))


async def record_misses(connection: Connection, origin: ReportOrigin, run: Run) -> None:
    """Record the new failures in a base report that a merged pull request had left out."""
    reports = test_reports.c
    ours = reports.repo_id == origin.repo_id
    own = sa.select(reports.failed).where(ours, reports.source == origin.source)
    if not (failed := await connection.scalar(own)):
        return
    of_workflow = sa.select(runs.c.head_sha, runs.c.created_at).where(
        runs.c.repo_id == run.repo_id,
        runs.c.path == run.path,
        runs.c.head_branch == run.head_branch,
        runs.c.created_at <= run.created_at,
        runs.c.head_sha != run.head_sha,
    )
    same_job = ours, reports.family == origin.family, reports.base_branch == origin.base_branch
    reported = of_workflow.where(sa.exists().where(*same_job, reports.head_sha == runs.c.head_sha))
    last = (await connection.execute(reported.order_by(runs.c.created_at.desc()).limit(1))).first()
    merges = [run.head_sha]
    if last:  # Base's runs of the commits in between may have been cancelled.
        merges += await connection.scalars(of_workflow.where(runs.c.created_at > last.created_at))
        before = sa.select(reports.failed).where(*same_job, reports.head_sha == last.head_sha)
        failed -= BitMap().union(*await connection.scalars(before))
    selections = test_selections.c
    merged = sa.select(pulls.c.number, selections.left_out).where(
        pulls.c.repo_id == run.repo_id,
        pulls.c.merged_as.in_(merges),
        selections.repo_id == run.repo_id,
        selections.head_sha == pulls.c.head_sha,
        selections.family == origin.family,
        ~selections.shadow,
    )
    common = {"repo_id": run.repo_id, "head_sha": run.head_sha, "job_id": origin.job_id}
    if rows := [
        {**common, "test": test, "number": pull.number, "created_at": origin.created_at}
        for pull in await connection.execute(merged)
        for test in failed & pull.left_out
    ]:
        await connection.execute(insert(selection_misses).on_conflict_do_nothing(), rows)


async def misses(connection: Connection, repo_id: int, until: datetime) -> list[Miss]:
    """List the misses, newest first. The tests that a bad GPU took down are none."""
    table = selection_misses.c
    by_machine = sa.exists().where(findings.c.job_id == table.job_id, findings.c.machine_fault)
    query = (
        sa.select(tests.c.name.label("test"), table.number, table.head_sha, table.created_at)
        .where(table.repo_id == repo_id, table.created_at <= until, ~by_machine)
        .where(tests.c.repo_id == repo_id, tests.c.number == table.test)
        .order_by(table.created_at.desc(), table.test)
    )
    return await load_all(connection, Miss, query.limit(MAX_MISSES))


async def savings(connection: Connection, repo_id: int, since: datetime) -> list[Savings]:
    table = test_selections.c
    query = sa.select(
        table.shadow,
        sa.func.count(table.head_sha.distinct()).label("commits"),
        sa.func.sum(table.seconds_saved).label("seconds"),
    )
    query = query.where(table.repo_id == repo_id, table.created_at >= since)
    return await load_all(connection, Savings, query.group_by(table.shadow))


async def missed_in_shadow(connection: Connection, repo_id: int, since: datetime) -> int:
    table = test_selections.c
    query = sa.select(table.missed).where(table.repo_id == repo_id, table.created_at >= since)
    return sum(map(len, await connection.scalars(query.where(table.shadow))))


async def numbers_of(connection: Connection, repo_id: int, names: Iterable[str]) -> FrozenBitMap:
    """Look up tests that a report has named before."""
    named = among(tests.c.digest, map(digest_of, names))
    query = sa.select(tests.c.number).where(tests.c.repo_id == repo_id)
    return FrozenBitMap(await connection.scalars(query.where(named)))
