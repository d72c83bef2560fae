"""Adds automatic labels to a pull request. Each is added once, so a person can remove it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import structlog

from app.bot.evaluation import Evaluation
from app.github.errors import Refused
from app.model.github.facts import PullRequest
from app.model.housekeeping.state import HousekeepingState
from app.rules.housekeeping.labels import by_labeler, by_title, labels_to_add
from app.runtime.context import Repo
from app.runtime.digest import digest_of
from app.store import housekeeping, pulls

log = structlog.get_logger()


async def update_labels(repo: Repo, evaluation: Evaluation) -> None:
    pull, cla, policy = evaluation.pull, evaluation.housekeeping.cla, repo.policy
    if not (cla or policy.labels.by_path or policy.labels.by_title or policy.labels.outsiders):
        return
    if cla and cla.read and not cla.met:
        await _remove(repo, pull, policy.cla.label)
    state = await _load_state(repo, pull)
    inputs = pull.head_sha, pull.title, pull.base_ref, pull.draft, cla
    digest = digest_of((inputs, policy.labels, policy.cla.label, repo.settings.labeler))
    if digest != state.labelled_for:
        await add_once(repo, pull, await _wanted(repo, evaluation, state))
        async with repo.database.transaction() as connection:
            await housekeeping.update(connection, repo.id, pull.number, labelled_for=digest)


async def add_once(repo: Repo, pull: PullRequest, wanted: Sequence[str]) -> None:
    """Add the wanted labels, except those that we added before or that a person has removed."""
    settled = (await _load_state(repo, pull)).settled_labels
    if labels_to_add(wanted, pull, settled):
        # A person may have taken one off that another bot gave, or before we were installed.
        removed = await repo.github.conversation.labels_removed_by_people(pull.number)
        if new := labels_to_add(wanted, pull, {*settled, *removed}):
            refused = await _add(repo, pull, new)
            wanted = [label for label in wanted if label not in refused]
    now_settled = tuple(sorted({*settled, *map(str.lower, wanted)}))
    async with repo.database.transaction() as connection:
        await housekeeping.update(connection, repo.id, pull.number, settled_labels=now_settled)


async def _wanted(repo: Repo, evaluation: Evaluation, state: HousekeepingState) -> list[str]:
    pull, change, cla, policy = (
        evaluation.pull,
        evaluation.snapshot.change,
        evaluation.housekeeping.cla,
        repo.policy,
    )
    wanted = by_title(pull, policy.labels)
    if change:  # Thousands of paths by hundreds of globs take seconds.
        wanted += await asyncio.to_thread(by_labeler, pull, change, repo.settings.labeler)
    if cla and cla.met:
        wanted.append(policy.cla.label)
    label, people = policy.labels.outsiders, repo.github.people
    undecided = label and labels_to_add([label], pull, state.settled_labels)
    if (
        undecided
        and not pull.author.endswith("[bot]")
        and await people.is_member(pull.author) is False
    ):
        wanted += undecided
    return wanted


async def _add(repo: Repo, pull: PullRequest, names: Sequence[str]) -> list[str]:
    """Add labels, and return those that GitHub refused."""
    try:
        await repo.github.conversation.add_labels(pull.number, names)
    except Refused as refusal:
        if names[1:]:  # One that we may not create must not cost the others.
            return [refused for name in names for refused in await _add(repo, pull, [name])]
        log.warning("label refused", label=names[0], reason=refusal.reason)
        return list(names)
    async with repo.database.transaction() as connection:
        await pulls.invalidate(connection, [(repo.id, pull.number)])
    return []


async def _remove(repo: Repo, pull: PullRequest, name: str) -> None:
    """Remove a label that is no longer true, in such a way that it can be added again later."""
    if not pull.has_label(name):
        return
    settled = tuple(
        label for label in (await _load_state(repo, pull)).settled_labels if label != name.lower()
    )
    async with repo.database.transaction() as connection:
        await housekeeping.update(connection, repo.id, pull.number, settled_labels=settled)
        await pulls.invalidate(connection, [(repo.id, pull.number)])
    with suppress(Refused):
        await repo.github.conversation.remove_label(pull.number, name)


async def _load_state(repo: Repo, pull: PullRequest) -> HousekeepingState:
    async with repo.database.reading() as connection:
        return await housekeeping.get(connection, repo.id, pull.number)
