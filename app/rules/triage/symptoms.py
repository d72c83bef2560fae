"""What an execution failed with, in a form that can be compared with another's."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from app.analysis.reports.junit import canonical_id
from app.model.ci.runs import Conclusion
from app.model.triage.diagnosis import Diagnosis, Fault, Kind
from app.model.triage.evidence import Ending, Execution
from app.rules.ci.real_failures import is_real_failure

_ILLEGAL_ACCESS = re.compile(
    r"illegal (memory )?a(ccess|ddress)|memory access fault", re.IGNORECASE
)
_NO_DEVICE = re.compile(r"busy or unavailable|devices?_?unavailable", re.IGNORECASE)
_STEP_AFTER_TESTS = re.compile(
    r"post |.*\b(upload|publish|report|results?|logs?|artifacts?|coverage|clean ?up)\b",
    re.IGNORECASE,
)
_TEST_STEP = re.compile(
    rf"(?!{_STEP_AFTER_TESTS.pattern}).*(?<![a-z])(py|c|g|unit)?test(s|ing)?(?![a-z])",
    re.IGNORECASE,
)
_KINDS_THAT_A_RACE_CAUSES = (Kind.TEST, Kind.GPU, Kind.CRASH, Kind.LEAK, Kind.TIMEOUT)


@dataclass(frozen=True)
class Symptom:
    """A failed test, another error in the log, or (with no name) the job's failure as a whole."""

    test: str
    name: str
    signature: str


class SymptomSet:
    """Symptoms to compare others with. `in` asks whether one of them is the same failure."""

    def __init__(self, symptoms: Iterable[Symptom] = ()) -> None:
        self.members = tuple(symptoms)
        # Each test is also listed with None, which stands for any signature.
        self._signatures = {
            (symptom.test, signature)
            for symptom in self.members
            for signature in (symptom.signature, None)
        }

    def __contains__(self, symptom: Symptom) -> bool:
        if symptom.signature and (symptom.test, symptom.signature) in self._signatures:
            return True
        # With no signature to compare, a test's name is evidence. A generic line never is.
        unsigned = symptom.test, "" if symptom.signature else None
        return bool(symptom.test) and unsigned in self._signatures


NO_SYMPTOMS = SymptomSet()


def symptoms_of(execution: Execution) -> list[Symptom]:
    """Split a failure into its failed tests and other errors."""
    diagnosis = execution.diagnosis
    if not execution.job.red or diagnosis is None:
        return []
    # A report cannot tell the tests that a poisoned context took down from the one that did it.
    reported = () if diagnosis.followed else execution.reported.failed
    names = {canonical_id(name): name for name in (*reported, *diagnosis.tests)}
    signatures = {canonical_id(name): signature for name, signature in diagnosis.test_signatures}
    if len(names) == 1:
        signatures.setdefault(next(iter(names)), diagnosis.signature)
    tests = [Symptom(test, name, signatures.get(test, "")) for test, name in names.items()]
    errors = list(_errors_in(diagnosis))
    if tests and diagnosis.kind in (Kind.TEST, Kind.GPU, Kind.LEAK, Kind.OUT_OF_MEMORY):
        return [*tests, *errors]
    if errors and diagnosis.kind in (Kind.COMPILE, Kind.LINT):
        return [*tests, *errors]
    # A crash is a failure of its own, beside any tests that failed before it.
    return [*tests, *errors, Symptom("", "", diagnosis.signature)]


def _errors_in(diagnosis: Diagnosis) -> Iterator[Symptom]:
    """Yield the errors, with repeats numbered so that one more than base has is a new error."""
    seen: Counter[str] = Counter()
    for error in diagnosis.errors:
        seen[error.signature] += 1
        signature = error.signature and f"{error.signature} #{seen[error.signature]}"
        yield Symptom("", error.text, signature)


def retried_in_job(execution: Execution) -> list[Symptom]:
    """List the tests that failed and then passed within this one attempt."""
    logged = execution.diagnosis.retried if execution.diagnosis else ()
    names = {canonical_id(name): name for name in (*execution.reported.flaky, *logged)}
    return [Symptom(test, name, "") for test, name in names.items()]


def is_machine_fault(execution: Execution) -> bool:
    return execution.diagnosis is not None and execution.diagnosis.fault == Fault.MACHINE


