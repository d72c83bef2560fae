"""Attributes everything that is red or stuck on a pull request, and groups it by cause."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from app.model.ci import Conclusion, Job, Status
from app.model.evidence import Execution, Slot
from app.model.policy import Policy
from app.model.snapshot import Snapshot
from app.model.triage import Attribution, Cause, Entry
from app.verdict import attribution, notices
from app.verdict.attribution import Case
from app.verdict.baseline import Baseline


class Triage:
    def __init__(self, snapshot: Snapshot, slots: Sequence[Slot], policy: Policy) -> None:
        self._snapshot = snapshot
        self._slots = slots
        self._policy = policy
        self._troubled = [slot for slot in slots if slot.failures]
        self._notices = notices.in_force(snapshot.history.notices, snapshot.pull)
        self._paths = [each.path for each in snapshot.change.diff.files] if snapshot.change else []
        self._baselines: dict[tuple[str, str, str], Baseline] = {}

    def baseline(self, job: Job) -> Baseline:
        key = (job.workflow, job.family, job.hardware)
        if key not in self._baselines:
            self._baselines[key] = Baseline(job, self._snapshot.history)
        return self._baselines[key]

    def attributions(self, now: datetime) -> list[Attribution]:
        return [each for slot in self._slots for each in self._about(slot, now)]

    def _about(self, slot: Slot, now: datetime) -> Iterator[Attribution]:
        job = slot.job
        if job.status == Status.WAITING or job.conclusion == Conclusion.NEEDS_APPROVAL:
            yield Attribution(slot, slot.latest, Cause.AWAITING_APPROVAL)
        elif is_stalled(job, self._policy, now):
            yield self._stalled(slot, now)
        elif job.red and slot.latest.finding:
            yield attribution.attribute(self._case(slot, slot.latest))
        elif job.conclusion == Conclusion.PASSED:
            yield from self._in_hindsight(slot)
        elif earlier := [each for each in slot.failures if each.finding]:
            # Being rerun. The failure is shown, and the verdict waits for the new result.
            yield replace(attribution.attribute(self._case(slot, earlier[-1])), blocks=False)

    def _stalled(self, slot: Slot, now: datetime) -> Attribution:
        return attribution.as_unstable(self._case(slot, slot.latest)) or Attribution(
            slot,
            slot.latest,
            Cause.NEVER_STARTED,
            queued_minutes=_reported_wait(now - slot.job.created_at),
            no_runner_online=self._snapshot.fleet.listing.none_online(slot.job.labels),
        )

    def _in_hindsight(self, slot: Slot) -> list[Attribution]:
        suspects = [each for each in slot.failures if each.finding]
        # A retry inside the job counts once base can show whether that is usual.
        if slot.latest.reported.flaky and self.baseline(slot.job).has_results:
            suspects.append(slot.latest)
        rulings = [attribution.attribute_in_hindsight(self._case(slot, each)) for each in suspects]
        return sorted(filter(None, rulings), key=lambda each: not each.blocks)[:1]

    def _case(self, slot: Slot, failure: Execution) -> Case:
        run_id = failure.job.run_id
        return Case(
            slot,
            failure,
            siblings=[s for s in self._troubled if s is not slot and s.job.run_id == run_id],
            baseline=self.baseline(failure.job),
            sightings=self._snapshot.history.sightings,
            notices=self._notices,
            changed_paths=self._paths,
            policy=self._policy.jobs,
        )


def is_stalled(job: Job, policy: Policy, now: datetime) -> bool:
    patience = timedelta(minutes=policy.jobs.stalled_after_minutes)
    return job.status == Status.QUEUED and now - job.created_at >= patience


def next_change(slots: Iterable[Slot], policy: Policy, now: datetime) -> datetime | None:
    """When a queued job will next read differently, though no event says so."""

    def minutes(job: Job) -> int:
        if not is_stalled(job, policy, now):
            return policy.jobs.stalled_after_minutes
        reported = _reported_wait(now - job.created_at)
        return reported + _step(reported)

    queued = [slot.job for slot in slots if slot.job.status == Status.QUEUED]
    return min((job.created_at + timedelta(minutes=minutes(job)) for job in queued), default=None)


def grouped(attributions: Iterable[Attribution]) -> tuple[Entry, ...]:
    """One entry for one cause, however many jobs of a matrix it took down."""
    groups: dict[Hashable, list[Attribution]] = defaultdict(list)
    for each in attributions:
        groups[_cause_key(each)].append(each)
    entries = (Entry(tuple(group)) for group in groups.values())
    return tuple(sorted(entries, key=lambda entry: list(Cause).index(entry.first.cause)))


def _cause_key(ruling: Attribution) -> Hashable:
    job, diagnosis = ruling.failure.job, ruling.failure.diagnosis
    state = (ruling.cause, ruling.blocks, ruling.slot.job.status, ruling.passed_since)
    if ruling.cause in (Cause.NEVER_STARTED, Cause.AWAITING_APPROVAL, Cause.CONSEQUENCE):
        return state, job.run_id, job.hardware, ruling.follows, job.conclusion
    if diagnosis is None or not diagnosis.signature:
        return state, job.id
    runner = job.runner if ruling.cause == Cause.MACHINE else None
    return state, diagnosis.signature, frozenset(ruling.tests), runner, ruling.base


def _reported_wait(waited: timedelta) -> int:
    """Rounded down, so that the comment is not edited every minute."""
    minutes = int(waited.total_seconds() // 60)
    return minutes - minutes % _step(minutes)


def _step(minutes: int) -> int:
    return 1 if minutes < 10 else 10 if minutes < 60 else 60
