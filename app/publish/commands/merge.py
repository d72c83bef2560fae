"""`merge` and `merge -f`."""

from dataclasses import asdict, replace
from datetime import timedelta

from app.github.errors import Refused
from app.model.commands import Merge, Reply
from app.model.merging import Gate, Land, Refuse, Wait
from app.model.tasks import Reconcile, SyncCommit
from app.publish.commands.order import Order
from app.publish.once import once
from app.store import ledger, pulls, queue
from app.store.ledger import AuditRecord
from app.verdict.merge import decide_merge

_SOON = queue.Pace(queue.URGENT.priority, timedelta(seconds=3))


async def merge(order: Order, command: Merge) -> Reply:
    repo, pull, noted = order.repo, order.look.pull, order.progress.reply
    if (
        noted
        and noted.macro == "merging"
        and pull.merged_as
        and pull.head_sha == order.progress.head_sha
    ):
        return await _merged(order, noted, pull.merged_as)  # Its reply was lost.
    if objection := order.objection_to_head():
        return objection
    gate = await repo.github.merging.gate(pull)
    asked_at, look = order.comment.created_at, order.look
    decision = decide_merge(command, asked_at, look.snapshot, look.verdict, gate, repo.now())
    if isinstance(decision, Refuse):
        return Reply("merge", decision.why, {"names": decision.names})
    if isinstance(decision, Land) and not await _results_are_current(order):
        await repo.queue(SyncCommit(repo.id, pull.head_sha), pace=queue.URGENT)
        decision = Wait(("the latest results",))
    if isinstance(decision, Wait):
        if gate.conflicts is None:
            await repo.queue(Reconcile(repo.id, pull.number), pace=_SOON)
        return Reply("merge", "waiting", {"names": decision.on}, final=False)
    return await _land(order, command, decision, gate)


async def _results_are_current(order: Order) -> bool:
    """A webhook may be late or lost, and a merge cannot be taken back."""
    github, snapshot = order.repo.github, order.look.snapshot
    runs = await github.actions.runs(head_sha=snapshot.pull.head_sha)
    checks = await github.checks.of_others(snapshot.pull.head_sha)
    known_runs = {(run.id, run.attempt, run.conclusion) for run in snapshot.runs}
    known_checks = {(check.name, check.conclusion) for check in snapshot.checks}
    newest = {(check.app_id, check.name): check for check in sorted(checks, key=lambda it: it.id)}
    return all((run.id, run.attempt, run.conclusion) in known_runs for run in runs) and all(
        (check.name, check.conclusion) in known_checks for check in newest.values()
    )


async def _land(order: Order, command: Merge, land: Land, gate: Gate) -> Reply:
    repo, pull = order.repo, order.look.pull
    intent = Reply(
        "merge", "merging", {"reason": command.force_reason, **asdict(land)}, final=False
    )
    await order.note(intent)

    async def send() -> str:
        title, message = f"{pull.title} (#{pull.number})", f"Pull Request resolved: {pull.url}"
        return await repo.github.merging.merge(pull, gate.methods[0], title, message)

    async def happened() -> str | None:
        return (await repo.github.pulls.get(pull.number)).merged_as

    try:
        sha = await once(repo, f"merge:{pull.number}:{pull.head_sha}", send, happened)
    except Refused as refusal:
        return Reply("merge", "refused_by_github", {"reason": refusal.reason})
    return await _merged(order, intent, sha)


async def _merged(order: Order, intent: Reply, sha: str) -> Reply:
    repo, pull = order.repo, order.look.pull
    details = {**intent.values, "commit": sha, "head": pull.head_sha}
    kind = "force_merge" if intent.values["reason"] else "merge"
    record = AuditRecord(
        repo.id, f"merge:{sha}", kind, pull.number, order.comment.author, details, repo.now()
    )
    async with repo.database.transaction() as connection:
        await ledger.record_audit(connection, record)
        await pulls.doubt(connection, [(repo.id, pull.number)])
    shown = {"sha": sha, "url": f"{repo.repository.url}/commit/{sha}", "by": order.comment.author}
    return replace(intent, macro="merged", values=intent.values | shown, final=True)
