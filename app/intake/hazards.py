"""Lints the files that a pull request changes."""

from app.analysis.streams import MAX_SOURCE_BYTES, is_lintable, lint
from app.github.errors import TooLarge
from app.intake.readers import read_apart
from app.model.diff import Diff, FileStatus
from app.model.errors import BadInput
from app.model.facts import PullRequest
from app.model.hazard import Hazard
from app.publish.context import Repo

MOST_FILES = 200


async def find_hazards(
    repo: Repo, pull: PullRequest, merge_base: str, diff: Diff
) -> tuple[list[Hazard], list[str]]:
    """The hits on changed lines, and the files that could not be checked."""
    files = [it for it in diff.files if it.status != FileStatus.REMOVED and is_lintable(it.path)]
    hazards, skipped = [], [each.path for each in files[MOST_FILES:]]
    for file in files[:MOST_FILES]:
        try:
            if file.hunks is None:
                raise TooLarge(file.path)
            source = await repo.github.contents.read(file.path, pull.head_sha, MAX_SOURCE_BYTES)
            hits = await read_apart(lint, file.path, source or b"")
        except (TooLarge, BadInput):
            skipped.append(file.path)
        else:
            hazards += [each for each in hits if each.line in file.added_lines]
    return hazards, skipped
