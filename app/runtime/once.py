"""Makes a write to GitHub happen once, despite crashes and timeouts, by using the ledger."""

from collections.abc import Awaitable, Callable
from datetime import timedelta

from app.github.errors import GitHubError, Unanswered, Unavailable
from app.runtime.context import Repo
from app.store import ledger

# GitHub abandons a request after 10 seconds. Past this, one that left no trace never will.
IN_FLIGHT = timedelta(seconds=30)


async def once(
    repo: Repo,
    key: str,
    send: Callable[[], Awaitable[object]],
    happened: Callable[[], Awaitable[object]],
) -> str:
    """Call `send` unless an earlier try with this key took effect, and return the result as text.

    `happened` asks GitHub for the result of an earlier try, and gives None if there is none. The
    ledger entry is committed before the request leaves, so no try goes unrecorded.
    """
    async with repo.database.reading() as connection:
        earlier = await ledger.entry(connection, repo.id, key)
    if earlier:
        if earlier.result is not None:
            return earlier.result
        if found := await happened():
            return await _settled(repo, key, found)
        since = earlier.in_flight_since
        if since and (wait := since + IN_FLIGHT - repo.now()) > timedelta():
            raise Unavailable(f"an earlier try of {key} may still take effect", wait)
    async with repo.database.transaction() as connection:
        if not await ledger.claim(connection, repo.id, key, earlier, repo.now()):
            raise Unavailable(f"another worker is sending {key}")
    try:
        return await _settled(repo, key, await send())
    except GitHubError as error:
        if not isinstance(error, Unanswered):
            async with repo.database.transaction() as connection:
                await ledger.settle(connection, repo.id, key, None)
        raise


async def _settled(repo: Repo, key: str, result: object) -> str:
    async with repo.database.transaction() as connection:
        await ledger.settle(connection, repo.id, key, str(result))
    return str(result)
