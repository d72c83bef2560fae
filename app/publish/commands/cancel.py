"""`merge cancel`. It only leaves word: each merge stops itself, and says so in its own reply."""

from app.model.commands import CancelMerge, Merge, Reply
from app.publish.commands.order import Order
from app.store import commands, merges


async def cancel(order: Order, command: CancelMerge) -> Reply:
    repo, this = order.repo, order.comment
    async with repo.database.transaction() as connection:
        unfinished = await commands.unfinished(connection, repo.id, this.number)
    pending = [
        comment
        for comment, progress in unfinished
        if comment.created_at <= this.created_at
        and not (progress and progress.reply and progress.reply.final)
        and isinstance(await repo.command_in(comment), Merge)
    ]
    async with repo.database.transaction() as connection:
        for each in pending:
            await merges.update(connection, each.id, cancelled_by=this.author)
    return Reply("merge", "cancelling" if pending and order.look.pull.open else "nothing_to_cancel")
