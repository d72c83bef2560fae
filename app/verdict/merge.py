"""Whether a commanded merge lands now, waits, or is refused."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from app.model.ci import Status
from app.model.commands import Merge
from app.model.merging import Gate, Land, Refuse, Review, Wait, Waived
from app.model.snapshot import Snapshot, Verdict

PATIENCE = timedelta(hours=6)
# Just after a push, no result at all only means that CI has not begun.
CI_START = timedelta(minutes=2)


def decide_merge(
    command: Merge,
    asked_at: datetime,
    snapshot: Snapshot,
    verdict: Verdict,
    gate: Gate,
    now: datetime,
) -> Land | Wait | Refuse:
    if refusal := _unwaivable(snapshot, gate):
        return refusal
    absent = _absent(gate, snapshot, verdict)
    pending = (*verdict.waiting_for, *absent)
    if not (snapshot.runs or snapshot.checks) and now - asked_at < CI_START:
        pending += ("CI to start",)
    if command.force_reason is None and (failures := tuple(_lasting_failures(verdict))):
        return Refuse("failing", failures)
    waiting = pending if command.force_reason is None else ()
    if gate.conflicts is None:
        waiting += ("GitHub's check for conflicts",)
    if waiting:
        return Wait(waiting) if now - asked_at < PATIENCE else Refuse("gave_up", waiting)
    cleared = [each for each in verdict.attributions if not each.blocks and each.slot.job.red]
    return Land(
        waived=(
            *_red_or_unfinished(snapshot, verdict),
            *(Waived(it, "", "absent") for it in absent),
        ),
        cleared=tuple(
            Waived(each.slot.job.name, each.slot.job.url, each.cause) for each in cleared
        ),
    )


def _unwaivable(snapshot: Snapshot, gate: Gate) -> Refuse | None:
    """The App may have the right to bypass these. No flag gives it to the commenter."""
    if snapshot.pull.draft:
        return Refuse("draft")
    if gate.review != Review.SATISFIED:
        return Refuse(gate.review)
    if gate.conflicts:
        return Refuse("conflicts")
    if gate.unknown_rules:
        return Refuse("unknown_rules", gate.unknown_rules)
    return None


def _lasting_failures(verdict: Verdict) -> Iterator[str]:
    """One that is about to be rerun is only something to wait for."""
    for each in verdict.blocking:
        if each.slot.job.name not in verdict.waiting_for:
            yield each.slot.job.name
    yield from (check.name for check in verdict.failed_checks)
    yield from (objection.name for objection in verdict.objections)


def _absent(gate: Gate, snapshot: Snapshot, verdict: Verdict) -> tuple[str, ...]:
    present = {slot.job.name for slot in verdict.slots} | {check.name for check in snapshot.checks}
    ours = ("warpwatch", "codecov")
    return tuple(
        it for it in gate.required_checks if it not in present and it.partition("/")[0] not in ours
    )


def _red_or_unfinished(snapshot: Snapshot, verdict: Verdict) -> Iterator[Waived]:
    causes = {each.slot.job.id: each.cause for each in verdict.blocking}
    for job in (slot.job for slot in verdict.slots):
        if job.id in causes:
            yield Waived(job.name, job.url, causes[job.id])
        elif job.name in verdict.waiting_for and (job.red or job.status != Status.DONE):
            yield Waived(job.name, job.url, "unknown" if job.red else "unfinished")
    for check in snapshot.checks:
        if check in verdict.failed_checks or check.status != Status.DONE:
            yield Waived(check.name, check.url, "failed" if check.conclusion else "unfinished")
    yield from (Waived(objection.name, "", "failed") for objection in verdict.objections)
