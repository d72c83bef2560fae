"""A day of a busy project on the sandbox's clock, and its requests in the busiest hour."""

import asyncio
import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from app.cli.local_service import LocalService
from app.model.tasks import Sweep
from app.sandbox.hub import Hub
from app.sandbox.project import Project, ProjectPull
from app.store import queue
from benchmarks.requests.work import Cost, run_on
from benchmarks.scripted import CUDA, failed

TICK = timedelta(minutes=5)
TICKS_AN_HOUR = timedelta(hours=1) // TICK
TICKS_A_DAY = 24 * TICKS_AN_HOUR
JOBS, JOBS_A_TICK = 16, 4
OPEN_PULLS = 80
FAILING_PUSHES, FLAKE_RATE = 0.15, 0.1
WORKFLOW = f"""
name: CI
on: [push, pull_request]
jobs:
  test:
    name: suite ${{{{ matrix.suite }}}} / test
    runs-on: [self-hosted, cuda]
    strategy: {{fail-fast: false, matrix: {{suite: {list(range(JOBS))}}}}}
    steps: [run: pytest]
"""
# Delayed tasks are made due this often, since one can queue another.
ROUNDS_A_TICK = 2
_HAS_WORK = sa.text(
    "SELECT EXISTS (SELECT FROM deliveries WHERE state = 'pending') OR EXISTS ("
    " SELECT FROM procrastinate_jobs"
    " WHERE status = 'doing' OR (status = 'todo' AND scheduled_at <= now()))"
)


@dataclass(frozen=True)
class Outcome:
    requests: int  # in the busiest hour
    writes: int
    late_failures: int  # not in the comment by the end of their tick
    merged: int
    outdated_comments: int


class _Contributors:
    """Push to pull requests, run their CI, and merge some of the green ones by command."""

    def __init__(self, hub: Hub) -> None:
        self.idle: list[ProjectPull] = []
        self.asked_to_merge: list[ProjectPull] = []
        self.new_failures: dict[str, ProjectPull] = {}
        self._project = Project(hub, {".github/workflows/ci.yml": WORKFLOW})
        self._green: list[ProjectPull] = []
        self._running: list[Iterator[None]] = []
        self._pushes, self._tested_tip = 0, ""
        self._rng = random.Random(0)

    def merge_up_to(self, total: int) -> None:
        while self._green and len(self.asked_to_merge) < total:
            self.idle.remove(pull := self._green.pop())
            pull.say("@bot merge")
            self.asked_to_merge.append(pull)

    def push_up_to(self, total: int) -> None:
        while self._pushes < total:
            self._pushes += 1
            files = {f"src/{self._pushes}.py": "x = 1\n"}
            if len(self.idle) < OPEN_PULLS:
                pull = self._project.open_pull(files, by=f"author{self._pushes % 40}")
            else:
                (pull := self.idle.pop(self._rng.randrange(len(self.idle)))).push(files)
                self._green = [other for other in self._green if other is not pull]
            self._running.append(self._test(pull))

    def run_jobs(self) -> None:
        if (tip := self._project.git.tip("main")) != self._tested_tip:
            self._tested_tip = tip
            self._running.append(self._test(None))
        self._running = [run for run in self._running if next(run, "ended") is None]

    def _test(self, pull: ProjectPull | None) -> Iterator[None]:
        run, logs = run_on(self._project, pull), {}
        jobs = [run.start(f"suite {number} / test", CUDA) for number in range(JOBS)]
        if self._rng.random() < FLAKE_RATE:
            logs[5] = failed("test_flaky").output
        for number, job in enumerate(jobs):
            if number % JOBS_A_TICK == 0:
                yield
            if pull and number == 1 and self._rng.random() < FAILING_PUSHES:
                test = f"test_{job.id}_breaks"
                logs[number], self.new_failures[test] = failed(test).output, pull
            run.end(job, logs.get(number), minutes=0)
        run.finish()
        if pull:
            self.idle.append(pull)
            self._green += [] if logs else [pull]


async def play_day(service: LocalService, pushes: int, merges: int) -> Outcome:
    """Play a day, at half again the mean rate at noon, and one quiet hour after it."""
    hub = service.hub
    hub.events.remove("check_run")  # They only mirror the jobs.
    people, started, late = _Contributors(hub), hub.clock.now(), 0
    requests, writes = Counter[int](), Counter[int]()
    for tick in range(TICKS_A_DAY + TICKS_AN_HOUR):
        start, share = len(hub.faults.exchanges), _share_of_day(min(1, (tick + 1) / TICKS_A_DAY))
        people.merge_up_to(round(merges * share))
        people.push_up_to(round(pushes * share))
        await _work_off(service, rounds=1)  # A push is heard of before its CI starts.
        people.run_jobs()
        await _work_off(service, ROUNDS_A_TICK)
        while people.new_failures:
            test, pull = people.new_failures.popitem()
            late += not any(test in comment.body for comment in pull.verdicts)
        hub.clock.advance_to(started + TICK * (tick + 1))
        cost = Cost.since(hub, start)
        requests[tick], writes[tick] = len(cost.requests), cost.writes
    outdated = sum(" running ·" in pull.only_comment().body for pull in people.idle)
    landed = sum(bool(pull.state.merged_as) for pull in people.asked_to_merge)
    return Outcome(_busiest(requests), _busiest(writes), late, landed, outdated)


async def _work_off(service: LocalService, rounds: int) -> None:
    """Let the service do what it can now. Unlike `settle`, this leaves held-back writes waiting."""
    hub, database = service.hub, service.services.database
    async with database.transaction() as connection:
        await queue.add(connection, Sweep())
    for _ in range(rounds):
        async with database.transaction() as connection:
            await queue.make_all_due(connection)
        while True:
            sent, was_idle = len(hub.webhooks.attempts), not hub.busy
            async with database.transaction() as connection:
                is_busy = await connection.scalar(_HAS_WORK)
            if was_idle and not (is_busy or hub.busy) and sent == len(hub.webhooks.attempts):
                break
            await asyncio.sleep(0.02)


def _share_of_day(time: float) -> float:
    return time - 0.5 * math.sin(2 * math.pi * time) / (2 * math.pi)


def _busiest(by_tick: Counter[int]) -> int:
    return max(sum(by_tick[start + offset] for offset in range(TICKS_AN_HOUR)) for start in by_tick)
