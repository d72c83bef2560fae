"""Does the last work on a merged or closed pull request: its comment, label and branches."""

from app.bot.evaluation import Evaluation
from app.bot.housekeeping import branches, labels
from app.bot.merging.by_others import record_merge_over_failures, record_merged_revert
from app.bot.reporting.publishing import publish
from app.model.github.facts import PullRequest
from app.model.housekeeping.state import UNMERGED
from app.runtime.context import Repo
from app.store import housekeeping, landings, reverts


async def has_just_ended(repo: Repo, pull: PullRequest) -> bool:
    """Return whether a closed pull request still needs its final evaluation.

    It gets one when it closes, and another if it later turns out to have landed or is reverted.
    """
    async with repo.database.reading() as connection:
        reverted_by = await reverts.of(connection, pull)
        ending = reverted_by or await landings.commit_of(connection, pull) or UNMERGED
        return (await housekeeping.get(connection, repo.id, pull.number)).ended_as != ending


async def handle_ending(repo: Repo, evaluation: Evaluation) -> None:
    """Publish the final verdict, add the merged label and delete the branches, once."""
    pull = evaluation.pull
    ending = None if pull.open else evaluation.reverted_by or evaluation.landed_as or UNMERGED
    async with repo.database.reading() as connection:
        if (await housekeeping.get(connection, repo.id, pull.number)).ended_as == ending:
            return
    if ending:
        await publish(repo, evaluation)
    if evaluation.landed_as and not evaluation.reverted_by:
        await record_merge_over_failures(repo, evaluation)
        await record_merged_revert(repo, pull, evaluation.landed_as)
        if repo.policy.labels.merged:
            await labels.add_once(repo, pull, [repo.policy.merge.merged_label])
        if repo.policy.branches.delete_merged:
            await branches.delete_branches(repo, pull)
    async with repo.database.transaction() as connection:
        await housekeeping.update(connection, repo.id, pull.number, ended_as=ending)
