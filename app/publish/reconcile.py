"""Looks at a pull request, and makes GitHub match the verdict."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import structlog

from app.github.errors import Refused
from app.model.commands import Progress
from app.model.facts import Head, PullRequest
from app.model.housekeeping import UNMERGED
from app.model.tasks import ReadChange, ReadLog, Reconcile, SyncCommit, Task
from app.model.triage import Cause
from app.publish import report
from app.publish.commands.dispatch import obey
from app.publish.context import Repo
from app.publish.housekeeping import branches, cla, labels, stale
from app.publish.kept_check import show_check
from app.publish.kept_comment import KeptComment
from app.publish.look import Look, look_at
from app.publish.merge_groups import report_on_groups
from app.publish.reruns import act_on_runs
from app.publish.stack_view import find_fork_point, tell_the_others
from app.store import commands, facts, landings, pulls, queue, upkeep
from app.store.pages import verdicts
from app.verdict.progress import expects_results

log = structlog.get_logger()

# While a command is pending, in case nothing else happens.
COMMAND_POLL = timedelta(minutes=1)


async def reconcile(repo: Repo, task: Reconcile) -> None:
    async with repo.database.transaction() as connection:
        orders = await commands.unfinished(connection, repo.id, task.number)
    pull = await _current(repo, task.number, for_sure=bool(orders))
    if pull is None or not (pull.open or orders or await _has_just_ended(repo, pull)):
        return await _rest(repo, task.number)
    await cla.catch_up(repo, pull, [comment for comment, progress in orders if progress is None])
    look = await look_at(repo, pull)
    if await find_fork_point(repo, pull, look.stack):
        look = await look_at(repo, pull)
    if pull.open:
        await repo.queue(*_unread(repo, look), pace=queue.URGENT)
    pending = await obey(repo, look, orders)
    if orders:
        look = await look_at(repo, await _current(repo, pull.number) or pull)
    if look.pull.open and await act_on_runs(repo, look):
        look = await look_at(repo, look.pull)
    if await stale.revive(repo, look):
        look = await look_at(repo, look.pull)
    if look.pull.open and look.snapshot.change:
        await _show(repo, look)
        await labels.keep_labels(repo, look)
    await _note_ending(repo, look)
    if look.stack and look.pull.open:
        await tell_the_others(repo, look.pull, look.verdict, look.stack)
    queue_due = await report_on_groups(repo, look) if look.pull.open else None
    return await _plan_next_look(repo, look, pending, queue_due)


async def rehearse(repo: Repo, task: Reconcile) -> None:
    """In shadow mode: judge it for the pages alone."""
    async with repo.database.transaction() as connection:
        # Left open, these commands would all be obeyed on the day that shadow mode ends.
        for comment, _ in await commands.unfinished(connection, repo.id, task.number):
            await commands.record(connection, comment, Progress(), done=True)
    pull = await _current(repo, task.number)
    if pull is None or not pull.open:
        return await _rest(repo, task.number)
    await cla.read_contributors(repo, pull, again=False)
    look = await look_at(repo, pull)
    await repo.queue(*_unread(repo, look), pace=queue.URGENT)
    shown = report.Report(look, repo.policy, repo.settings.problems)
    async with repo.database.transaction() as connection:
        await verdicts.keep(connection, repo.id, shown.kept(repo.now()))
    return await _plan_next_look(repo, look, command_pending=False, queue_due=None)


async def _current(repo: Repo, number: int, for_sure: bool = False) -> PullRequest | None:
    """Events are hints. After one, and before any command, ask GitHub."""
    async with repo.database.transaction() as connection:
        state = await pulls.state(connection, repo.id, number)
        stored = await pulls.get(connection, repo.id, number)
    if stored and not for_sure and state.events == state.events_checked:
        return stored
    asked_at = repo.now()
    try:
        pull = await repo.github.pulls.get(number)
    except Refused as refusal:
        if refusal.missing:
            return None
        raise
    async with repo.database.transaction() as connection:
        head = Head(repo.id, number, pull.head_sha, pull.updated_at)
        await facts.save(connection, [pull, head], read_at=asked_at)
        await pulls.update_state(connection, repo.id, number, events_checked=state.events)
        if stored is None or stored.head_sha != pull.head_sha:
            # We missed the push, so we may have missed its results.
            await queue.add(connection, SyncCommit(repo.id, pull.head_sha))
    return pull


async def _has_just_ended(repo: Repo, pull: PullRequest) -> bool:
    """A closed pull request gets one last look, and another if it lands after all."""
    async with repo.database.transaction() as connection:
        ending = await landings.commit_of(connection, pull) or UNMERGED
        return (await upkeep.get(connection, repo.id, pull.number)).ended_as != ending


async def _note_ending(repo: Repo, look: Look) -> None:
    pull = look.pull
    ending = None if pull.open else look.landed_as or UNMERGED
    async with repo.database.transaction() as connection:
        if (await upkeep.get(connection, repo.id, pull.number)).ended_as == ending:
            return
    if ending:
        await _show(repo, look)
    if look.landed_as and repo.policy.labels.merged:
        await labels.give(repo, pull, [repo.policy.merge.merged_label])
    if look.landed_as and repo.policy.branches.delete_merged:
        await branches.delete_branches(repo, pull)
    async with repo.database.transaction() as connection:
        await upkeep.update(connection, repo.id, pull.number, ended_as=ending)


def _unread(repo: Repo, look: Look) -> Iterator[Task]:
    if look.snapshot.change is None:
        yield ReadChange(repo.id, look.pull.number)
    for slot in look.verdict.slots:
        yield from (ReadLog(repo.id, each.job.id) for each in slot.failures if not each.finding)


async def _show(repo: Repo, look: Look) -> None:
    pull, comment = look.pull, KeptComment(repo, look.pull.number, "verdict")
    shown = report.Report(look, repo.policy, repo.settings.problems, repo.services.public_url)
    async with repo.database.transaction() as connection:
        muted = (await pulls.state(connection, repo.id, pull.number)).muted
        await verdicts.keep(connection, repo.id, shown.kept(repo.now()))
    try:
        if muted or pull.has_label(repo.policy.comment.opt_out_label):
            await comment.remove()
        elif shown.has_news or await comment.exists():
            await comment.show(shown.text, shown.gist)
    except Refused as refusal:
        # A locked conversation takes no comment, and the check run must go out all the same.
        log.warning("comment refused", reason=refusal.reason)
    for check in shown.check_runs() if pull.open or look.landed_as else ():
        await show_check(repo, pull.number, check)


async def _plan_next_look(
    repo: Repo, look: Look, command_pending: bool, queue_due: datetime | None
) -> None:
    verdict, now = look.verdict, repo.now()
    times = [
        verdict.look_again_at if look.pull.open else None,
        queue_due,
        now + COMMAND_POLL if command_pending else None,
    ]
    rests_on_base = any(
        each.cause not in (Cause.MACHINE, Cause.NEVER_STARTED) for each in verdict.attributions
    )
    async with repo.database.transaction() as connection:
        await pulls.update_state(
            connection,
            repo.id,
            look.pull.number,
            look_again_at=min(filter(None, times), default=None),
            awaits_base=rests_on_base or _lacks_base_coverage(look),
            quiet_since=now
            if command_pending or expects_results(look.snapshot, verdict, now)
            else None,
        )


def _lacks_base_coverage(look: Look) -> bool:
    coverage = look.coverage
    if coverage is None or coverage.figures is None:
        return False
    return coverage.figures.base is None or bool(coverage.base_distance or coverage.not_on_base)


async def _rest(repo: Repo, number: int) -> None:
    async with repo.database.transaction() as connection:
        await pulls.update_state(connection, repo.id, number, look_again_at=None, quiet_since=None)
