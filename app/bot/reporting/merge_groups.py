"""Reports on the commits that GitHub's merge queue tests. It waits for our checks there too."""

from dataclasses import replace
from datetime import datetime

from app.bot.evaluation import Evaluation
from app.bot.reporting.check_runs import publish_check
from app.bot.reporting.rendering import RenderedVerdict
from app.model.changes.diff import Diff
from app.model.changes.pull_changes import Change
from app.model.github.check_runs import CheckState
from app.model.github.facts import MergeGroup
from app.model.tasks import ReadLog
from app.rules.decide import decide
from app.rules.triage.missing_ci import MAX_CI_START_DELAY
from app.runtime.context import Repo
from app.store import merges, snapshots


async def evaluate_group(repo: Repo, evaluation: Evaluation, group: MergeGroup) -> Evaluation:
    """Evaluate the runs on a merge queue commit as if it were the pull request's head."""
    now, pull = repo.now(), replace(evaluation.pull, head_sha=group.head_sha)
    diff = evaluation.snapshot.change.diff if evaluation.snapshot.change else Diff()
    async with repo.database.snapshot() as connection:
        snapshot = await snapshots.load(
            connection, repo.repository, pull, now, change=Change(group.base_sha, diff)
        )
    # The queue's runs are never rerun, so no failure there is worth waiting on.
    no_reruns = repo.policy.reruns.model_copy(update={"enabled": False})
    verdict = decide(snapshot, repo.policy.model_copy(update={"reruns": no_reruns}), now)
    if not (snapshot.runs or snapshot.checks) and now < group.created_at + MAX_CI_START_DELAY:
        verdict = replace(
            verdict,
            waiting_for=("CI to start",),
            reevaluate_at=group.created_at + MAX_CI_START_DELAY,
        )
    # Blockers, coverage and the CLA are about the change itself, and hold as on its head.
    # The queue starts other workflows than a pull request does, and waits for its own checks.
    verdict = replace(verdict, blockers=evaluation.verdict.blockers, missing=())
    return Evaluation(snapshot, verdict, evaluation.coverage, housekeeping=evaluation.housekeeping)


async def report_on_groups(repo: Repo, evaluation: Evaluation) -> datetime | None:
    """Publish our check runs on its merge queue commits. Return when to evaluate them again."""
    async with repo.database.reading() as connection:
        groups = await merges.live_groups(connection, repo.id, evaluation.pull.number)
    times = []
    for group in groups:
        queued = await evaluate_group(repo, evaluation, group)
        failures = (failure for attempts in queued.verdict.jobs for failure in attempts.failures)
        await repo.queue(
            *(ReadLog(repo.id, failure.job.id) for failure in failures if not failure.finding)
        )
        for check in RenderedVerdict(queued, repo.settings, repo.services.public_url).check_runs():
            # A failure removes the pull request from the queue, so wait for the final verdict.
            early = check.name == "warpwatch" and queued.verdict.waiting_for
            state = CheckState.PENDING if early else check.state
            await publish_check(
                repo,
                evaluation.pull.number,
                replace(check, state=state, buttons=(), annotations=()),
            )
        times.append(queued.verdict.reevaluate_at)
    return min(filter(None, times), default=None)
