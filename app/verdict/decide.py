"""The one decision: what a pull request's results mean, and what to do about them."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from app.model.ci import Conclusion, Status
from app.model.evidence import Slot
from app.model.policy import Policy
from app.model.reruns import RerunPlan
from app.model.snapshot import Counts, Objection, Snapshot, Verdict
from app.model.test_reports import Untested
from app.model.triage import Attribution, Cause
from app.verdict.reruns import RerunPlanner
from app.verdict.runner_health import sick_runners
from app.verdict.slots import slots_of
from app.verdict.triage import Triage, grouped, next_change
from app.verdict.what_ran import plan_disagreements, untested
from app.verdict.whole_runs import stand_ins, unfinished_runs


def decide(snapshot: Snapshot, policy: Policy, now: datetime) -> Verdict:
    executions = (*snapshot.executions, *stand_ins(snapshot))
    slots = slots_of(snapshot.runs, executions)
    triage = Triage(snapshot, slots, policy)
    attributions = triage.attributions(now)
    reruns = RerunPlanner(snapshot, slots, triage, policy).plan(attributions, now)
    pending = tuple(dict.fromkeys(_pending(snapshot, slots, attributions, reruns)))
    faulty = [each.failure for each in attributions if each.cause == Cause.MACHINE]
    return Verdict(
        slots=slots,
        counts=_count(snapshot, slots, attributions),
        entries=grouped(attributions),
        failed_checks=tuple(c for c in snapshot.checks if c.conclusion and c.conclusion.red),
        waiting_for=pending,
        reruns=reruns,
        sick_runners=sick_runners(faulty, snapshot.fleet, policy.quarantine),
        look_again_at=next_change(slots, policy, now),
        objections=(*plan_disagreements(slots), *_blocking_hazards(snapshot, policy)),
        untested=Untested() if pending else untested(snapshot, slots),
    )


def _blocking_hazards(snapshot: Snapshot, policy: Policy) -> Iterator[Objection]:
    if policy.lint.blocking and snapshot.change and snapshot.change.hazards:
        yield Objection("warpwatch lint", "hazards")


def _pending(
    snapshot: Snapshot, slots: Sequence[Slot], attributions: Sequence[Attribution], plan: RerunPlan
) -> Iterator[str]:
    stuck = _stuck(attributions)
    unstable = {each.slot.job.id for each in attributions if each.cause == Cause.UNSTABLE}
    rerunning = {wish.job_id for wish in plan.wishes if wish.hold is None or wish.hold.passing}
    for slot in slots:
        job = slot.job
        going = job.status != Status.DONE and job.id not in stuck | unstable
        unread = any(each.finding is None for each in slot.failures)
        if going or unread or job.id in rerunning:
            yield job.name
    yield from (check.name for check in snapshot.checks if check.status != Status.DONE)
    yield from (run.workflow for run in unfinished_runs(snapshot))
    if snapshot.change is None:
        yield "the changed files"


def _count(snapshot: Snapshot, slots: Sequence[Slot], rulings: Sequence[Attribution]) -> Counts:
    stuck = _stuck(rulings)
    results = [slot.job.conclusion for slot in slots if slot.job.id not in stuck]
    results += [check.conclusion for check in snapshot.checks]
    return Counts(
        passed=results.count(Conclusion.PASSED),
        failed=sum(each is not None and each.red for each in results),
        running=results.count(None),
        not_started=len(stuck),
        skipped=results.count(Conclusion.SKIPPED),
    )


def _stuck(attributions: Sequence[Attribution]) -> set[int]:
    causes = (Cause.NEVER_STARTED, Cause.AWAITING_APPROVAL)
    return {
        each.slot.job.id
        for each in attributions
        if each.cause in causes and each.failure is each.slot.latest
    }
