"""Keeps exactly one comment of a kind on a pull request, edited in place."""

from contextlib import suppress

from app.github.errors import Refused
from app.runtime.context import Repo
from app.runtime.digest import digest_of
from app.runtime.once import once
from app.store import ledger
from app.store.ledger import REMOVED, Published

_NONE = Published(github_id=0, digest="")


class BotComment:
    def __init__(self, repo: Repo, number: int, kind: str) -> None:
        self._repo = repo
        self._number = number
        self._kind = kind
        self._marker = f"<!-- warpwatch:{kind} -->"
        self._github = repo.github.conversation

    async def exists(self) -> bool:
        return await self._last() != _NONE

    async def is_outdated(self, summary_key: str) -> bool:
        """Whether it stands on GitHub as we last wrote it, but for another `summary_key`."""
        return (await self._last()).digest not in ("", REMOVED, digest_of(summary_key))

    async def text_on_github(self) -> str | None:
        """Ask GitHub for the comment, which a restored database may not know of."""
        bodies = (await self._github.our_comments(self._number, self._marker)).values()
        return next((body.partition("\n")[2] for body in bodies), None)

    async def show(self, text: str, summary_key: str | None = None) -> bool:
        """Post or edit the comment, and return whether it changed.

        It is not edited while `summary_key`, which by default is the whole text, stays the same.
        """
        body, digest = f"{self._marker}\n{text}", digest_of(summary_key or text)
        last = await self._last()
        if last.digest == digest:
            return False
        comment_id = last.github_id
        # An edit whose reply is lost must not leave the old digest standing for the new text.
        if comment_id:
            await self._record(Published(comment_id, ""))
        while not (comment_id and await self._edit(comment_id, body)):
            comment_id, current = await self._post(body, replacing=comment_id)
            if current:
                break
        await self._record(Published(comment_id, digest))
        return True

    async def remove(self) -> None:
        last = await self._last()
        if last.github_id and last.digest != REMOVED:
            with suppress(Refused):
                await self._github.delete(last.github_id)
            await self._record(Published(last.github_id, REMOVED))

    async def _edit(self, comment_id: int, body: str) -> bool:
        try:
            await self._github.edit(comment_id, body)
        except Refused as refusal:
            if refusal.missing:
                return False
            raise
        return True

    async def _post(self, body: str, replacing: int) -> tuple[int, bool]:
        """Post the comment, or find an earlier try's. Return its id, and whether it has `body`."""
        posted = False

        async def existing() -> int | None:
            ours = await self._github.our_comments(self._number, self._marker)
            return next((comment_id for comment_id in ours if comment_id != replacing), None)

        async def send() -> int:
            nonlocal posted
            # A database restored from a backup does not know of later comments.
            if found := await existing():
                return found
            posted = True
            return await self._github.comment(self._number, body)

        key = f"comment:{self._number}:{self._kind}:after:{replacing}"
        return int(await once(self._repo, key, send, existing)), posted

    async def _last(self) -> Published:
        async with self._repo.database.reading() as connection:
            found = await ledger.last_published(connection, self._repo.id, self._number, self._kind)
        return found or _NONE

    async def _record(self, published: Published) -> None:
        async with self._repo.database.transaction() as connection:
            await ledger.record_published(
                connection, self._repo.id, self._number, self._kind, published
            )
