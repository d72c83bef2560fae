"""Keeps one of our check runs current."""

from dataclasses import replace

from app.github.checks import ANNOTATIONS_PER_REQUEST
from app.model.github.check_runs import CheckRun, CheckState
from app.runtime.context import Repo
from app.runtime.digest import digest_of
from app.runtime.once import once
from app.store import ledger
from app.store.ledger import Published

_COMPLETED = "completed"
_REPLACING = "replacing"  # Then the other notes are about its successor.


async def publish_check(repo: Repo, number: int, check: CheckRun) -> None:
    """Create or update a check run, unless GitHub already shows the same content.

    The notes of its `Published` record say whether it is completed, and which annotations GitHub
    has.
    """
    key = f"check:{check.name}:{check.head_sha}"

    async def record(content: Published) -> None:
        async with repo.database.transaction() as connection:
            await ledger.record_published(connection, repo.id, number, key, content)

    async with repo.database.reading() as connection:
        last = await ledger.last_published(connection, repo.id, number, key)
    if last and last.digest == _digest(check):
        return
    last = last or Published(0, "", (_REPLACING,))
    # GitHub cannot reopen a completed check run. A new one of the same name takes its place.
    while _REPLACING in last.notes or (
        _COMPLETED in last.notes and check.state == CheckState.PENDING
    ):
        # The new one may be created even if its reply is lost, and would hide the old one.
        sent_as_completed = _REPLACING in last.notes and _COMPLETED in last.notes
        state = (_COMPLETED,) if sent_as_completed else _state(check)
        await record(Published(last.github_id, "", (_REPLACING, *state)))
        created = await _create(repo, f"{number}:{key}:after:{last.github_id}", check)
        last = replace(created, notes=state)
    if last.digest != _digest(check):
        await record(Published(last.github_id, "", (*last.notes, *_state(check))))
        unsent = [
            annotation
            for annotation in check.annotations
            if digest_of(annotation) not in last.notes
        ]
        for start in range(0, len(unsent) or 1, ANNOTATIONS_PER_REQUEST):
            batch = tuple(unsent[start : start + ANNOTATIONS_PER_REQUEST])
            await repo.github.checks.update(last.github_id, replace(check, annotations=batch))
    notes = {*last.notes, *_state(check), *map(digest_of, check.annotations)}
    await record(Published(last.github_id, _digest(check), tuple(sorted(notes))))


async def _create(repo: Repo, external_id: str, check: CheckRun) -> Published:
    bare, sent = replace(check, annotations=()), []

    async def send() -> int:
        sent.append(bare)
        return await repo.github.checks.create(bare, external_id)

    check_id = await once(
        repo, external_id, send, lambda: repo.github.checks.find_ours(check, external_id)
    )
    return Published(int(check_id), _digest(bare) if sent else "")


def _state(check: CheckRun) -> tuple[str, ...]:
    return () if check.state == CheckState.PENDING else (_COMPLETED,)


def _digest(check: CheckRun) -> str:
    return digest_of(replace(check, summary=check.summary_key or check.summary))
