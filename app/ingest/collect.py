"""Collects a workflow run: fetches its jobs from GitHub, and reads the reports in its artifacts."""

import re
from contextlib import suppress
from dataclasses import replace
from tempfile import NamedTemporaryFile

from app.analysis.coverage.reading import is_named_for_coverage
from app.analysis.logs.bare_messages import shows_machine_fault
from app.analysis.reports.artifact import ArtifactContents, read_artifact
from app.github.errors import Refused, TooLarge
from app.ingest import follow_up
from app.ingest.deleted_runs import drop_if_deleted
from app.ingest.reports import ReportSaver
from app.model.ci.diagnostic_runs import run_title
from app.model.ci.runs import PULL_EVENTS, Artifact, Conclusion, Job, Run, Status
from app.model.errors import BadInput
from app.model.reports.manifest import DiagnosticResult
from app.model.tasks import CollectRun, ReadLog, Reconcile, TrackFlakes, WatchBase
from app.model.trunk.breaks import PROBE_PREFIX
from app.rules.ci.whole_runs import is_held_open
from app.rules.reports import artifacts as artifact_rules
from app.rules.trunk import search
from app.runtime.context import Repo
from app.runtime.process_pool import read_in_subprocess
from app.store import artifacts, breaks, diagnostic_runs, facts, queue, results

MAX_WORKFLOW_BYTES = 2**20
MAX_CANCELLED_JOBS = 30
_CHECKS_OUT_HEAD = re.compile(rb"^\s*ref:.*(pull_request\.head\.(sha|ref)|github\.head_ref)", re.M)


async def collect_run(repo: Repo, task: CollectRun) -> None:
    try:
        await _collect(repo, task)
    except Refused as refusal:
        if not (refusal.missing and await drop_if_deleted(repo, task.run_id)):
            raise


async def _collect(repo: Repo, task: CollectRun) -> None:
    async with repo.database.reading() as connection:
        run = await results.newest_attempt(connection, task.run_id)
        if run is None or (run.id, run.attempt) in await results.collected(connection, [run.id]):
            return
        if run.status != Status.DONE and await results.has_running_job(connection, run):
            return  # The event for its end queues this task again.
        jobs = await results.jobs_of(connection, run)
    finished = run.status == Status.DONE
    if finished:
        jobs = await _sync_jobs(repo, run)
    elif not is_held_open(jobs, repo.policy, repo.now()):
        return  # A later event queues this task again.
    if run.event == "workflow_dispatch" and run.path.endswith(
        f"/{repo.policy.reruns.diagnose_workflow}"
    ):
        await _collect_diagnostics(repo, run)
        await _collect_probe(repo, run, jobs)
    else:
        await _collect_reports(repo, run, jobs)
    tested_merge = finished and await _tested_a_merge(repo, run)
    async with repo.database.transaction() as connection:
        if finished:
            await results.mark_collected(connection, run, tested_merge)
        if not run.from_fork and run.event not in PULL_EVENTS and repo.is_trunk(run.head_branch):
            await queue.add(connection, *_may_have_timed_out(jobs))
        if repo.policy.flaky.issues and run.of_branch:
            await queue.add(connection, TrackFlakes(repo.id), urgency=queue.HOURLY)
        await follow_up.reconcile_affected_by(connection, repo.id, run.head_sha, run, queue.URGENT)


def _may_have_timed_out(jobs: list[Job]) -> list[ReadLog]:
    """GitHub lists a job that hit its time limit as cancelled. The longest are the likeliest."""
    cancelled = [
        job
        for job in jobs
        if job.conclusion == Conclusion.CANCELLED and job.runner and not job.clone
    ]
    longest = sorted(cancelled, key=lambda job: (job.attempt, job.minutes), reverse=True)
    return [ReadLog(job.repo_id, job.id) for job in longest[:MAX_CANCELLED_JOBS]]


async def _sync_jobs(repo: Repo, run: Run) -> list[Job]:
    """Fetch and store a run's jobs, because their events may be late or lost."""
    asked_at = repo.now()
    jobs = await repo.github.actions.jobs(run.id)
    async with repo.database.transaction() as connection:
        await facts.save(connection, jobs, read_at=asked_at)
        tasks = await follow_up.of_results(connection, jobs)
        await queue.add_each(
            connection,
            ((task, urgency) for task, urgency in tasks if not isinstance(task, CollectRun)),
        )
    return jobs


