"""Records a generated suite of 50,000 tests, and measures its map and the time to select."""

import json
import random
import subprocess
import sys
from pathlib import Path

from benchmarks.selection.project import RUNNER, children_cpu_seconds, commit_all

MODULES, FUNCTIONS, TEST_FILES, TESTS, CALLS = 400, 25, 1000, 50, 40


def measure(root: Path) -> None:
    _generate(root)
    commit_all(root)
    pytest = sys.executable, "-m", "pytest", "-q", "--assert=plain", "--disable-plugin-autoload"
    _runner(root, "run", "--no-coverage", "--no-leak-check", "--record", "map", "--", *pytest)
    print(f"{TEST_FILES * TESTS:,} tests; the map has {(root / 'map').stat().st_size / 1e6:.1f} MB")
    source = (file := root / "lib/m7.py").read_text()
    for kind, old, new in ("function", "x + 3 ", "x - 3 "), ("constant", "LIMIT = 1", "LIMIT = 2"):
        file.write_text(source.replace(old, new))
        before = children_cpu_seconds()
        choice = json.loads(_runner(root, "select", "--select", "map", "--since", "HEAD", "--json"))
        seconds = children_cpu_seconds() - before
        count = choice["reason"] or f"{len(choice['selected']):,} tests"
        print(f"A changed {kind} selects {count} in {seconds:.1f} CPU seconds")


def _runner(root: Path, *arguments: str) -> bytes:
    return subprocess.check_output([sys.executable, RUNNER, *arguments], cwd=root)


def _generate(root: Path) -> None:
    choose = random.Random(0)
    (root / "lib").mkdir()
    (root / "lib/__init__.py").touch()
    for module in range(MODULES):
        functions = (
            f"def f{module}_{number}(x):\n    return x + {number} + M{module}_LIMIT\n"
            for number in range(FUNCTIONS)
        )
        (root / f"lib/m{module}.py").write_text(f"M{module}_LIMIT = 1\n" + "".join(functions))
    for file in range(TEST_FILES):
        used = choose.sample(range(MODULES), 10)
        lines = [f"from lib import m{module}" for module in used]
        for test in range(TESTS):
            pairs = ((choose.choice(used), choose.randrange(FUNCTIONS)) for _ in range(CALLS))
            calls = " + ".join(f"m{module}.f{module}_{number}(1)" for module, number in pairs)
            lines.append(f"def test_{test}():\n    assert {calls}")
        (root / f"test_{file}.py").write_text("\n".join(lines) + "\n")
