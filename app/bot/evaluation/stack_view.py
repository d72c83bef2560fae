"""Loads a stack as the comment shows it, from stored facts. A merge asks GitHub and git instead."""

from app.analysis.merge import ghstack
from app.github.errors import Refused
from app.model.github.facts import PullRequest
from app.model.merge.stacks import MAX_MEMBERS, MemberState, MemberStatus, StackMember, StackView
from app.model.tasks import Reconcile, SyncCommit
from app.model.triage.snapshot import Verdict
from app.rules.merge.stacks import shown_state, state_of, whole_chain
from app.runtime.context import Repo
from app.store import commands, facts, landings, queue, results, stacks
from app.store.database import Connection


async def view_of(repo: Repo, connection: Connection, pull: PullRequest) -> StackView | None:
    members = whole_chain(pull, await stacks.linked_to(connection, pull), repo.is_trunk)
    target = members[0].base_ref
    if ghstack.prefix_of(pull) and not pull.from_fork and pull.base_ref.startswith("gh/"):
        listed = ghstack.listed_in(pull.body)[:MAX_MEMBERS]
        if target.startswith("gh/"):
            commanded = await stacks.commanded_target(connection, pull, [*listed, pull.number])
            target = commanded or repo.repository.default_branch
        if pull.number in listed:
            known = {
                member.number: member
                for member in await stacks.numbered(connection, repo.id, listed)
            }
            members = [
                known[number]
                for number in listed
                if number in known and ghstack.prefix_of(known[number])
            ]
    elif len(members) == 1:
        return None
    numbers = [member.number for member in members]
    statuses = await stacks.member_statuses(connection, repo.id, [*numbers, pull.number])
    landed = await landings.unreverted(connection, repo.id, numbers)
    own = statuses.get(pull.number)
    fork_point = own.fork_point if own and own.head_sha == pull.head_sha else None
    if fork_point and not await stacks.is_on_branch(connection, repo.id, target, fork_point):
        fork_point = None  # It was found for another target.
    return StackView(
        target,
        tuple(
            StackMember(member, shown_state(member, statuses, landed.get(member.number)))
            for member in members
        ),
        fork_point,
    )


async def find_fork_point(repo: Repo, pull: PullRequest) -> None:
    """Find and store where a stack member forks from the stack's target.

    A member's failures are compared with that branch, and not with its own base.
    """
    if not pull.open or repo.is_trunk(pull.base_ref):
        return
    async with repo.database.reading() as connection:
        view = await view_of(repo, connection, pull)
    if view is None or view.fork_point or view.target == pull.base_ref:
        return
    try:
        commit = (await repo.github.contents.compare(view.target, pull.head_sha)).merge_base
    except Refused:  # They share no history.
        return
    async with repo.database.transaction() as connection:
        await facts.save(connection, [commit])
        status = MemberStatus(pull.head_sha, MemberState.UNKNOWN, 0, commit.sha)
        await stacks.save_member_status(connection, pull, status)
        if not await results.runs_on(connection, repo.id, commit.sha):
            await queue.add(connection, SyncCommit(repo.id, commit.sha))


async def update_other_members(
    repo: Repo, pull: PullRequest, verdict: Verdict, view: StackView
) -> None:
    """Store this member's status, and reconcile the other members that it affects.

    A new state changes their comments, and any progress may end the wait of a merge.
    """
    status = MemberStatus(
        pull.head_sha, state_of(pull, verdict), len(verdict.waiting_for), view.fork_point
    )
    others = [
        member.pull.number
        for member in view.members
        if member.pull.open and member.pull.number != pull.number
    ]
    async with repo.database.transaction() as connection:
        last = (await stacks.member_statuses(connection, repo.id, [pull.number])).get(pull.number)
        if last == status:
            return
        await stacks.save_member_status(connection, pull, status)
        waiting = [
            number for number in others if await commands.unfinished(connection, repo.id, number)
        ]
        await queue.add(connection, *(Reconcile(repo.id, number) for number in waiting))
        if last is None or last.state != status.state:
            await queue.add(
                connection,
                *(Reconcile(repo.id, number) for number in others),
                urgency=queue.COALESCED,
            )
