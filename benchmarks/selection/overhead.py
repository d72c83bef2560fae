"""Measures what recording costs where it costs most: in pure Python that only calls or loops."""

import subprocess
from pathlib import Path

from benchmarks.selection.project import RUNNER, children_cpu_seconds, commit_all

LIBRARY = """
def add(a, b):
    return a + b

def calls(n=26):
    if n < 2:
        return n
    return add(calls(n - 1), calls(n - 2))

def loops():
    total = 0
    for number in range(500_000):
        if number % 3:
            total += number
        else:
            total -= 1
    return total
"""
TESTS = """
import lib, pytest

@pytest.mark.parametrize("repeat", range(100))
@pytest.mark.parametrize("work", ["calls", "loops"])
def test(work, repeat):
    assert getattr(lib, work)()
"""


def measure(root: Path, python: str) -> None:
    (root / "lib.py").write_text(LIBRARY)
    (root / "test_lib.py").write_text(TESTS)
    commit_all(root)
    recorder = python, RUNNER, "run", "--no-coverage", "--record", "map", "--"
    for work in "calls", "loops":
        pytest = python, "-m", "pytest", "--disable-plugin-autoload", "-k", work
        plain, recorded = _cpu_seconds(root, *pytest), _cpu_seconds(root, *recorder, *pytest)
        print(f"Only {work}, {plain:.1f} CPU seconds: recording takes {recorded / plain:.2f}x")


def _cpu_seconds(root: Path, *command: object) -> float:
    before = children_cpu_seconds()
    subprocess.check_output(list(map(str, command)), cwd=root)
    return children_cpu_seconds() - before
