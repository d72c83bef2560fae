"""Finds the branch that a ghstack stack was submitted for.

`ghstack --direct` bases the bottom pull request on that branch. Otherwise `--base` is recorded
nowhere, and the only trace of it is the commit that the stack starts from.
"""

from app.analysis.commands.grammar import STABLE_BRANCH
from app.analysis.merge.ghstack import is_head_branch
from app.github.errors import unless_missing
from app.model.github.facts import PullRequest
from app.model.merge.decision import Refuse
from app.model.merge.stacks import MAX_MEMBERS, ForkPoint
from app.rules.merge.stacks import may_be_release, possible_targets
from app.runtime.clones import clone_of
from app.runtime.context import Repo
from app.store import stacks

MAX_BRANCHES = 100


async def stated_target(repo: Repo, pull: PullRequest) -> str | None:
    """Return the base of the bottom pull request, unless that is one of ghstack's own branches."""
    for _ in range(MAX_MEMBERS):
        if not is_head_branch(pull.base_ref):
            break
        if not (below := await repo.github.pulls.with_head_branch(pull.base_ref, state="all")):
            break
        pull = below[0]
    return None if pull.base_ref.startswith("gh/") else pull.base_ref


async def inferred_target(repo: Repo, orig: str) -> str | Refuse:
    """Work out the target from where the stack forks. Refuse if more than one branch fits."""
    default = repo.repository.default_branch
    if (on_default := await _fork_point(repo, default, orig)) is None:
        return Refuse("out_of_sync")
    others = await _other_branches(repo, on_default.commit)
    if len(others) > MAX_BRANCHES:
        return Refuse("which_branch", (default,))
    forks = [on_default]
    for branch in others:
        fork = await _fork_point(repo, branch, orig)
        if fork and (
            fork.commit != on_default.commit or await _was_tip_of(repo, branch, fork.commit)
        ):
            forks.append(fork)
    targets = possible_targets(forks)
    if len(targets) == 1 and repo.is_trunk(targets[0]):
        return targets[0]
    return Refuse("which_branch", targets)


async def _other_branches(repo: Repo, start: str) -> list[str]:
    """List the branches a stack could be for: long-lived, named for a version, or freshly cut."""
    async with clone_of(repo) as clone:
        tips = await clone.branches()
    async with repo.database.transaction() as connection:
        proposed = await stacks.proposed_branches(connection, repo.id)
    # People start from these, which only trail the default branch.
    trailing = {repo.repository.default_branch, repo.policy.merge.rebase_onto, STABLE_BRANCH}
    return [
        name
        for name, tip in tips.items()
        if name not in trailing
        and not name.startswith("gh/")
        and (
            repo.is_trunk(name) or (name not in proposed and (may_be_release(name) or tip == start))
        )
    ]


async def _fork_point(repo: Repo, branch: str, orig: str) -> ForkPoint | None:
    """Find where `orig` forks from a branch. Return None if they are unrelated or one is gone."""
    found = await unless_missing(repo.github.contents.compare(branch, orig))
    return ForkPoint(branch, found.merge_base.sha, found.ahead_by) if found else None


async def _was_tip_of(repo: Repo, branch: str, commit: str) -> bool:
    """Return whether `commit` was ever the tip of the branch.

    A branch that was cut later holds the commit too, but nobody can have started from it there.
    """
    cut = await _fork_point(repo, repo.repository.default_branch, branch)
    async with repo.database.transaction() as connection:
        pushed = await stacks.is_on_branch(connection, repo.id, branch, commit)
    return pushed or cut is None or cut.commit == commit
