"""Finds failures by their words or their signature."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from app.store.database import Connection, load_all
from app.store.results import RUN_OF_JOB
from app.store.tables.facts import heads, jobs, runs
from app.store.tables.findings import findings


@dataclass(frozen=True)
class Match:
    job_id: int
    job: str
    runner: str | None
    head_sha: str
    branch: str | None
    number: int | None  # of the pull request
    headline: str | None
    machine_fault: bool
    at: datetime


async def failures(
    connection: Connection, repo_id: int, words: Sequence[str], signature: str, rows: slice
) -> list[Match]:
    """Newest first."""
    found = sa.select(findings).where(findings.c.repo_id == repo_id)
    found = found.where(findings.c.words.contains(list(words))) if words else found
    found = found.where(findings.c.signature == signature) if signature else found
    page = found.order_by(findings.c.failed_at.desc()).slice(rows.start, rows.stop).subquery()
    number = sa.select(sa.func.min(heads.c.number)).where(
        heads.c.repo_id == repo_id, heads.c.sha == jobs.c.head_sha
    )
    query = (
        sa.select(
            page.c.job_id,
            jobs.c.name.label("job"),
            jobs.c.runner,
            jobs.c.head_sha,
            runs.c.head_branch.label("branch"),
            number.scalar_subquery().label("number"),
            page.c.finding["diagnosis"]["headline"].astext.label("headline"),
            page.c.machine_fault,
            page.c.failed_at.label("at"),
        )
        .join_from(page, jobs, jobs.c.id == page.c.job_id)
        .outerjoin(runs, RUN_OF_JOB)
        .order_by(page.c.failed_at.desc(), page.c.job_id)
    )
    return await load_all(connection, Match, query)
