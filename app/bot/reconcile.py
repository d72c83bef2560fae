"""Evaluates a pull request, and makes GitHub match the verdict."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from app.bot.ci.reruns import act_on_runs
from app.bot.closing import handle_ending, has_just_ended
from app.bot.commands.dispatch import run_commands
from app.bot.evaluation import Evaluation, evaluate
from app.bot.evaluation.stack_view import find_fork_point, update_other_members
from app.bot.housekeeping import cla, labels, stale
from app.bot.reporting import rendering
from app.bot.reporting.merge_groups import report_on_groups
from app.bot.reporting.publishing import publish
from app.github.errors import unless_missing
from app.model.commands import Progress
from app.model.github.facts import Head, PullRequest
from app.model.tasks import ReadChange, ReadLog, Reconcile, SyncCommit, Task
from app.model.triage.attribution import Cause
from app.rules.triage.progress import expects_results
from app.runtime.context import Repo
from app.store import commands, facts, pulls, queue
from app.store.pages import verdicts
from app.store.pulls import PullState

# While a command is pending, in case nothing else happens.
COMMAND_POLL = timedelta(minutes=1)


async def reconcile(repo: Repo, task: Reconcile) -> None:
    """Run a pull request's commands and reruns, then update its comment, checks and labels."""
    async with repo.database.reading() as connection:
        unfinished = await commands.unfinished(connection, repo.id, task.number)
        state = await pulls.state(connection, repo.id, task.number)
    new_comments = [comment for comment, progress in unfinished if progress is None]
    pull = await _current_pull(repo, task.number, state, force=bool(new_comments))
    if pull is None or not (pull.open or unfinished or await has_just_ended(repo, pull)):
        return await _stop_reevaluating(repo, task.number)
    if pull.open and state.outdated:  # Results may have been missed. The sync queues this again.
        return await repo.queue(SyncCommit(repo.id, pull.head_sha))
    await cla.update_signatures(repo, pull, new_comments)
    await find_fork_point(repo, pull)
    evaluation = await evaluate(repo, pull)
    if pull.open:
        await repo.queue(*_missing_reads(repo, evaluation), urgency=queue.URGENT)
    still_open = await run_commands(repo, evaluation, unfinished)
    if still_open < len(unfinished):
        # A finished command has changed what the evaluation rests on, so start again.
        async with repo.database.transaction() as connection:
            await pulls.invalidate(connection, [(repo.id, pull.number)])
            return await queue.add(connection, task, urgency=queue.URGENT)
    acted = [
        pull.open and await act_on_runs(repo, evaluation),
        await stale.unmark_if_active(repo, evaluation),
    ]
    if any(acted):
        evaluation = await evaluate(repo, pull)
    return await _report(repo, evaluation, command_pending=bool(still_open))


async def _report(repo: Repo, evaluation: Evaluation, command_pending: bool) -> None:
    """Make the comment, checks and labels show an evaluation, and plan the next one."""
    pull, due = evaluation.pull, []
    if pull.open and evaluation.snapshot.change:
        due.append(await publish(repo, evaluation))
        await labels.update_labels(repo, evaluation)
    await handle_ending(repo, evaluation)
    if pull.open:
        if evaluation.stack:
            await update_other_members(repo, pull, evaluation.verdict, evaluation.stack)
        due.append(await report_on_groups(repo, evaluation))
    await _plan_next_evaluation(repo, evaluation, command_pending, due)


async def reconcile_in_shadow_mode(repo: Repo, task: Reconcile) -> None:
    """Evaluate a pull request and store the verdict for the dashboard. Nothing goes to GitHub."""
    async with repo.database.transaction() as connection:
        # Left open, these commands would all be obeyed on the day that shadow mode ends.
        for comment, _ in await commands.unfinished(connection, repo.id, task.number):
            await commands.record(connection, comment, Progress(), done=True)
        state = await pulls.state(connection, repo.id, task.number)
    pull = await _current_pull(repo, task.number, state)
    if pull is None or not pull.open:
        return await _stop_reevaluating(repo, task.number)
    await cla.read_contributors(repo, pull, again=False)
    evaluation = await evaluate(repo, pull)
    await repo.queue(*_missing_reads(repo, evaluation), urgency=queue.URGENT)
    rendered = rendering.RenderedVerdict(evaluation, repo.settings)
    async with repo.database.transaction() as connection:
        await verdicts.save(connection, repo.id, rendered.to_stored(repo.now()))
    return await _plan_next_evaluation(repo, evaluation, command_pending=False, due=[])


async def _current_pull(
    repo: Repo, number: int, state: PullState, force: bool = False
) -> PullRequest | None:
    """Return the pull request, read again from GitHub after an event or when `force` is set."""
    async with repo.database.reading() as connection:
        stored = await pulls.get(connection, repo.id, number)
    if stored and not force and state.events == state.events_checked:
        return stored
    asked_at = repo.now()
    if (pull := await unless_missing(repo.github.pulls.get(number))) is None:
        return None
    async with repo.database.transaction() as connection:
        head = Head.of(pull)
        await facts.save(connection, [pull, head], read_at=asked_at)
        await pulls.update_state(connection, repo.id, number, events_checked=state.events)
        # We missed the push, or it came before the App did, so we may have missed its results.
        predates_us = state.events_checked == 0 and asked_at - pull.created_at > timedelta(hours=1)
        if stored is None or stored.head_sha != pull.head_sha or predates_us:
            await queue.add(connection, SyncCommit(repo.id, pull.head_sha))
    return pull


def _missing_reads(repo: Repo, evaluation: Evaluation) -> Iterator[Task]:
    """Yield tasks to fetch the diff and the logs that the verdict still lacks."""
    if evaluation.snapshot.change is None:
        yield ReadChange(repo.id, evaluation.pull.number)
    for attempts in evaluation.verdict.jobs:
        yield from (
            ReadLog(repo.id, failure.job.id) for failure in attempts.failures if not failure.finding
        )


async def _plan_next_evaluation(
    repo: Repo, evaluation: Evaluation, command_pending: bool, due: list[datetime | None]
) -> None:
    """Store when, and on which events, the pull request has to be evaluated again."""
    verdict, now = evaluation.verdict, repo.now()
    times = [
        verdict.reevaluate_at if evaluation.pull.open else None,
        *due,
        now + COMMAND_POLL if command_pending else None,
    ]
    rests_on_base = bool(verdict.checks) or any(
        attribution.cause not in (Cause.MACHINE, Cause.NEVER_STARTED)
        for attribution in verdict.attributions
    )
    number, awaits_base = evaluation.pull.number, rests_on_base or _lacks_base_coverage(evaluation)
    async with repo.database.transaction() as connection:
        if awaits_base and not (await pulls.state(connection, repo.id, number)).awaits_base:
            # A result on base that came during this evaluation found nobody waiting for it.
            await queue.add(connection, Reconcile(repo.id, number), urgency=queue.COALESCED)
        await pulls.update_state(
            connection,
            repo.id,
            number,
            reevaluate_at=min(filter(None, times), default=None),
            awaits_base=awaits_base,
            quiet_since=now
            if command_pending or expects_results(evaluation.snapshot, verdict, now)
            else None,
        )


def _lacks_base_coverage(evaluation: Evaluation) -> bool:
    coverage = evaluation.coverage
    if coverage is None or coverage.figures is None:
        return False
    return coverage.figures.base is None or bool(coverage.base_distance or coverage.not_on_base)


async def _stop_reevaluating(repo: Repo, number: int) -> None:
    async with repo.database.transaction() as connection:
        await pulls.update_state(connection, repo.id, number, reevaluate_at=None, quiet_since=None)
