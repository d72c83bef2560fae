"""Reads what a pull request's head changes."""

from contextlib import suppress

from app.analysis.reports.added_tests import added_tests, is_test_file
from app.github.contents import UNRELATED
from app.github.errors import Refused, Unavailable
from app.github.pulls import MAX_LISTED_FILES
from app.ingest.hazards import find_hazards
from app.ingest.settings_mistakes import mistakes_in
from app.ingest.workflows import proposed_workflows
from app.model.changes.diff import Diff
from app.model.changes.pull_changes import Change, rule_and_folder
from app.model.github.facts import PullRequest
from app.model.tasks import ReadChange, Reconcile, SyncCommit
from app.runtime.context import Repo
from app.store import facts, pulls, queue, results

MAX_TEST_FILES = 10
MAX_TEST_FILE_BYTES = 2**21


async def read_change(repo: Repo, task: ReadChange) -> None:
    async with repo.database.transaction() as connection:
        pull = await pulls.get(connection, repo.id, task.number)
        if pull is None or not pull.open or await pulls.change_of(connection, pull):
            return
    change = await read_against(repo, pull, pull.base_ref)
    await read_required_checks(repo, pull)
    async with repo.database.transaction() as connection:
        if change:
            await pulls.save_change(connection, pull, change)
        else:
            await pulls.invalidate(connection, [(repo.id, pull.number)])
        await queue.add(connection, Reconcile(repo.id, pull.number), urgency=queue.URGENT)


async def read_required_checks(repo: Repo, pull: PullRequest) -> None:
    """Store base's required checks for the comment to show. A merge reads them again itself."""
    with suppress(Refused):
        names = await repo.github.protections.required_checks(pull.base_ref)
        async with repo.database.transaction() as connection:
            await pulls.update_state(connection, repo.id, pull.number, required_checks=names)


async def read_against(repo: Repo, pull: PullRequest, base: str) -> Change | None:
    """Read and lint the pull request's diff against `base`. Return None if the head moved."""
    try:
        comparison = await repo.github.contents.compare(base, pull.head_sha)
    except Refused as refusal:
        if UNRELATED in refusal.reason.lower():
            return Change(merge_base="", diff=Diff())
        if refusal.missing:
            raise Unavailable("GitHub cannot compare a commit just after its push") from None
        if refusal.status != 422:
            raise
        return await _read(repo, pull, merge_base="", diff=None)  # Base then clears nothing.
    async with repo.database.transaction() as connection:
        await facts.save(connection, [comparison.merge_base])
        if not await results.runs_on(connection, repo.id, comparison.merge_base.sha):
            await queue.add(connection, SyncCommit(repo.id, comparison.merge_base.sha))
    return await _read(repo, pull, comparison.merge_base.sha, comparison.diff)


async def _read(repo: Repo, pull: PullRequest, merge_base: str, diff: Diff | None) -> Change | None:
    if diff is None:
        try:
            diff = await repo.github.pulls.files(pull.number)
        except Refused as refusal:
            if refusal.status != 422:
                raise
            return Change(merge_base, Diff(), whole=False)
        if (await repo.github.pulls.get(pull.number)).head_sha != pull.head_sha:
            return None
    hazards = await find_hazards(repo, pull, merge_base or pull.base_ref, diff)
    async with repo.database.transaction() as connection:
        earlier = await pulls.earlier_fixes(
            connection, repo.id, set(map(rule_and_folder, hazards.added))
        )
    return Change(
        merge_base,
        diff,
        whole=len(diff.files) < MAX_LISTED_FILES,
        hazards=tuple(hazards.added),
        not_linted=tuple(hazards.not_linted),
        added_tests=tuple(await _added_tests(repo, pull, diff)),
        fixed_places=tuple(sorted(set(map(rule_and_folder, hazards.removed)))),
        earlier_fixes=tuple(earlier),
        settings_mistakes=tuple(await mistakes_in(repo, pull.head_sha, diff)),
        workflows=await proposed_workflows(repo, pull.head_sha, diff),
    )


async def _added_tests(repo: Repo, pull: PullRequest, diff: Diff) -> list[str]:
    test_files = [file for file in diff.files if file.added_lines and is_test_file(file.path)]
    paths = [file.path for file in test_files[:MAX_TEST_FILES]]
    sources = await repo.github.contents.read_many(paths, pull.head_sha, MAX_TEST_FILE_BYTES)
    return [
        name
        for file in test_files
        if file.path in sources
        for name in added_tests(file, sources[file.path])
    ]
