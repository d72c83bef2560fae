"""Takes each comment from reading to its last reply. A command runs once, and has one reply."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from app.analysis.commands import read_command
from app.github.errors import Refused
from app.model import commands as kinds
from app.model.commands import Command, Progress, Reply
from app.model.facts import Comment
from app.model.people import Role
from app.publish.commands import diagnose, general, merge, rerun, runners
from app.publish.commands.order import Order
from app.publish.context import Repo
from app.publish.kept_comment import KeptComment
from app.publish.look import Look
from app.publish.markdown import render_macro
from app.store import commands, pulls
from app.verdict.binding import commanded_head

_HANDLERS: dict[type[Command], Callable[[Order, Any], Awaitable[Reply]]] = {
    kinds.Merge: merge.merge,
    kinds.RerunJobs: rerun.rerun,
    kinds.Diagnose: diagnose.diagnose,
    kinds.QuarantineRunner: runners.take_out,
    kinds.ReleaseRunner: runners.put_back,
    kinds.Mute: general.mute,
    kinds.Help: general.explain_commands,
    kinds.Mistake: general.correct,
}


async def obey(repo: Repo, look: Look, comments: Sequence[tuple[Comment, Progress | None]]) -> bool:
    """Return whether any command is still under way."""
    return not all([await _advance(repo, look, *each) for each in comments])


async def _advance(repo: Repo, look: Look, comment: Comment, progress: Progress | None) -> bool:
    command = read_command(comment.body, ("bot", await repo.app.slug(), *repo.policy.aliases))
    if command is None:
        await _record(repo, comment, Progress(), done=True)
        return True
    progress = progress or await _accept(repo, comment, command)
    reply = progress.reply
    if reply is None or not reply.final:
        reply = await _HANDLERS[type(command)](Order(repo, look, comment, progress), command)
        progress = replace(progress, reply=reply)
        await _record(repo, comment, progress)
    text = render_macro(f"replies/{reply.command}.md.j2", reply.macro, **reply.values)
    with suppress(Refused):  # The conversation is locked.
        await KeptComment(repo, comment.number, f"reply:{comment.id}").show(text)
    if reply.final:
        await _record(repo, comment, progress, done=True)
    return reply.final


async def _accept(repo: Repo, comment: Comment, command: Command) -> Progress:
    conversation = repo.github.conversation
    allowed = await conversation.role_of(comment.author) >= Role.WRITE
    if not comment.pressed_on:
        understood = allowed and not isinstance(command, kinds.Mistake)
        with suppress(Refused):  # The comment is gone.
            await conversation.react(comment.id, "+1" if understood else "confused")
    async with repo.database.transaction() as connection:
        heads = await pulls.seen_heads(connection, repo.id, comment.number)
        progress = Progress(
            commanded_head(comment, heads), None if allowed else Reply("general", "forbidden")
        )
        await commands.record(connection, comment, progress)
    return progress


async def _record(repo: Repo, comment: Comment, progress: Progress, done: bool = False) -> None:
    async with repo.database.transaction() as connection:
        await commands.record(connection, comment, progress, done)
