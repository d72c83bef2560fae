"""Loads runs and jobs, and stores what was read from their logs and artifacts."""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.model.ci.diagnostic_runs import run_title
from app.model.ci.runs import BRANCH_EVENTS, INDIRECT_EVENTS, Check, Job, Run, Status
from app.model.tasks import ReadLog
from app.model.triage.diagnosis import Fault
from app.model.triage.evidence import Execution, Finding, Reported
from app.model.triage.search import words_of
from app.store.database import Connection, among, load_all, load_one, loaded
from app.store.tables.facts import checks, jobs, runs
from app.store.tables.findings import artifacts, collections, findings, workflows

_NOTHING = Reported()


def is_base_run(branch: str) -> sa.ColumnElement[bool]:
    return runs.c.event.in_(BRANCH_EVENTS) & ~runs.c.from_fork & (runs.c.head_branch == branch)


def is_base_evidence(branch: str) -> sa.ColumnElement[bool]:
    """Match the runs that tested the branch's own code, whatever event started them."""
    other_code = sa.exists().where(
        workflows.c.repo_id == runs.c.repo_id,
        workflows.c.path == runs.c.path,
        ~workflows.c.tests_own_commit,
    )
    diagnostic = runs.c.title.startswith(run_title(0).removesuffix("0"))
    indirect = runs.c.event.in_(INDIRECT_EVENTS) & ~other_code & ~diagnostic
    direct = runs.c.event.in_(BRANCH_EVENTS)
    return (direct | indirect) & ~runs.c.from_fork & (runs.c.head_branch == branch)


async def job(connection: Connection, job_id: int) -> Job | None:
    return await load_one(connection, Job, jobs.select().where(jobs.c.id == job_id))


async def newest_attempt(connection: Connection, run_id: int) -> Run | None:
    query = runs.select().where(runs.c.id == run_id).order_by(runs.c.attempt.desc()).limit(1)
    return await load_one(connection, Run, query)


async def jobs_of(connection: Connection, run: Run) -> list[Job]:
    """List a run's jobs, from all of its attempts."""
    query = jobs.select().where(jobs.c.repo_id == run.repo_id, jobs.c.head_sha == run.head_sha)
    return await load_all(connection, Job, query.where(jobs.c.run_id == run.id).order_by(jobs.c.id))


async def has_running_job(connection: Connection, run: Run) -> bool:
    of_run = jobs.c.repo_id == run.repo_id, jobs.c.head_sha == run.head_sha, jobs.c.run_id == run.id
    running = sa.exists().where(*of_run, jobs.c.status == Status.RUNNING)
    return bool(await connection.scalar(sa.select(running)))


async def runs_on(connection: Connection, repo_id: int, sha: str) -> list[Run]:
    query = runs.select().where(runs.c.repo_id == repo_id, runs.c.head_sha == sha)
    return await load_all(connection, Run, query.order_by(runs.c.id, runs.c.attempt))


async def forget_run(connection: Connection, run: Run) -> None:
    of_run = jobs.c.repo_id == run.repo_id, jobs.c.head_sha == run.head_sha, jobs.c.run_id == run.id
    await connection.execute(jobs.delete().where(*of_run))
    await connection.execute(runs.delete().where(runs.c.id == run.id))


async def checks_on(connection: Connection, repo_id: int, sha: str) -> list[Check]:
    query = checks.select().where(checks.c.repo_id == repo_id, checks.c.head_sha == sha)
    return await load_all(connection, Check, query.order_by(checks.c.name))


async def executions_on(
    connection: Connection, repo_id: int, shas: Collection[str], *only: sa.ColumnElement[bool]
) -> list[Execution]:
    query = (
        sa.select(jobs, findings.c.finding)
        .outerjoin(findings, findings.c.job_id == jobs.c.id)
        .where(jobs.c.repo_id == repo_id, among(jobs.c.head_sha, shas), *only)
    )
    rows = (await connection.execute(query)).all()
    reported = await _reported(connection, repo_id, shas, [row.id for row in rows])
    return [
        Execution(job, row.finding, reported[job.id])
        for job, row in zip(loaded(Job, rows), rows, strict=True)
    ]


async def _reported(
    connection: Connection, repo_id: int, shas: Collection[str], job_ids: list[int]
) -> dict[int, Reported]:
    query = sa.select(artifacts.c.job_id, artifacts.c.reported).where(
        artifacts.c.repo_id == repo_id,
        among(artifacts.c.head_sha, shas),
        among(artifacts.c.job_id, job_ids),
        artifacts.c.reported.is_not(None),
    )
    by_job: dict[int, Reported] = defaultdict(lambda: _NOTHING)
    for job_id, reported in await connection.execute(query.order_by(artifacts.c.id)):
        by_job[job_id] += reported
    return by_job