def is_down_to_the_runner(execution: Execution) -> bool:
    """Whether a machine fault or the loss of its runner kept it from testing the code."""
    shut_down = execution.diagnosis is not None and execution.diagnosis.kind == Kind.RUNNER_LOST
    return is_machine_fault(execution) or shut_down or execution.ending == Ending.RUNNER_LOST


def is_ambiguous(execution: Execution) -> bool:
    """Whether both the code and the machine can cause this failure."""
    if execution.ending == Ending.RUNNER_LOST:
        return True
    return execution.diagnosis is not None and execution.diagnosis.ambiguous


def timed_out(execution: Execution) -> bool:
    if execution.job.conclusion == Conclusion.TIMED_OUT or execution.ending == Ending.TIMED_OUT:
        return True
    diagnosis = execution.diagnosis
    return diagnosis is not None and diagnosis.kind == Kind.TIMEOUT and not diagnosis.ambiguous


def was_interrupted(execution: Execution) -> bool:
    return execution.job.conclusion == Conclusion.CANCELLED and not timed_out(execution)


def really_failed(execution: Execution) -> bool:
    """Whether it is red for a reason that says something about the code."""
    return is_real_failure(
        execution.job.conclusion,
        machine_fault=is_down_to_the_runner(execution),
        timed_out=timed_out(execution),
    )


def only_reports_other_jobs(execution: Execution) -> bool:
    """Whether its log only reports that other jobs did not succeed."""
    diagnosis = execution.diagnosis
    return diagnosis is not None and diagnosis.relayed and not execution.reported.failed


def left_tests_unrun(execution: Execution, on_gpu: bool) -> bool:
    """Whether the failure kept the job from running some of its tests."""
    diagnosis = execution.diagnosis
    if any(_TEST_STEP.match(step) for step in execution.job.skipped_steps):
        return True
    if diagnosis is None:
        return False
    # With no failed test to show it, nothing says that the suite was reached.
    tested = diagnosis.tests or execution.reported.failed or diagnosis.kind == Kind.LINT
    after_tests = any(map(_STEP_AFTER_TESTS.match, execution.job.failed_steps[:1]))
    before_its_tests = not tested and (diagnosis.kind == Kind.COMPILE or not after_tests)
    cut_short = diagnosis.stopped_early or diagnosis.kind == Kind.CRASH or diagnosis.followed > 0
    return cut_short or (
        on_gpu and (before_its_tests or bool(_NO_DEVICE.search(diagnosis.headline)))
    )


def may_be_a_race(execution: Execution) -> bool:
    """Whether passing on a second try leaves the code under suspicion."""
    diagnosis = execution.diagnosis
    if was_interrupted(execution) or is_machine_fault(execution):
        return False
    if timed_out(execution):
        return True
    if diagnosis is None:
        return False
    if is_ambiguous(execution):
        return bool(_ILLEGAL_ACCESS.search(diagnosis.excerpt + diagnosis.headline))
    return bool(diagnosis.tests) or diagnosis.kind in _KINDS_THAT_A_RACE_CAUSES


def focused(execution: Execution, on: Sequence[Symptom]) -> Diagnosis | None:
    """Rewrite the diagnosis to be about these symptoms.

    A log's headline is about its first failure, which may be one that base explains.
    """
    diagnosis = execution.diagnosis
    if diagnosis is None or not on:
        return diagnosis
    if not all(symptom.test for symptom in on):
        errors = [symptom.name for symptom in on if symptom.name and not symptom.test]
        named = [symptom for symptom in on if symptom.name]
        if not errors or len(named) == len(diagnosis.errors) + len(diagnosis.tests):
            return diagnosis
        excerpt = diagnosis.excerpt if errors[0] in diagnosis.excerpt else ""
        return replace(diagnosis, headline=errors[0], excerpt=excerpt, reproduce=None)
    quoted = max(
        (test for test in diagnosis.tests if test in diagnosis.headline), key=len, default=None
    )
    if quoted is None or canonical_id(quoted) in {symptom.test for symptom in on}:
        return diagnosis
    name, command = on[0].name, diagnosis.reproduce or ""
    is_swappable = command.endswith(f" {shlex.quote(quoted)}") and name in diagnosis.tests
    return replace(
        diagnosis,
        headline=f"{name}: {on[0].signature or 'failed'}",
        excerpt="",
        reproduce=command.removesuffix(shlex.quote(quoted)) + shlex.quote(name)
        if is_swappable
        else None,
        next_step=None,
    )
