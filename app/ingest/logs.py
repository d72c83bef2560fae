"""Fetches and reads a failed job's log. Only the finding is kept."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from tempfile import NamedTemporaryFile

from app.analysis.logs.job_log import ending_in, read_job_log
from app.github.errors import Refused, TooLarge, Unavailable
from app.ingest import follow_up
from app.model.ci.runs import Conclusion, Job
from app.model.errors import BadInput
from app.model.tasks import ReadLog
from app.model.triage.diagnosis import CustomPattern, Fault
from app.model.triage.evidence import Ending, Finding
from app.rules.ci.gpu_jobs import is_gpu_job
from app.runtime.context import Repo
from app.runtime.process_pool import read_in_subprocess
from app.store import queue, repos, results

MAX_LOG_BYTES = 2**30
# A log can appear minutes after its job has ended. At first the verdict waits for it. After that
# the verdict says that it is missing, and the sweep keeps asking.
MAX_VERDICT_WAIT = timedelta(minutes=1)
MAX_LOG_DELAY = timedelta(hours=6)
MAX_RETRY_WAIT = timedelta(hours=1)


@dataclass
class _LogMissing(Exception):
    ending: Ending | None


async def read_log(repo: Repo, task: ReadLog) -> None:
    async with repo.database.reading() as connection:
        job = await results.job(connection, task.job_id)
        if job is None or await results.has_final_finding(connection, job.id):
            return
    try:
        finding, retry_at = await _read_finding(repo, job), None
    except _LogMissing as missing:
        finding, retry_at = Finding(ending=missing.ending), _next_try(job, repo.now())
    # Quarantine needs to know who else is online before the verdict asks for a rerun.
    machine_fault = finding.diagnosis is not None and finding.diagnosis.fault == Fault.MACHINE
    listing = (
        await repo.github.runners.listing()
        if machine_fault and repo.policy.quarantine.label
        else None
    )
    async with repo.database.transaction() as connection:
        if listing:
            await repos.update(connection, repo.id, listing=listing, listed_at=repo.now())
        await results.save_finding(connection, job, finding, repo.now(), retry_at)
        run = await results.newest_attempt(connection, job.run_id)
        await follow_up.reconcile_affected_by(connection, repo.id, job.head_sha, run, queue.URGENT)


def _next_try(job: Job, now: datetime) -> datetime | None:
    """Return when to ask for a missing log again, or None to give up."""
    age = now - (job.completed_at or job.created_at)
    if age < MAX_VERDICT_WAIT:
        raise Unavailable("the log is not there yet")
    return now + min(age / 4, MAX_RETRY_WAIT) if age < MAX_LOG_DELAY else None


async def _read_finding(repo: Repo, job: Job) -> Finding:
    if job.conclusion == Conclusion.CANCELLED and job.runner is None:
        return Finding()
    # A failed step means that the job ended by itself. Otherwise GitHub ended it, and says why.
    ending = (
        None
        if job.conclusion == Conclusion.FAILED and job.failed_steps
        else await _ending(repo, job)
    )
    if job.conclusion == Conclusion.CANCELLED and ending != Ending.TIMED_OUT:
        return Finding(ending=ending)
    with NamedTemporaryFile() as log:
        try:
            await repo.github.actions.download_log(job.id, log, MAX_LOG_BYTES)
            patterns = [CustomPattern(**dict(pattern)) for pattern in repo.policy.logs.patterns]
            gpu_job = is_gpu_job(repo.policy.jobs, job.workflow, job.name, job.hardware)
            finding = await read_in_subprocess(read_job_log, log.name, job, patterns, gpu_job)
            return replace(finding, ending=ending)
        except (BadInput, TooLarge):
            return Finding(ending=ending)
        except Refused as refusal:
            ending = ending or await _ending(repo, job)
            if refusal.status == 404 and ending in (None, Ending.TIMED_OUT) and job.runner:
                raise _LogMissing(ending) from None
            return Finding(ending=ending)


async def _ending(repo: Repo, job: Job) -> Ending | None:
    try:
        return ending_in(await repo.github.actions.annotations(job.id))
    except Refused:
        return None
