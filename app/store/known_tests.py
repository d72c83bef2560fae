"""Loads the test reports of a base branch, from which its flaky tests are found."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa
from pyroaring import BitMap

from app.model.reports.test_reports import TestReport
from app.store.database import Connection, among, load_all
from app.store.tables.reports import test_reports, tests
from app.store.test_results import MAX_REPORTS_IN_A_HISTORY, ON_HEALTHY_MACHINE, digest_of


async def base_reports(
    connection: Connection, repo_id: int, branch: str, since: datetime
) -> list[TestReport]:
    """List the branch's latest reports from healthy machines, oldest first."""
    table = test_reports.c
    query = test_reports.select().where(table.repo_id == repo_id, table.base_branch == branch)
    query = query.where(table.created_at >= since, ON_HEALTHY_MACHINE)
    newest = query.order_by(table.created_at.desc()).limit(MAX_REPORTS_IN_A_HISTORY)
    return (await load_all(connection, TestReport, newest))[::-1]


async def commits_that_retried(
    connection: Connection, repo_id: int, branch: str, names: Collection[str], since: datetime
) -> set[str]:
    """Find the commits on which one of these tests passed on a retry within its job."""
    if not names:
        return set()
    named = sa.select(tests.c.number).where(
        tests.c.repo_id == repo_id, among(tests.c.digest, map(digest_of, names))
    )
    wanted, table = BitMap(await connection.scalars(named)), test_reports.c
    query = sa.select(table.head_sha, table.flaky).where(
        table.repo_id == repo_id, table.base_branch == branch, table.created_at >= since
    )
    rows = await connection.execute(query.where(table.flaky != BitMap()))
    return {row.head_sha for row in rows if row.flaky.intersect(wanted)}
