"""Test selection on public projects, beside pytest-testmon: seeded faults and real commits.

It clones each project from GitHub, and installs pytest-testmon in a virtual environment.
A seeded fault can make a test write anywhere, so run this on a machine that you can throw away.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from benchmarks.selection import faults, native, overhead, scale
from benchmarks.selection.project import Project, Subject
from benchmarks.selection.survey import Survey, survey

_GRAPHS = "components", "operators", "shortest_paths", "traversal"
# Widely used libraries in pure Python, whose tests run from a bare clone, offline, in under 30
# seconds. None was added or dropped for its score.
SUBJECTS = (
    Subject("pytoolz/toolz", "568c2b839397"),
    Subject("python-poetry/tomlkit", "d8ed1e3cdb02"),
    Subject("marshmallow-code/marshmallow", "341b927f2192"),
    Subject("pallets/jinja", "5ef70112a1ff"),
    Subject("mahmoud/boltons", "967864f89791"),
    Subject(
        "networkx/networkx", "cfc6b79fc53f", tuple(f"networkx/algorithms/{n}" for n in _GRAPHS)
    ),
    Subject("Textualize/rich", "42899d8a0a96"),
    Subject("pallets/click", "2c8cd3ac958a"),
    Subject("Suor/funcy", "70fb6e8b0d1d"),
    Subject("andialbrecht/sqlparse", "60cdc649726b"),
    Subject("tkem/cachetools", "28d4506f2a49"),
    Subject("astanin/python-tabulate", "268615a5c27d"),
    Subject("python-validators/validators", "9bc7e82f7bf0"),
    Subject("dgilland/pydash", "3585eb29018e", ("src", "tests")),
    # These were kept out of development.
    Subject("msiemens/tinydb", "2283a2b556d5"),
    Subject("lepture/mistune", "b5dd9949baf3"),
    Subject("python-semver/python-semver", "d8813b67a2ec"),
)
PACKAGES = (
    *("pytest<9", "pytest-testmon", "pytest-timeout", "pytest-cov", "markupsafe", "trio"),
    *("pyyaml", "simplejson", "tzdata", "setuptools", "objgraph", "psutil", "markdown-it-py"),
    *("attrs", "typing_extensions", "whatever", "more-itertools"),
)


@dataclass(frozen=True)
class Score:
    share: float  # of the test time
    caught: bool  # A selected test fails.
    complete: bool  # Every test that fails is selected.


@dataclass(frozen=True)
class Comparison:
    kind: str
    floor: float  # the share of the tests that fail or that run the changed line
    ours: Score
    testmon: Score


def score(selected: Iterable[str], broken: Iterable[str], seconds: dict[str, float]) -> Score:
    selected, broken = set(selected), set(broken)
    share = sum(seconds.get(test, 0) for test in selected) / sum(seconds.values())
    return Score(share, bool(broken & selected), broken <= selected)


def seeded_faults(project: Project, known: Survey) -> Iterator[Comparison]:
    seconds = known.base.seconds
    for trial in known.trials:
        fault, broken = trial.fault, trial.broken
        fault.seed(project.root)
        left_out, reason = project.left_out("HEAD")
        project.reset()
        found = Comparison(
            fault.kind,
            score(broken + trial.reached, (), seconds).share,
            score(seconds.keys() - left_out, broken, seconds),
            score(trial.by_testmon, broken, seconds),
        )
        if missed := sorted(left_out.intersection(broken)):
            reason = f"MISSED {len(missed)} of {len(broken)}, such as {missed[0]}"
        shares = f"{found.floor:5.0%} {found.ours.share:9.0%} {found.testmon.share:7.0%}"
        print(f"  {f'{fault.kind}, {fault.path}:{fault.line}':64.64} {shares} {reason}", flush=True)
        yield found


def real_commits(project: Project, count: int) -> Iterator[Comparison]:
    """Replay the latest commits that change Python, each on a fresh recording of its parent."""
    paths = [f"{folder}/*.py" for folder in project.subject.folders] or ["*.py"]
    listed = project.git("log", "--first-parent", f"-{count}", "--format=%h", "--", *paths)
    for commit in listed.split():
        project.reset(f"{commit}^")
        base = project.results()
        if not (base and base.seconds):
            print(f"  commit {commit}: its parent's tests do not run with these packages")
            continue
        project.record()
        project.record_testmon()
        project.reset(commit)
        left_out, reason = project.left_out(f"{commit}^")
        ours = score(base.seconds.keys() - left_out, (), base.seconds)
        theirs = score(project.selected_by_testmon(), (), base.seconds)
        print(f"  {f'commit {commit}':70} {ours.share:9.0%} {theirs.share:7.0%} {reason}")
        yield Comparison("commit", 0, ours, theirs)


def summarise(title: str, comparisons: Sequence[Comparison]) -> None:
    if not comparisons:
        return
    print(f"{title}, {len(comparisons)}: the floor is {mean(c.floor for c in comparisons):.0%}")
    for tool, scores in (
        ("warpwatch", [found.ours for found in comparisons]),
        ("pytest-testmon", [found.testmon for found in comparisons]),
    ):
        shares = [found.share for found in scores]
        print(
            f"  {tool} takes {mean(shares):.0%} of the test time (median {median(shares):.0%}),"
            f" catches {sum(found.caught for found in scores)},"
            f" and has every failing test of {sum(found.complete for found in scores)}",
            flush=True,
        )


def measure_recording(project: Project) -> None:
    """Take the better of two runs, since the first also fills caches."""
    base = project.results()
    plain, ours = map(min, zip(*((project.plain(), project.record()) for _ in "12"), strict=True))
    print(
        f"{project.subject.name}: {len(base.seconds):,} tests in {plain:.1f} CPU seconds. Recording"
        f" takes {ours / plain:.2f}x; pytest-testmon {project.record_testmon() / plain:.2f}x"
    )
    if disturbed := project.failed_when_recorded() & base.seconds.keys() - set(base.failed):
        print(f"  These fail only when they are recorded: {sorted(disturbed)}")


def main(args: argparse.Namespace, folder: Path) -> None:
    python = args.python or str(folder / "venv/bin/python")
    if not Path(python).exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PACKAGES], check=True)
    if args.native:
        native.measure(folder, args.source, python)
        return
    subjects = {subject.name: subject for subject in SUBJECTS}
    seeded, replayed = [], []
    for name in args.projects or subjects:
        project = Project(subjects.get(name, Subject(name)), args.source, folder / name, python)
        measure_recording(project)
        if args.faults:
            known = survey(project, args.faults, args.seed)
            print(f"{'':66} floor warpwatch testmon")
            seeded += (own := list(seeded_faults(project, known)))
            summarise(f"Faults in {name}", own)
        replayed += real_commits(project, args.commits) if args.commits else ()
    for kind in faults.KINDS:
        summarise(f"Faults of the kind {kind}", [found for found in seeded if found.kind == kind])
    summarise("All faults", seeded)
    if replayed:
        ours, theirs = (
            mean(c.ours.share for c in replayed),
            mean(c.testmon.share for c in replayed),
        )
        print(f"Real commits, {len(replayed)}: warpwatch {ours:.0%}, pytest-testmon {theirs:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", metavar="OWNER/REPO")
    parser.add_argument("--faults", type=int, default=2, help="of each kind in each project")
    parser.add_argument("--commits", type=int, default=3, help="to replay in each project")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--source", default="https://github.com/{}/{}", help="where to clone from")
    parser.add_argument("--python", help="one that already has the packages")
    parser.add_argument("--keep", type=Path, help="a folder for what a later run can use again")
    parser.add_argument("--scale", action="store_true", help="measure 50,000 tests instead")
    parser.add_argument("--overhead", action="store_true", help="record CPU-bound tests instead")
    parser.add_argument("--native", action="store_true", help="seed faults in C and C++ instead")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="warpwatch-bench-") as temporary:
        if arguments.scale:
            scale.measure(Path(temporary))
        elif arguments.overhead:
            overhead.measure(Path(temporary), arguments.python or sys.executable)
        else:
            main(arguments, (arguments.keep or Path(temporary)).resolve())
