"""Records CLA signatures from comments, and reads who has to sign, once for each push."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import structlog

from app.analysis.housekeeping.cla import is_cla_signature
from app.bot.evaluation.housekeeping_view import contributors_key, signers_of
from app.github.errors import Refused
from app.model.github.facts import Comment, PullRequest
from app.model.housekeeping.cla import Contributors, Signature
from app.model.tasks import Reconcile
from app.rules.housekeeping.cla import is_the_app, must_sign
from app.runtime.context import Repo
from app.store import housekeeping, pulls, queue, signatures

log = structlog.get_logger()

MAX_MEMBERSHIPS = 50


async def update_signatures(repo: Repo, pull: PullRequest, new_comments: Iterable[Comment]) -> None:
    """Record any signatures in the new comments, and bring the list of contributors up to date."""
    if not repo.policy.cla.url:
        return
    signed = [await _record_signature(repo, comment) for comment in new_comments]
    # Whoever signs may just have added a commit's address to their account.
    await read_contributors(repo, pull, again=any(signed))


async def read_contributors(repo: Repo, pull: PullRequest, again: bool) -> None:
    if not (repo.policy.cla.url and pull.open):
        return
    async with repo.database.reading() as connection:
        known = (await housekeeping.get(connection, repo.id, pull.number)).contributors
    if known and known.read_for == contributors_key(repo, pull) and not again:
        return
    try:
        contributors = await _read(repo, pull)
    except Refused as refusal:
        log.warning("contributors unreadable", reason=refusal.reason)
        return
    async with repo.database.transaction() as connection:
        if contributors:
            await housekeeping.update(connection, repo.id, pull.number, contributors=contributors)
        else:
            await pulls.invalidate(connection, [(repo.id, pull.number)])


async def _read(repo: Repo, pull: PullRequest) -> Contributors | None:
    """Read the pull request's contributors from GitHub. Return None if the head has moved."""
    if (found := await repo.github.people.contributors(pull)) is None:
        return None
    slug, policy = await repo.app.slug(), repo.policy.cla
    others = tuple(person for person in found.people if not is_the_app(person, slug))
    read = Contributors(others, contributors_key(repo, pull), found.whole)
    if not policy.allow_members:
        return read
    async with repo.database.transaction() as connection:
        signers = await signers_of(repo, connection, read)
    unsigned = [
        person.login for person in others if person.login and must_sign(person, signers, policy)
    ]
    members = [
        login for login in unsigned[:MAX_MEMBERSHIPS] if await repo.github.people.is_member(login)
    ]
    return replace(
        read, people=tuple(replace(person, member=person.login in members) for person in others)
    )


async def _record_signature(repo: Repo, comment: Comment) -> bool:
    """Save the signature in a comment, and return whether it held one. This is safe to repeat."""
    policy, user_id = repo.policy.cla, comment.author_id
    if not (user_id and policy.url and is_cla_signature(comment.body)):
        return False
    signature = Signature(
        user_id,
        comment.author,
        policy.version,
        comment.created_at,
        policy.url,
        comment.number,
        comment.id,
    )
    async with repo.database.transaction() as connection:
        await signatures.save(connection, repo.id, [signature])
    # Only now: a pull request that is being read meanwhile sees the signature, or is found here.
    async with repo.database.transaction() as connection:
        theirs = await signatures.open_pulls_of(connection, repo.id, user_id)
        await queue.add(connection, *(Reconcile(repo.id, number) for number in theirs))
    with suppress(Refused):  # The comment is gone.
        await repo.github.conversation.react(comment.id, "+1")
    return True
