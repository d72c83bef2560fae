"""Gathers what a coverage comparison needs, and repeats it only when that has changed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from app.analysis.coverage.device import may_hold_device_code
from app.github.errors import TooLarge
from app.model.changes.diff import Diff
from app.model.changes.pull_changes import Change
from app.model.triage.snapshot import Snapshot, Verdict
from app.rules import coverage as comparing
from app.rules.coverage.selection import ReportSelection, between_trees, merged_in, select
from app.rules.coverage.shards import gaps
from app.runtime.context import Repo
from app.runtime.digest import digest_of
from app.store import coverage

MAX_ANCESTORS = 20
MAX_SOURCES = 30
MAX_SOURCE_BYTES = 2**20


async def compare_coverage(
    repo: Repo, snapshot: Snapshot, verdict: Verdict
) -> comparing.Comparison | None:
    pull, change, settings = snapshot.pull, snapshot.change, repo.settings.codecov
    failed_runs = {attempts.job.run_id for attempts in verdict.jobs if attempts.job.red}
    async with repo.database.reading() as connection:
        base_shas = _base_commits(snapshot, await coverage.picked_base(connection, pull))
        records = await coverage.records_on(connection, repo.id, [pull.head_sha, *base_shas])
        last = await coverage.last_comparison(connection, pull)
    chosen = select(records, pull.head_sha, base_shas, failed_runs)
    if last and last.still_stands(pull.head_sha, chosen.head):
        return last.comparison
    # With no job on the head, as for a change to the docs, no report was to be expected.
    if change is None or not (chosen.head or (chosen.base and (verdict.jobs or snapshot.checks))):
        return None
    base = chosen.shards(chosen.base, {})
    head = [] if chosen.empty_upload else chosen.shards(chosen.head, {})
    unmeasured = comparing.MeasuredChange(change.diff)
    # A job that is still running may send a report that replaces the anonymous ones.
    is_provisional = all(record.anonymous or record.empty for record in chosen.head)
    if verdict.waiting_for and (not base or is_provisional or gaps(head, base)):
        return comparing.compare(base, head, unmeasured, running=True, settings=settings)
    inputs = digest_of((chosen, pull.head_sha, change.merge_base, base_shas[:1], settings))
    if last and last.inputs == inputs:
        return last.comparison
    if chosen.empty_upload:
        comparison = comparing.without_reports(chosen.empty_upload, base, unmeasured, settings)
    else:
        measured = await _measured_change(repo, snapshot, change, chosen)
        comparison = comparing.with_disregarded(await _compare(repo, chosen, measured), chosen)
    comparison = last.carried_into(comparison) if last else comparison
    compared = (*chosen.head, *chosen.base)
    async with repo.database.transaction() as connection:
        await coverage.save_comparison(connection, pull, inputs, compared, comparison)
    return comparison


def _base_commits(snapshot: Snapshot, picked: str | None) -> list[str]:
    """List the commit to compare with, and then its ancestors."""
    shas = [commit.sha for commit in snapshot.history.base]
    start = shas[shas.index(picked) :] if picked in shas else snapshot.history.tested_and_older
    return start[:MAX_ANCESTORS]


async def _compare(
    repo: Repo, chosen: ReportSelection, change: comparing.MeasuredChange
) -> comparing.Comparison:
    async with repo.database.reading() as connection:
        files = await coverage.files_of(connection, repo.id, chosen.trees)
    return await asyncio.to_thread(
        lambda: comparing.compare(
            chosen.shards(chosen.base, files),
            chosen.shards(chosen.head, files),
            change,
            earlier=[chosen.shards(side, files) for side in chosen.earlier],
            broken=[report for record in chosen.head for report in record.broken],
            unmapped=[path for record in chosen.head for path in record.unmapped],
            settings=repo.settings.codecov,
        )
    )


async def _measured_change(
    repo: Repo, snapshot: Snapshot, change: Change, chosen: ReportSelection
) -> comparing.MeasuredChange:
    """Fetch the diffs that map line numbers between base's reports, the merge base and head."""
    tested, fork_point = snapshot.history.tested_base, change.merge_base
    base_diff = await _diff(repo, fork_point, tested) if tested and tested != fork_point else None
    measured = chosen.base[0].head_sha if chosen.base else fork_point
    steps: Sequence[Diff] = ()
    if snapshot.stacked:  # The pull requests below lie between the two.
        base_diff, steps = None, [await _diff(repo, measured, fork_point)]
    elif measured == tested and base_diff:
        steps = [base_diff.reversed()]
    elif measured != fork_point:
        newest_first = [commit.sha for commit in snapshot.history.base]
        is_older = fork_point in newest_first[: newest_first.index(measured)]
        if is_older:
            steps = [await _diff(repo, measured, fork_point)]
        else:
            steps = [(await _diff(repo, fork_point, measured)).reversed()]
    return comparing.MeasuredChange(
        change.diff,
        sources=await _sources(repo, snapshot.pull.head_sha, change.diff),
        base_to_merge_base=steps,
        base_distance=chosen.base_distance,
        head_to_tested=base_diff and merged_in(base_diff, change.diff),
    )


async def _diff(repo: Repo, ancestor: str, descendant: str) -> Diff:
    contents = repo.github.contents
    if diff := (await contents.compare(ancestor, descendant)).diff:
        return diff
    return between_trees(
        (await contents.tree(ancestor)).blobs, (await contents.tree(descendant)).blobs
    )


async def _sources(repo: Repo, sha: str, diff: Diff) -> dict[str, bytes]:
    paths = [
        file.path for file in diff.files if file.added_lines and may_hold_device_code(file.path)
    ]
    sources = {}
    for path in sorted(paths, key=lambda path: path.endswith(".py"))[:MAX_SOURCES]:
        with suppress(TooLarge):
            sources[path] = await repo.github.contents.read(path, sha, MAX_SOURCE_BYTES) or b""
    return sources
