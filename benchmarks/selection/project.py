"""A clone of a public project, in which pytest, the runner and pytest-testmon are run."""

import json
import os
import resource
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from coverage import CoverageData

from app.runner.impact import maps

RUNNER = Path(__file__).parents[2] / "app/runner"
MAX_SECONDS = 600
_FOR_TESTMON = ("--no-cov",)  # It refuses to run beside some settings of pytest-cov.


@dataclass(frozen=True)
class Subject:
    name: str
    commit: str = "HEAD"
    folders: tuple[str, ...] = ()  # if only a part of it is tested and given faults


@dataclass(frozen=True)
class Results:
    seconds: dict[str, float]
    failed: list[str]
    not_collected: list[str]


def children_cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def commit_all(root: Path) -> None:
    identity = "-c", "user.name=bench", "-c", "user.email=bench@example.com"
    for step in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Suite"]):
        subprocess.run(["git", *step], cwd=root, check=True)


class Project:
    def __init__(self, subject: Subject, source: str, folder: Path, python: str) -> None:
        self.subject, self.folder, self.root = subject, folder, folder / "checkout"
        if not self.root.exists():
            address = source.format(*subject.name.split("/"))
            subprocess.run(["git", "clone", "-q", "--no-checkout", address, self.root], check=True)
        self.reset(subject.commit)
        paths = self.root / "src", self.root, Path(__file__).parent / "plugin"
        self._variables = {
            "PATH": f"{Path(python).parent}{os.pathsep}{os.defpath}",
            "PYTHONPATH": os.pathsep.join(map(str, paths)),
            "PYTHONHASHSEED": "0",
            "TESTMON_DATAFILE": str(folder / "testmon"),
            "COVERAGE_FILE": str(folder / "coverage"),
            "OUTCOMES": str(folder / "outcomes"),
            "LANG": "C.UTF-8",
        }
        options = "--verbosity=-1", "-p", "no:cacheprovider", "--continue-on-collection-errors"
        self._python, self._pytest = python, (python, "-m", "pytest", *options, *subject.folders)

    def git(self, *arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=self.root, text=True)

    def reset(self, commit: str = "HEAD") -> None:
        """Also drop the bytecode of edited files, which an edit within a second would keep."""
        for path in self.git("diff", "--name-only").splitlines():
            for file in (self.root / path).parent.glob(f"__pycache__/{Path(path).stem}.*"):
                file.unlink()
        self.git("checkout", "-qf", commit)

    def _run(self, *command: object, seconds: float = MAX_SECONDS) -> str:
        return subprocess.run(
            list(map(str, command)), cwd=self.root, env=self._variables, text=True,
            capture_output=True, timeout=seconds, stdin=subprocess.DEVNULL,
        ).stdout  # fmt: skip

    def _cpu_seconds(self, *command: object) -> float:
        before = children_cpu_seconds()
        self._run(*command)
        return children_cpu_seconds() - before

    def results(self, seconds: float = MAX_SECONDS, only: Sequence[str] = ()) -> Results | None:
        """Run the tests. None means that pytest did not start, or did not end in time."""
        (report := self.folder / "outcomes").unlink(missing_ok=True)
        with suppress(subprocess.TimeoutExpired):
            self._run(*self._pytest, "-p", "outcomes", "--tb=no", *only, seconds=seconds)
        return Results(*json.loads(report.read_text())) if report.exists() else None

    def tests_by_line(self) -> dict[str, dict[int, set[str]]]:
        """Ask coverage.py which tests run each line. "" stands for an import."""
        options = "--cov=.", "--cov-context=test", "--cov-report=", f"--cov-config={os.devnull}"
        self._run(*self._pytest, *options)
        (data := CoverageData(self.folder / "coverage")).read()
        return {
            os.path.relpath(file, self.root): {
                line: {context.rpartition("|")[0] for context in contexts}
                for line, contexts in data.contexts_by_lineno(file).items()
            }
            for file in data.measured_files()
        }

    def plain(self) -> float:
        return self._cpu_seconds(*self._pytest)

    def record(self) -> float:
        (self.folder / "map").unlink(missing_ok=True)
        options = "--no-coverage", "--record", "../map", "--output", "../results"
        return self._cpu_seconds(self._python, RUNNER, "run", *options, "--", *self._pytest)

    def failed_when_recorded(self) -> set[str]:
        return {test for part in maps.read(self.folder / "map") for test in part.failed}

    def left_out(self, since: str) -> tuple[set[str], str]:
        """Return the tests that the runner leaves out, or why it runs them all."""
        options = "--select", "../map", "--since", since, "--json"
        choice = json.loads(self._run(self._python, RUNNER, "select", *options))
        return set(choice["left_out"]), choice["reason"]

    def record_testmon(self) -> float:
        self._forget_testmon()
        seconds = self._cpu_seconds(*self._pytest, *_FOR_TESTMON, "--testmon")
        shutil.copy(self.folder / "testmon", self.folder / "recorded-by-testmon")
        return seconds

    def selected_by_testmon(self) -> list[str]:
        self._forget_testmon()
        shutil.copy(self.folder / "recorded-by-testmon", self.folder / "testmon")
        listing = self._run(*self._pytest, *_FOR_TESTMON, "--testmon-forceselect", "--collect-only")
        return [line for line in listing.splitlines() if "::" in line]

    def _forget_testmon(self) -> None:
        for file in self.folder.glob("testmon*"):
            file.unlink()