async def _collect_reports(repo: Repo, run: Run, jobs: list[Job]) -> None:
    async with repo.database.transaction() as connection:
        seen = [
            artifact
            for artifact in await artifacts.on(connection, repo.id, run.head_sha)
            if artifact.run_id == run.id
        ]
    known, spent = (
        {artifact.id for artifact in seen},
        sum(artifact.size for artifact in seen if artifact.downloaded),
    )
    saver = ReportSaver(repo, run.head_sha, run)
    listed = [
        artifact
        for artifact in await repo.github.actions.artifacts(run.id)
        if artifact.id not in known
    ]
    for artifact in sorted(listed, key=lambda artifact: artifact.size):
        wanted = artifact_rules.may_hold_reports(artifact)
        skipped = artifact_rules.why_skipped(artifact, spent) if wanted else None
        if skipped and not artifact.expired and is_named_for_coverage(artifact.name):
            await saver.save_artifact(run, artifact, ArtifactContents(problems=(skipped,)), [])
            continue
        if skipped or not wanted:
            async with repo.database.transaction() as connection:
                await artifacts.save(connection, run, artifact, problem=skipped)
            continue
        spent += artifact.size
        contents = await _read(repo, artifact)
        owners = artifact_rules.possible_owners(artifact, jobs, contents.manifest)
        if all(job.status == Status.DONE for job in owners):
            await saver.save_artifact(run, artifact, contents, owners)


async def _read(repo: Repo, artifact: Artifact) -> ArtifactContents:
    with NamedTemporaryFile() as file:
        try:
            await repo.github.actions.download_artifact(artifact.id, file, artifact_rules.MAX_BYTES)
            return await read_in_subprocess(read_artifact, file.name, artifact.name)
        except TooLarge:
            problem = f"it is larger than the limit of {artifact_rules.MAX_BYTES >> 20} MiB"
        except Refused as refusal:
            problem = "it is gone" if refusal.missing else refusal.reason
        except BadInput as error:
            problem = str(error)
    return ArtifactContents(problems=(problem,))


async def _collect_diagnostics(repo: Repo, run: Run) -> None:
    number = run.title.rpartition(" ")[2]
    if (
        run.status != Status.DONE
        or not number.isdecimal()
        or run.title != run_title(int(number[:18]))
    ):
        return
    async with repo.database.transaction() as connection:
        asked = await diagnostic_runs.get(connection, repo.id, int(number))
    if asked is None:
        return
    found = await _diagnostic_results(repo, run)
    async with repo.database.transaction() as connection:
        await diagnostic_runs.save(connection, replace(asked, url=run.url, results=tuple(found)))
        await queue.add(connection, Reconcile(repo.id, asked.number), urgency=queue.URGENT)


async def _collect_probe(repo: Repo, run: Run, jobs: list[Job]) -> None:
    """Store the results of a run that a search for a culprit started."""
    break_id = run.title.removeprefix(run_title(PROBE_PREFIX)).partition("-")[0]
    async with repo.database.transaction() as connection:
        probes = await breaks.probes_of(connection, repo.id, break_id)
    probe = next((probe for probe in probes if run_title(probe.name) == run.title), None)
    # On another branch, the workflow could be anybody's.
    is_ours = run.head_branch == repo.repository.default_branch
    if probe is None or probe.finished or run.status != Status.DONE or not is_ours:
        return
    found = await _diagnostic_results(repo, run)
    messages = "\n".join(result.message for result in found)
    if await read_in_subprocess(shows_machine_fault, messages):
        found = []
    done = search.finished(probe, found, sum(job.minutes for job in jobs))
    async with repo.database.transaction() as connection:
        await breaks.save_probe(connection, repo.id, replace(done, url=run.url))
        await queue.add(connection, WatchBase(repo.id))


async def _diagnostic_results(repo: Repo, run: Run) -> list[DiagnosticResult]:
    listed = (await repo.github.actions.artifacts(run.id))[:5]
    return [result for artifact in listed for result in (await _read(repo, artifact)).diagnostics]


async def _tested_a_merge(repo: Repo, run: Run) -> bool:
    """Return whether the run tested a merge of the head into base.

    A `pull_request` run does, unless its workflow checks out the head.
    """
    workflow = None
    if run.event == "pull_request" and run.path:
        with suppress(TooLarge):
            workflow = await repo.github.contents.read(run.path, run.head_sha, MAX_WORKFLOW_BYTES)
    return run.event == "pull_request" and not _CHECKS_OUT_HEAD.search(workflow or b"")
