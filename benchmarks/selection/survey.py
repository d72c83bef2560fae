"""Seeds faults in a project, and notes the tests that each breaks and that pytest-testmon picks."""

import json
import random
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from benchmarks.selection import faults
from benchmarks.selection.faults import Fault
from benchmarks.selection.project import Project, Results

MAX_TRIES = 3  # for each fault, since the tests do not notice them all
MAX_CHECKED_FOR_FLAKES = 3  # So few failures count only if they come again.
MAX_SLOWDOWN = 4  # A fault may make a test loop for ever.


@dataclass(frozen=True)
class Trial:
    fault: Fault
    broken: list[str]
    reached: list[str]  # the tests that run the fault's line
    by_testmon: list[str]


@dataclass(frozen=True)
class Survey:
    base: Results
    trials: list[Trial]


def survey(project: Project, count: int, seed: int) -> Survey:
    """Nothing in it depends on warpwatch, so one that an earlier run has kept is used again."""
    file = project.folder / f"survey-{project.subject.commit}-{count}-{seed}.json"
    if not file.exists():
        project.plain()  # This fills the caches, so that the times are fair.
        start, base = time.monotonic(), project.results()
        limit = MAX_SLOWDOWN * (time.monotonic() - start) + 5
        trials = list(_trials(project, base, count, random.Random(seed), limit))
        file.write_text(json.dumps(asdict(Survey(base, trials))))
    kept = json.loads(file.read_text())
    trials = [Trial(**trial | {"fault": Fault(**trial["fault"])}) for trial in kept["trials"]]
    return Survey(Results(**kept["base"]), trials)


def _trials(
    project: Project, base: Results, count: int, chance: random.Random, limit: float
) -> Iterator[Trial]:
    paths = project.git("ls-files", "--", *project.subject.folders).splitlines()
    lines, passing = project.tests_by_line(), base.seconds.keys() - base.failed
    project.record_testmon()
    candidates = [
        fault
        for path in paths
        for fault in faults.in_file(project.root, path)
        if fault.kind == "data" or fault.line in lines.get(path, ())
    ]
    chance.shuffle(candidates)
    for kind, weight in faults.KINDS.items():
        wanted = count * weight
        for fault in [fault for fault in candidates if fault.kind == kind][: wanted * MAX_TRIES]:
            fault.seed(project.root)
            now = project.results(limit)
            # Any tool notices a fault that stops pytest from collecting.
            collects = now and now.not_collected == base.not_collected
            broken = passing.intersection(now.failed) if collects else set()
            if 0 < len(broken) <= MAX_CHECKED_FOR_FLAKES:
                again = project.results(limit, sorted(broken))
                broken &= set(again.failed if again else broken)
            if broken:
                reached = lines.get(fault.path, {}).get(fault.line, set()) - {""}
                yield Trial(fault, sorted(broken), sorted(reached), project.selected_by_testmon())
                wanted -= 1
            project.reset()
            if not wanted:
                break
