"""Stores what an artifact holds for test selection: base's map, or what a pull request left out."""

from app.analysis.reports.artifact import ArtifactContents
from app.analysis.reports.junit import id_of
from app.model.ci.runs import Run
from app.model.reports.results import TestOutcome
from app.model.reports.test_selection import MapShard, SelectionReport, ShardSelection
from app.model.text import storable
from app.rules.reports.test_selection import complete_maps
from app.runtime.context import Repo
from app.store import test_maps, test_selections
from app.store.database import Connection
from app.store.test_results import ReportOrigin

MAX_MAPS_OF_A_SUITE = 3
MAX_REASON_LENGTH = 300


async def save_map(
    connection: Connection, repo: Repo, run: Run, contents: ArtifactContents
) -> None:
    """Keep a map only if a base branch's own code recorded it, on the run's commit."""
    manifest, report, branch = contents.manifest, contents.selection, run.head_branch
    if not (run.of_branch and contents.test_map and manifest and report):
        return
    if manifest.commit != run.head_sha or not 1 <= manifest.shard <= manifest.shards <= 2**16:
        return
    is_default = branch == repo.repository.default_branch
    if not (is_default or await test_maps.is_base_branch(connection, repo.id, branch)):
        return
    suite = repo.id, branch, storable(report.suite)
    part = manifest.shard, manifest.shards
    shard = MapShard(*suite, run.head_sha, *part, run.created_at, repo.now())
    await test_maps.save(connection, shard, contents.test_map)
    stored = await test_maps.shards(connection, *suite)
    kept = complete_maps(stored, repo.now())[:MAX_MAPS_OF_A_SUITE]
    if times := [found.run_created_at for found in stored if found.head_sha in kept]:
        old = {found.head_sha for found in stored if found.run_created_at <= min(times)}
        await test_maps.delete(connection, shard, sorted(old - set(kept)))


async def save_selection(
    connection: Connection, run: Run, name: str, origin: ReportOrigin, contents: ArtifactContents
) -> None:
    if run.of_branch:
        await test_selections.record_misses(connection, origin, run)
    elif report := contents.selection:
        names = (id_of(*test) for test in report.left_out)
        left_out = await test_selections.numbers_of(connection, run.repo_id, names)
        failures = (test.id for test in contents.tests if test.outcome == TestOutcome.FAILED)
        failed = await test_selections.numbers_of(connection, run.repo_id, failures)
        selection = ShardSelection(
            run.repo_id,
            run.head_sha,
            run.path,
            name,
            run.id,
            origin.family,
            origin.on_gpu,
            report.shadow,
            storable(report.everything)[:MAX_REASON_LENGTH],
            report.selected,
            left_out,
            left_out & failed,
            report.seconds_saved,
            origin.created_at,
        )
        await test_selections.save(connection, selection)


def is_selective(run: Run, report: SelectionReport | None) -> bool:
    """Whether a pull request's shard may have left tests out. Its share of them can be empty."""
    return bool(report and not (run.of_branch or report.shadow or report.everything))
