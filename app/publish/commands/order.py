from dataclasses import dataclass, replace

from app.model.commands import Progress, Reply
from app.model.facts import Comment
from app.publish.context import Repo
from app.publish.look import Look
from app.store import commands


@dataclass(frozen=True)
class Order:
    """A command from somebody who may give it, and the state that it meets."""

    repo: Repo
    look: Look
    comment: Comment
    progress: Progress

    async def note(self, reply: Reply) -> None:
        """Store a reply before acting, so that it is still known after a crash."""
        async with self.repo.database.transaction() as connection:
            await commands.record(connection, self.comment, replace(self.progress, reply=reply))

    def objection_to_head(self) -> Reply | None:
        """For commands that act on one commit."""
        if not self.look.pull.open:
            return Reply("general", "closed")
        if self.progress.head_sha is None:
            return Reply("general", "unclear_head", {"head": self.look.pull.head_sha})
        if self.progress.head_sha != self.look.pull.head_sha:
            values = {"was": self.progress.head_sha, "head": self.look.pull.head_sha}
            return Reply("general", "head_moved", values)
        return None
