"""People, webhooks and dying workers in any order, against the whole service.

The event loop runs only inside a step, so each step finds the service in the middle of its work.
WARPWATCH_TEST_EXAMPLES=300 makes a long, random run.
"""

import asyncio
import itertools
import os
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from app.cli.local_service import FAST_POLLING, LocalService, sandbox, settings_for
from app.sandbox.project import Project
from app.sandbox.state import Protection
from app.server.http import address_of, listen
from app.server.service import ProcessRole, connected, running
from app.server.worker import Worker
from tests.support.merging import FORCE, reply_to, titles

EXAMPLES = int(os.environ.get("WARPWATCH_TEST_EXAMPLES", 0))
NAMES = ("lower", "upper")  # The lower one merges by GitHub's API, and both together by a push.
PULLS = st.sampled_from(NAMES)
MERGES = ("@bot merge", FORCE)
COMMANDS = st.sampled_from(MERGES)
WRITES = (*MERGES, "@bot close", "@bot rebase", "@bot label bug", '@bot revert -m "a b" -c weird')
MOMENTS = ("PUT .*/merge", "POST .*/comments", "POST .*/labels", "PATCH .*/issues", "/graphql")


class Mortal:
    """A worker that can be cut off at any `await`, and its successor."""

    def __init__(self, service):
        self.service = service
        self._start()

    def _start(self):
        timing = replace(FAST_POLLING, queue_maintenance=0.2, shutdown=0)
        self._task = asyncio.create_task(Worker(self.service.services, timing, lambda: False).run())

    async def stop(self):
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task

    async def crash(self):
        dying = self._task
        await self.stop()
        if self._task is dying:
            self.service.hub.clock.advance(minutes=1)
            self._start()


@pytest.fixture
def world(database_url, tmp_path):
    async def start():
        hub = await parts.enter_async_context(sandbox(tmp_path / "github"))
        hub.faults.hourly_requests = 10**6
        listener = listen("127.0.0.1", 0)
        hub.webhooks.url = f"{address_of(listener)}/webhook"
        connecting = connected(settings_for(hub, listener), database_url, hub.clock.now)
        services = await parts.enter_async_context(connecting)
        await parts.enter_async_context(running(services, listener, ProcessRole.WEB))
        worker = Mortal(LocalService(hub, services, address_of(listener)))
        parts.push_async_callback(worker.stop)
        return worker

    parts = AsyncExitStack()
    with asyncio.Runner() as loop:
        yield loop, loop.run(start())
        loop.run(parts.aclose())


