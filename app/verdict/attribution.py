"""The rules of evidence: whose fault one failed job is, and whether it blocks.

Blame is not clearance. Only base's history or a maintainer sets `blocks` to False.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from app.model.diagnosis import Kind
from app.model.evidence import Ending, Execution, Sighting, Slot
from app.model.facts import Issue
from app.model.policy import JobPolicy, names_job
from app.model.triage import Attribution, BaseState, Cause
from app.verdict import notices, symptoms
from app.verdict.baseline import Baseline
from app.verdict.symptoms import Symptom

WIDESPREAD_PULLS = 3
# A flake that repeats with less than this chance is no longer taken for one.
LEAST_LIKELY_FLAKE = 0.05
_GATE = re.compile(
    r"all.?(green|jobs|checks|tests|required|good|done)|\b(success|status|gate|required|conclusion"
    r"|results?|summary|passed|finish(ed)?|pr.builder|ci.ok)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Case:
    """One failed execution, and what it is compared with."""

    slot: Slot
    failure: Execution
    siblings: Sequence[Slot]  # the other jobs of its run that have failed
    baseline: Baseline
    sightings: Sequence[Sighting]
    notices: Sequence[Issue]
    changed_paths: Sequence[str]
    policy: JobPolicy

    @cached_property
    def symptoms(self) -> list[Symptom]:
        return symptoms.symptoms_of(self.failure) or symptoms.retried_in_job(self.failure)

    @cached_property
    def unexcused(self) -> list[Symptom]:
        return [each for each in self.symptoms if not self._is_excused(each)]

    @property
    def fully_excused(self) -> bool:
        diagnosis = self.failure.diagnosis
        steps = self.failure.job.failed_steps
        # Tests that the log does not name, or a second failed step, may hide a new failure.
        hidden = (diagnosis is not None and diagnosis.more_tests > 0) or (
            len(steps) > 1 and not self.baseline.failed_steps.issuperset(steps)
        )
        return bool(self.symptoms) and not self.unexcused and not hidden

    def repeats(self, symptom: Symptom) -> int:
        """How often it has failed here, unless the job has passed since."""
        if not self.slot.job.red:
            return 1
        return sum(any(map(symptom.same_as, symptoms.symptoms_of(f))) for f in self.slot.failures)

    def is_known_flake(self, symptom: Symptom) -> bool:
        record, repeats = self.baseline.flake_record(symptom), self.repeats(symptom)
        return record is not None and (repeats == 1 or record.rate**repeats >= LEAST_LIKELY_FLAKE)

    def disabled_by(self, symptom: Symptom) -> Issue | None:
        return notices.about_test(self.notices, symptom.test, self.failure.job)

    def ruled(self, cause: Cause, *, blocks: bool = True) -> Attribution:
        shown = self.unexcused or self.symptoms
        return Attribution(
            self.slot,
            self.failure,
            cause,
            blocks,
            diagnosis=symptoms.focused(self.failure, shown),
            tests=tuple(each.name for each in shown if each.test),
            excused_tests=len(self.symptoms) - len(shown),
            base=self.baseline.state,
            base_sha=self.baseline.sha,
        )

    def _is_excused(self, symptom: Symptom) -> bool:
        return (
            self.baseline.is_broken_by(symptom)
            or self.is_known_flake(symptom)
            or self.disabled_by(symptom) is not None
        )


def attribute(case: Case) -> Attribution:
    """Say whose fault a failure is. The first explanation with evidence wins."""
    for explain in (
        as_unstable,
        as_interrupted,
        as_consequence,
        as_machine_fault,
        as_time_out,
        as_excused,
        as_widespread,
        as_new_failure,
    ):
        if attribution := explain(case):
            return attribution
    return case.ruled(Cause.UNKNOWN)


def attribute_in_hindsight(case: Case) -> Attribution | None:
    """Judge a failure of a job that then passed. Passing on retry is not innocence."""
    if case.failure.job.runner is None or symptoms.was_interrupted(case.failure):
        return None
    if as_consequence(case):
        return None
    if excuse := as_unstable(case) or (not as_machine_fault(case) and as_excused(case)):
        return excuse
    if symptoms.may_be_a_race(case.failure) or not case.failure.job.red:
        return case.ruled(Cause.NEWLY_FLAKY)
    by_machine = symptoms.is_machine_fault(case.failure) or symptoms.is_ambiguous(case.failure)
    return case.ruled(Cause.MACHINE if by_machine else Cause.UNKNOWN, blocks=False)


def as_unstable(case: Case) -> Attribution | None:
    job = case.failure.job
    issue = notices.about_job(case.notices, job)
    # A pull request can rename its own jobs, so the word counts only if base uses it too.
    by_name = job.named_unstable and case.baseline.has_results
    if issue or by_name or names_job(case.policy.unstable, job.workflow, job.name):
        ruling = case.ruled(Cause.UNSTABLE, blocks=False)
        return replace(ruling, issue_url=issue.url if issue else None)
    return None


def as_interrupted(case: Case) -> Attribution | None:
    """A cancelled job has tested nothing, whoever cancelled it."""
    job = case.failure.job
    if not symptoms.was_interrupted(case.failure):
        return None
    if case.failure.ending == Ending.FAIL_FAST:
        failed = [s.job.name for s in case.siblings if not symptoms.was_interrupted(s.latest)]
        return replace(case.ruled(Cause.CONSEQUENCE), follows=tuple(failed), tests=())
    return replace(case.ruled(Cause.UNKNOWN if job.runner else Cause.NEVER_STARTED), tests=())


def as_consequence(case: Case) -> Attribution | None:
    """A job that only reports the results of those that it needs."""
    job, diagnosis = case.failure.job, case.failure.diagnosis
    declared = names_job(case.policy.gates, job.workflow, job.name)
    idle = job.minutes < 2 and diagnosis is not None and not diagnosis.tests
    if not (declared or (idle and _GATE.search(job.name.replace("_", " ")))):
        return None
    start = job.started_at or job.created_at
    before = [
        slot.job.name
        for slot in case.siblings
        if any(f.job.completed_at and f.job.completed_at <= start for f in slot.failures)
    ]
    if not before:
        return None
    # Its name is the pull request's word. What it follows blocks on its own account.
    vouched_for = declared or case.baseline.state == BaseState.FAILS
    return replace(case.ruled(Cause.CONSEQUENCE, blocks=not vouched_for), follows=tuple(before))


def as_machine_fault(case: Case) -> Attribution | None:
    return case.ruled(Cause.MACHINE) if symptoms.is_machine_fault(case.failure) else None


def as_time_out(case: Case) -> Attribution | None:
    return case.ruled(Cause.TIMED_OUT) if symptoms.timed_out(case.failure) else None


def as_excused(case: Case) -> Attribution | None:
    """Every part of the failure is broken on base, a known flake, or disabled by a maintainer."""
    if not case.fully_excused:
        return None
    lasting = [each for each in case.symptoms if not case.is_known_flake(each)]
    if any(map(case.baseline.is_broken_by, lasting)) and case.slot.job.red:
        ruling = case.ruled(Cause.BROKEN_BASE, blocks=False)
        return replace(ruling, fixed_in=case.baseline.fixed_in())
    if issue := next(filter(None, map(case.disabled_by, case.symptoms)), None):
        return replace(case.ruled(Cause.UNSTABLE, blocks=False), issue_url=issue.url)
    record = case.baseline.flake_record(case.symptoms[0])
    return replace(case.ruled(Cause.FLAKY, blocks=False), record=record)


def as_widespread(case: Case) -> Attribution | None:
    diagnosis = case.failure.diagnosis
    if diagnosis is None or not diagnosis.signature:
        return None
    same = [each for each in case.sightings if each.signature == diagnosis.signature]
    pulls = sorted({each.number for each in same})
    if len(pulls) < WIDESPREAD_PULLS or len({each.author for each in same}) < 2:
        return None
    return replace(case.ruled(Cause.WIDESPREAD), other_pulls=tuple(pulls))


def as_new_failure(case: Case) -> Attribution | None:
    diagnosis = case.failure.diagnosis
    if diagnosis is None or diagnosis.kind == Kind.NOTHING:
        return None
    if symptoms.is_ambiguous(case.failure):
        runners = {each.job.runner for each in case.slot.failures if symptoms.is_ambiguous(each)}
        if len(runners) < 2:
            return None
    comparable = any(each.test or each.signature for each in case.unexcused)
    base = case.baseline.state
    differs_from_base = base == BaseState.PASSES or (base == BaseState.FAILS and comparable)
    quoted = " ".join(each.name or diagnosis.headline for each in case.unexcused)
    if not differs_from_base and not any(path in quoted for path in case.changed_paths):
        return None
    records = (case.baseline.flake_record(each) for each in case.unexcused)
    return replace(case.ruled(Cause.NEW), record=next(filter(None, records), None))
