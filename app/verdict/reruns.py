"""Which failed jobs are rerun, in what order, and why the others are not."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from app.model.ci import Job, Run, Status
from app.model.evidence import Slot
from app.model.policy import Policy, names_job
from app.model.reruns import Hold, Motive, Rerun, RerunPlan, Wish
from app.model.snapshot import Snapshot, Verdict
from app.model.triage import Attribution, Cause
from app.verdict import symptoms
from app.verdict.gpu_jobs import uses_gpu
from app.verdict.runner_health import fleet_is_failing
from app.verdict.slots import newest_attempts
from app.verdict.triage import Triage, is_stalled

# The same kind of failure may recur this often in one job and still be rerun.
MOST_FAILURES = {Motive.MACHINE: 2, Motive.FLAKE: 1, Motive.AMBIGUOUS: 1}


class RerunPlanner:
    def __init__(
        self, snapshot: Snapshot, slots: Sequence[Slot], triage: Triage, policy: Policy
    ) -> None:
        self._snapshot = snapshot
        self._state = snapshot.reruns
        self._slots = slots
        self._triage = triage
        self._policy = policy
        self._spent = sum(each.automatic_minutes for each in self._state.sent if not each.refusal)
        self._planned = 0.0

    def plan(self, attributions: Sequence[Attribution], now: datetime) -> RerunPlan:
        if not self._snapshot.pull.open:
            return RerunPlan()
        failed = [each for each in attributions if each.slot.job.red and each.slot.latest.finding]
        # A job that never started may hold the run open again, so it goes last.
        failed.sort(key=lambda each: each.cause == Cause.NEVER_STARTED)
        doomed = any(each.blocks and each.cause.blames_change for each in attributions)
        by_run: dict[int, list[tuple[Slot, Wish]]] = defaultdict(list)
        for ruling in failed:
            if wish := self._wish(ruling, doomed):
                by_run[ruling.slot.job.run_id].append((ruling.slot, wish))
        runs = newest_attempts(self._snapshot.runs)
        plans = [
            self._for_run(runs.get(run_id), wanted, failed, now)
            for run_id, wanted in by_run.items()
        ]
        return RerunPlan(
            wishes=tuple(wish for plan in plans for wish in plan.wishes),
            start=tuple(rerun for plan in plans for rerun in plan.start),
            cancel=tuple(run for plan in plans for run in plan.cancel),
        )

    def _wish(self, ruling: Attribution, doomed: bool) -> Wish | None:
        slot = ruling.slot
        if slot.job.id in self._state.asked:
            return Wish(slot.job.id, Motive.ASKED, self._cost(slot))
        motive = _motive(ruling)
        if motive is None or not (slot.job.self_hosted and uses_gpu(slot, self._policy.jobs)):
            return None
        wish = Wish(slot.job.id, motive, self._cost(slot))
        if any(w.job_id == wish.job_id for sent in self._state.sent for w in sent.wishes):
            return wish  # Already paid for.
        hold = self._objection(slot, wish, doomed)
        if hold is None:
            self._planned += wish.minutes
        return replace(wish, hold=hold)

    def _objection(self, slot: Slot, wish: Wish, doomed: bool) -> Hold | None:
        policy = self._policy.reruns
        affected = [each.job for each in (slot, *self._dependents(slot))]
        by_machine = wish.motive == Motive.MACHINE
        alike = [each for each in slot.failures if symptoms.is_machine_fault(each) == by_machine]
        if not policy.enabled or any(names_job(policy.never, j.workflow, j.name) for j in affected):
            return Hold.DISABLED
        if any(job.deploys for job in affected):
            return Hold.DEPLOYS
        if len(alike) > MOST_FAILURES[wish.motive]:
            return Hold.EXHAUSTED
        if doomed and wish.motive == Motive.FLAKE:
            return Hold.FUTILE
        if fleet_is_failing(self._snapshot.fleet, slot.job.hardware):
            return Hold.FLEET_FAILING
        if self._spent + self._planned + wish.minutes > policy.minutes_per_pull:
            return Hold.PULL_BUDGET
        if self._state.minutes_today + self._planned + wish.minutes > policy.minutes_per_day:
            return Hold.DAY_BUDGET
        return None

    def _for_run(
        self,
        run: Run | None,
        wanted: list[tuple[Slot, Wish]],
        failed: Sequence[Attribution],
        now: datetime,
    ) -> RerunPlan:
        """GitHub allows one rerun at a time in a run, and none while any of its jobs is going."""
        ready = [(slot, wish) for slot, wish in wanted if wish.hold is None]
        refused = [wish for _, wish in wanted if wish.hold is not None]

        def holding(hold: Hold, among: Sequence[tuple[Slot, Wish]] = ready) -> tuple[Wish, ...]:
            return (*refused, *(replace(wish, hold=hold) for _, wish in among))

        if run is None or not ready:
            return RerunPlan(holding(Hold.RUN_GOING))
        jobs = [slot.job for slot in self._slots if slot.job.run_id == run.id]
        going = [job for job in jobs if job.status != Status.DONE]
        asked = any(wish.motive == Motive.ASKED for _, wish in ready)
        if going and all(self._is_stuck(job, asked, now) for job in going):
            if asked:
                return RerunPlan(holding(Hold.RUN_GOING), cancel=((run.id, run.attempt),))
            return RerunPlan(holding(Hold.RUN_STALLED))
        if going or run.status != Status.DONE or (run.id, run.attempt) not in self._state.collected:
            return RerunPlan(holding(Hold.RUN_GOING))
        for sent in self._state.sent:
            if (sent.run_id, sent.attempt) == (run.id, run.attempt):
                if sent.refusal:
                    return RerunPlan(holding(Hold.REFUSED))
                return RerunPlan(holding(Hold.IN_TURN), start=(sent,))
        followers = {each.slot.job.id for each in failed if each.cause == Cause.CONSEQUENCE}
        covered = followers | {slot.job.id for slot, _ in ready}
        all_failed = all(job.id in covered for job in jobs if job.red)
        now_starting, later = (ready, []) if all_failed else (ready[:1], ready[1:])
        wishes = tuple(wish for _, wish in now_starting)
        rerun = Rerun(run.id, run.attempt, wishes, None if all_failed else ready[0][0].rerun_id)
        return RerunPlan((*wishes, *holding(Hold.IN_TURN, later)), start=(rerun,))

    def _is_stuck(self, job: Job, asked: bool, now: datetime) -> bool:
        offline = job.status == Status.QUEUED and self._snapshot.fleet.listing.none_online(
            job.labels
        )
        return is_stalled(job, self._policy, now) or (asked and offline)

    def _cost(self, slot: Slot) -> float:
        """A machine fault ends a job early, so base knows better how long it takes."""
        return sum(
            max(1.0, self._triage.baseline(each.job).typical_minutes or each.job.minutes)
            for each in (slot, *self._dependents(slot))
            if uses_gpu(each, self._policy.jobs)
        )

    def _dependents(self, slot: Slot) -> list[Slot]:
        """The jobs that may need this one: GitHub creates a job only once its needs have ended."""
        first = slot.executions[0].job
        return [
            other
            for other in self._slots
            if (job := other.executions[0].job).run_id == first.run_id
            and job.family != first.family
            and first.completed_at is not None
            and job.created_at >= first.completed_at
            and job.created_at > first.created_at
        ]


def _motive(ruling: Attribution) -> Motive | None:
    """A rerun is worth its GPU time only where its result can change the verdict."""
    if ruling.cause == Cause.MACHINE:
        return Motive.MACHINE
    if ruling.cause == Cause.FLAKY:
        return Motive.FLAKE
    if ruling.cause == Cause.UNKNOWN and symptoms.is_ambiguous(ruling.failure):
        return Motive.AMBIGUOUS
    return None


def asked_for(verdict: Verdict, pattern: str | None, asked_at: datetime) -> list[Job]:
    """The jobs that `@bot rerun` means: those that had failed when it was typed."""
    failed = [
        slot.job
        for slot in verdict.slots
        if slot.job.red and (slot.job.completed_at or asked_at) <= asked_at
    ]
    if pattern:
        return [job for job in failed if names_job([f"*{pattern}*"], job.workflow, job.name)]
    # A rerun keeps its commit, so it would meet the same broken base.
    futile = {each.slot.job.id for each in verdict.attributions if each.cause == Cause.BROKEN_BASE}
    return [job for job in failed if job.id not in futile]