async def has_final_finding(connection: Connection, job_id: int) -> bool:
    final = sa.exists().where(findings.c.job_id == job_id, findings.c.retry_at.is_(None))
    return bool(await connection.scalar(sa.select(final)))


async def take_logs_to_retry(
    connection: Connection, now: datetime, next_try: datetime
) -> list[ReadLog]:
    """Return a task for each missing log whose next try is due."""
    return await _retry_logs(connection, next_try, findings.c.retry_at <= now)


async def retry_missing_logs(
    connection: Connection, repo_id: int, shas: Collection[str], next_try: datetime
) -> list[ReadLog]:
    """Return a task for each log that is still awaited, or that was given up on these commits."""
    on_commits = sa.select(jobs.c.id).where(jobs.c.repo_id == repo_id, among(jobs.c.head_sha, shas))
    undiagnosed = findings.c.finding["diagnosis"].astext.is_(None)
    given_up = findings.c.job_id.in_(on_commits.where(jobs.c.runner.is_not(None))) & undiagnosed
    awaited = (findings.c.repo_id == repo_id) & findings.c.retry_at.is_not(None)
    return [
        task
        for which in (given_up, awaited)
        for task in await _retry_logs(connection, next_try, which)
    ]


async def _retry_logs(
    connection: Connection, next_try: datetime, which: sa.ColumnElement[bool]
) -> list[ReadLog]:
    statement = findings.update().where(which).values(retry_at=next_try)
    rows = await connection.execute(statement.returning(findings.c.repo_id, findings.c.job_id))
    return [ReadLog(*row) for row in rows]


async def with_other_status(connection: Connection, reported: Collection[Job]) -> list[Job]:
    """Return those of these jobs that are stored as not started, but for another reason."""
    if not reported:
        return []
    query = sa.select(jobs.c.id, jobs.c.status).where(jobs.c.id.in_({job.id for job in reported}))
    stored = {row.id: row.status for row in await connection.execute(query)}
    return [
        job for job in reported if stored[job.id] != job.status and not stored[job.id].has_started
    ]


async def save_finding(
    connection: Connection,
    job: Job,
    finding: Finding,
    now: datetime,
    retry_at: datetime | None = None,
) -> None:
    """Store what a job's log shows. With `retry_at`, the log was missing and may still come."""
    diagnosis = finding.diagnosis
    statement = insert(findings).values(
        job_id=job.id,
        repo_id=job.repo_id,
        finding=finding,
        signature=signature_digest(diagnosis.signature) if diagnosis else "",
        machine_fault=diagnosis is not None and diagnosis.fault == Fault.MACHINE,
        failed_at=job.completed_at or now,
        words=words_of(diagnosis),
        retry_at=retry_at,
    )
    replaced = {column.name: column for column in statement.excluded if column.name != "job_id"}
    await connection.execute(
        statement.on_conflict_do_update(
            index_elements=["job_id"], set_=replaced, where=findings.c.retry_at.is_not(None)
        )
    )


def signature_digest(signature: str) -> str:
    return signature and hashlib.blake2b(signature.encode(), digest_size=12).hexdigest()


async def collected(connection: Connection, run_ids: Collection[int]) -> frozenset[tuple[int, int]]:
    rows = await connection.execute(collections.select().where(collections.c.run_id.in_(run_ids)))
    return frozenset((row.run_id, row.attempt) for row in rows)


async def tested_a_merge(connection: Connection, candidates: Collection[Run]) -> list[Run]:
    """Return the runs that tested a merge into base.

    A `pull_request` run is assumed to have done so until it is collected.
    """
    ours = collections.c.run_id.in_({run.id for run in candidates})
    query = sa.select(collections.c.run_id).where(ours, ~collections.c.tested_merge)
    on_head = set(await connection.scalars(query))
    return [run for run in candidates if run.event == "pull_request" and run.id not in on_head]


async def mark_collected(connection: Connection, run: Run, tested_merge: bool) -> None:
    statement = insert(collections).values(
        run_id=run.id, attempt=run.attempt, repo_id=run.repo_id, tested_merge=tested_merge
    )
    await connection.execute(statement.on_conflict_do_nothing())
