"""What ten times the jobs or tests cost `decide`, in CPU time."""

import gc
import sys
import time
from collections.abc import Callable
from statistics import median

from app.cli.serve import GC_THRESHOLD
from app.model.settings.policy import Policy
from app.model.triage.snapshot import Snapshot
from app.rules.decide import decide
from tests.support.decisions import failing, history, job, snapshot_of
from tests.support.pulls import NOW

MAX_RATIO = 12
BASE_COMMITS = 5
ROUNDS = 5


def _jobs(size: int, name: str, story: Callable[[int], object], **more: object) -> list[tuple]:
    return [job(name.format(number + 1, size), story(number), **more) for number in range(size)]


def _with_base(size: int, name: str, on_head: Callable, on_base: Callable) -> Snapshot:
    base = history([_jobs(size, name, on_base, at=-300) for _ in range(BASE_COMMITS)])
    return snapshot_of(*_jobs(size, name, on_head), history=base)


def _own_test(number: int) -> object:
    return failing(f"test_{number}")


def _passes(number: int) -> str:
    return "pass"


def _many_tests(size: int) -> Snapshot:
    log = failing(*(f"test_{number}" for number in range(size)))
    return _with_base(1, "test", lambda _: log, lambda _: log)


def _behind_one_failure(size: int, ending: str) -> Snapshot:
    return snapshot_of(job("build", "compile"), *_jobs(size, "test op{}", lambda _: ending, at=20))


SHAPES: dict[str, Callable[[int], Snapshot]] = {
    "red jobs that pass on base": lambda size: _with_base(size, "test op{}", _own_test, _passes),
    "red jobs that fail on base": lambda size: _with_base(size, "test op{}", _own_test, _own_test),
    "red shards of one suite": lambda size: _with_base(size, "test ({}/{})", _own_test, _own_test),
    "red jobs that base lacks": lambda size: snapshot_of(
        *_jobs(size, "test op{}", _own_test),
        history=history([_jobs(size, "test old{}", _own_test, at=-300)] * BASE_COMMITS),
    ),
    "machine faults": lambda size: _with_base(size, "test op{}", lambda _: "ecc", _passes),
    "jobs cancelled by one failure": lambda size: _behind_one_failure(size, "fail-fast"),
    "jobs skipped behind one failure": lambda size: _behind_one_failure(size, "skip"),
    "tests that fail on base": _many_tests,
}


def seconds(snapshot: Snapshot) -> float:
    started = time.process_time()
    decide(snapshot, Policy(), NOW)
    return time.process_time() - started


def main() -> int:
    ratios = []
    gc.freeze()  # As the service does.
    gc.set_threshold(GC_THRESHOLD)
    print(f"{'':32} {'300':>8} {'3,000':>8}")
    for name, shape in SHAPES.items():
        snapshots = shape(300), shape(3000)
        rounds = [list(map(seconds, snapshots)) for _ in range(ROUNDS)]
        small, large = map(median, zip(*rounds, strict=True))
        ratios.append(large / small)
        print(f"{name:32} {small:7.3f}s {large:7.3f}s {ratios[-1]:5.1f}×", flush=True)
    return max(ratios) > MAX_RATIO


if __name__ == "__main__":
    sys.exit(main())
