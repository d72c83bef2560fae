"""Which job on another commit is the same job."""

import pytest

from app.rules.triage.same_job import JobIndex, hardware_of, name_pattern
from tests.support.decisions import CI, NIGHTLY, attempts, job


def counterparts(attempts, among, *more):
    return list(JobIndex(among).counterparts(attempts, *more))


def named(name, *labels, path=CI):
    return attempts(job(name, "pass", labels=labels or ("a100",)), path=path)


@pytest.mark.parametrize(
    ("name", "among", "expected"),
    [
        ("test", "test; lint; test-all", "test"),
        ("test (1/2)", "test (1/3); test (3/3); test", "test (1/3); test (3/3)"),
        ("suite (2)", "suite (1); suite (2); suite (3)", "suite (1); suite (2); suite (3)"),
        ("suite (2)", "suite (0); suite (1)", "suite (0); suite (1)"),
        ("suite (1)", "suite (1); suite (4)", "suite (1)"),
        ("gpus (2)", "gpus (2); gpus (3)", "gpus (2)"),
        ("cuda (12)", "cuda (11); cuda (12)", "cuda (12)"),
        ("cuda (12)", "cuda (11)", ""),
        ("cuda (12, 1)", "cuda (11, 1); cuda (12, 2)", "cuda (12, 2)"),
        ("py (3.11)", "py (3.10); py (3.12)", ""),
        ("sm90", "sm80", ""),
    ],
)
def test_shards_are_one_job_and_versions_are_not(name, among, expected):
    found = counterparts(named(name), [named(other) for other in among.split("; ")])

    assert "; ".join(other.job.name for other in found) == expected


@pytest.mark.parametrize(
    ("label", "other", "same"),
    [
        ("linux.g5.4xlarge", "lf.linux.g5.4xlarge", True),
        ("linux.g5.4xlarge", "lf.c.amz2023.linux.g5.4xlarge", True),
        ("l-x86-a100", "mt-l-x86-a100", True),
        ("a100-12345678901", "A100-12345678999", True),
        ("linux.g5.4xlarge", "linux.g6.4xlarge", False),
        ("gpu-large", "cpu-large", False),
        ("arm-large", "large", False),
        ("rtx-4090", "gtx-4090", False),
    ],
)
def test_fleet_prefix_is_not_hardware(label, other, same):
    on_base = named(f"test ({other})", "self-hosted", other)

    assert bool(counterparts(named(f"test ({label})", label), [on_base])) is same


def test_hardware_is_the_labels_without_their_fleet():
    assert hardware_of(named("test", "self-hosted", "lf.Linux", "a100.123456789").job) == {
        "linux",
        "a100.",
    }


@pytest.mark.parametrize(
    ("on_base", "beside_it", "expected"),
    [([CI, NIGHTLY], [], [CI]), ([NIGHTLY], [CI], [NIGHTLY]), ([NIGHTLY], [CI, NIGHTLY], [])],
)
def test_another_workflow_stands_in_only_for_a_missing_one(on_base, beside_it, expected):
    found = counterparts(named("test"), [named("test", path=path) for path in on_base], beside_it)

    assert [other.workflow_path for other in found] == expected


@pytest.mark.parametrize(
    ("name", "labels", "pattern"),
    [
        ("test (2/4)", (), "test (%)"),
        ("suite (2)", (), "suite (%%)"),
        ("test (lf.a100)", ("lf.a100",), "test (%)"),
        ("100%_a\\b", (), "100\\%\\_a\\\\b"),
    ],
)
def test_pattern_for_the_database(name, labels, pattern):
    assert name_pattern(name, labels) == pattern
