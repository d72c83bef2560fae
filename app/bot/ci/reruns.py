"""Carries out the verdict's rerun plan, after quarantining any faulty runners."""

from dataclasses import replace

import structlog

from app.bot.ci.quarantine import quarantine
from app.bot.evaluation import Evaluation
from app.github.errors import Refused
from app.model.ci.fleet import UnhealthyRunner
from app.model.ci.reruns import Rerun
from app.runtime.context import Repo
from app.runtime.once import once
from app.store import reruns
from app.store.database import lock

log = structlog.get_logger()


async def act_on_runs(repo: Repo, evaluation: Evaluation) -> bool:
    """Quarantine runners, cancel runs and start reruns, as the verdict asks.

    Return whether the outcome differs from what the verdict shows, which is reruns on their way.
    """
    plan, sent = evaluation.verdict.reruns, evaluation.snapshot.reruns.sent
    changed = [await _quarantine(repo, runner) for runner in evaluation.verdict.unhealthy_runners]
    for run_id, attempt in plan.cancel:
        await _cancel(repo, run_id, attempt)
    changed += [
        await _start(repo, evaluation, rerun, is_new=rerun not in sent) for rerun in plan.start
    ]
    return any(changed)


async def _quarantine(repo: Repo, unhealthy: UnhealthyRunner) -> bool:
    if unhealthy.to_quarantine is None:
        return False
    try:
        await quarantine(repo, unhealthy.to_quarantine, by="warpwatch", why=unhealthy.headline)
    except Refused as refusal:
        log.warning("quarantine refused", runner=unhealthy.name, reason=refusal.reason)
        return False
    return True


async def _start(repo: Repo, evaluation: Evaluation, rerun: Rerun, is_new: bool) -> bool:
    actions = repo.github.actions

    async def send() -> None:
        if rerun.only_job is None:
            await actions.rerun_failed_jobs(rerun.run_id)
        else:
            await actions.rerun_job(rerun.only_job)

    async def happened() -> bool:
        return (await actions.run(rerun.run_id)).attempt > rerun.attempt

    if is_new and not await _reserve_budget(repo, evaluation, rerun):
        return True
    try:
        await once(repo, f"rerun:{rerun.run_id}:{rerun.attempt}", send, happened)
    except Refused as refusal:
        # Also when a person was quicker. Then the next attempt's events follow.
        async with repo.database.transaction() as connection:
            await reruns.record(
                connection, evaluation.pull, replace(rerun, refusal=refusal.reason), repo.now()
            )
        return True
    return False


async def _reserve_budget(repo: Repo, evaluation: Evaluation, rerun: Rerun) -> bool:
    """Record the rerun against the daily budget, or return False if it does not fit.

    This takes a lock, because other pull requests use the same budget at the same time.
    """
    async with repo.database.transaction() as connection:
        await lock(connection, f"budget:{repo.id}")
        total = (
            await reruns.minutes_today(connection, repo.id, repo.now()) + rerun.automatic_minutes
        )
        if rerun.automatic_minutes and total > repo.policy.reruns.minutes_per_day:
            return False
        await reruns.record(connection, evaluation.pull, rerun, repo.now())
        return True


async def _cancel(repo: Repo, run_id: int, attempt: int) -> None:
    actions = repo.github.actions

    async def has_ended() -> bool:
        run = await actions.run(run_id)
        return run.attempt > attempt or run.conclusion is not None

    async def send() -> None:
        # The route cannot name an attempt, and a later one must not be cancelled.
        if not await has_ended():
            await actions.cancel(run_id)

    try:
        await once(repo, f"cancel:{run_id}:{attempt}", send, has_ended)
    except Refused as refusal:
        log.warning("cancel refused", run=run_id, reason=refusal.reason)