class Merging(RuleBasedStateMachine):
    numbers = itertools.count()

    def __init__(self, loop, worker):
        super().__init__()
        self.loop, self.worker, self.service, self.hub = (
            loop,
            worker,
            worker.service,
            worker.service.hub,
        )
        self.hub.faults.exchanges.clear()
        self.first_delivery = len(self.hub.webhooks.attempts)
        self.pulls, self.commands, self.repo = {}, [], None
        # Each pull request changes one file. These hold its contents, which name a head.
        self.approved, self.passed, self.asked, self.forced = set(), set(), set(), set()

    def do(self, action, *arguments, **options):
        async def step():
            return action(*arguments, **options)

        return self.loop.run(step())

    def content(self, name, commit=None):
        return self.repo.git.read(commit or self.pulls[name].state.head, name)

    @initialize(ready=st.sampled_from([True, True, False]), last_word=st.tuples(PULLS, COMMANDS))
    def open_pulls(self, ready, last_word):
        self.last_word = last_word  # Whatever state the steps reach is then asked to merge.
        name = f"example/kernels-{next(self.numbers)}"
        self.repo = self.do(Project, self.hub, {"README": "kernels"}, name=name)
        # The App may bypass these, so nothing but warpwatch enforces them.
        self.repo.state.protection = Protection(approvals=1, checks=("ci",))
        self.repo.state.labels.append("bug")
        for base, name in itertools.pairwise(("main", *NAMES)):
            self.pulls[name] = self.do(
                self.repo.open_pull, {name: name}, name, base=base, branch=name
            )
            if ready:
                self.review(name, "APPROVED", "maintainer")
                self.report(name, "success")

    @rule(name=PULLS, passes=st.booleans(), approved=st.booleans())
    def push(self, name, passes, approved):
        if self.pulls[name].state.open:
            self.do(self.pulls[name].push, {name: f"{name} {next(self.numbers)}"})
            if passes:
                self.report(name, "success")
            if approved:
                self.review(name, "APPROVED", "maintainer")

    @rule(
        name=PULLS,
        state=st.sampled_from(["APPROVED", "APPROVED", "CHANGES_REQUESTED"]),
        by=st.sampled_from(["maintainer", "maintainer", "outsider"]),
    )
    def review(self, name, state, by):
        self.do(self.pulls[name].review, state, by=by)
        if (state, by) == ("APPROVED", "maintainer"):
            self.approved.add(self.content(name))

    @rule(name=PULLS, state=st.sampled_from(["success", "pending", "failure"]))
    def report(self, name, state):
        self.do(self.repo.set_status, self.pulls[name].state.head, "ci", state)
        if state == "success":
            self.passed.add(self.content(name))

    @rule(name=PULLS, command=COMMANDS, requests=st.integers(0, 40))
    def ask_to_merge(self, name, command, requests):
        seen = {self.content(name) for name in NAMES[: NAMES.index(name) + 1]}
        (self.forced if command == FORCE else self.asked).update(seen)
        self.say(name, command, "maintainer")
        self.work(requests)

    @rule(name=PULLS, pushed=PULLS, requests=st.integers(0, 25), approved=st.booleans())
    def push_during_a_merge(self, name, pushed, requests, approved):
        self.ask_to_merge(name, "@bot merge", requests)
        self.push(pushed, passes=True, approved=approved)

    @rule(name=PULLS, command=st.sampled_from(WRITES))
    def overstep(self, name, command):
        self.say(name, command, "outsider")

    @rule(name=PULLS)
    def cancel(self, name):
        self.say(name, "@bot merge cancel", "maintainer")

    def say(self, name, command, by):
        self.commands.append((self.pulls[name], self.do(self.pulls[name].say, command, by=by)))

    @rule()
    def deliver_everything_again(self):
        sent = {attempt.delivery for attempt in self.hub.webhooks.attempts[self.first_delivery :]}
        for delivery in sent:
            self.do(self.hub.webhooks.send, delivery)

    @rule(moment=st.sampled_from([*MOMENTS, "PUSH"]))
    def die_before_hearing_the_answer_to(self, moment):
        self.hub.faults.inject(moment, self.worker.crash)

    @rule(requests=st.integers(1, 40))
    def work(self, requests):
        async def for_a_while():
            settling = asyncio.create_task(self.service.settle())
            enough = len(self.hub.faults.exchanges) + requests
            while len(self.hub.faults.exchanges) < enough and not settling.done():  # noqa: ASYNC110
                await asyncio.sleep(0.001)
            settling.cancel()
            with suppress(asyncio.CancelledError):
                await settling

        self.loop.run(for_a_while())

    @invariant()
    def only_what_was_approved_and_commanded_lands_and_only_once(self):
        landed = titles(self.repo)
        assert landed == ["lower (#1)", "upper (#2)"][: len(landed)]
        for content in filter(None, (self.content(name, "main") for name in NAMES)):
            assert content in self.approved
            assert content in self.forced or content in self.asked & self.passed

    @invariant()
    def an_outsider_changes_nothing(self):
        assert all(branches == ["main"] for branches in self.repo.state.pushes)
        for name, pull in self.pulls.items():
            assert "bug" not in pull.state.labels
            assert pull.state.open or self.content(name, "main")

    def teardown(self):
        if self.repo is None:
            return
        if self.last_word:
            self.work(requests=1000)
            self.only_what_was_approved_and_commanded_lands_and_only_once()
            self.ask_to_merge(*self.last_word, requests=0)
        self.loop.run(self.service.wait(minutes=2))
        self.hub.faults.clear()
        self.loop.run(self.service.wait(hours=7))
        self.only_what_was_approved_and_commanded_lands_and_only_once()
        self.an_outsider_changes_nothing()
        for pull, comment in self.commands:
            assert not reply_to(pull, comment).startswith("Merge started")


@pytest.mark.timeout(0 if EXAMPLES else 240)
def test_any_interleaving(world):
    chosen = settings(
        max_examples=EXAMPLES or 2,
        stateful_step_count=12 if EXAMPLES else 6,
        derandomize=not EXAMPLES,
        deadline=None,
        phases=[Phase.generate],  # Timing differs between runs, so shrinking only misleads.
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Merging(*world), settings=chosen)


def test_a_pending_merge_outlives_two_workers(world):
    story = Merging(*world)
    story.open_pulls(ready=True, last_word=None)
    story.report("lower", "pending")
    story.ask_to_merge("lower", "@bot merge", requests=1000)
    story.loop.run(story.worker.crash())

    story.die_before_hearing_the_answer_to("PUT .*/merge")
    story.report("lower", "success")
    story.teardown()

    assert reply_to(*story.commands[0]) == f"Merged as {story.repo.git.tip('main')[:7]} into main."
    assert len(story.hub.faults.served("PUT .*/merge")) == 1
