"""Carries out the search for a break's culprit, by dispatching the diagnose workflow."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from app.github.errors import Refused
from app.model.ci.diagnostic_runs import run_title
from app.model.ci.runs import Run, Status
from app.model.ci.workflows import WORKFLOWS_FOLDER
from app.model.github.facts import Commit
from app.model.tasks import CollectRun
from app.model.trunk.breaks import THE_BUILD, Break, Hold, Probe, Search
from app.rules.trunk import search as rules
from app.rules.trunk.breaks import Timeline
from app.runtime.context import Repo
from app.runtime.once import once
from app.store import breaks, facts, queue, workflows
from app.store.pages import branches, runners

CHECK_EVERY = timedelta(minutes=30)  # for a run whose events were lost, and for a new budget
MAX_PROBE_AGE = timedelta(hours=24)  # GitHub cancels a job that has been queued for this long.


@dataclass(frozen=True)
class Searcher:
    repo: Repo
    timeline: Timeline
    commits: Mapping[str, Commit]  # that are on the branch
    others: Sequence[Break]

    async def advance(self, found: Break, requests: Sequence[int]) -> Break:
        """Start, continue or end a break's search. `requests` are the comments that ask for it."""
        repo, search = self.repo, found.search
        is_asked = not set(requests) <= set(search.requests if search else ())
        is_due = repo.policy.bisect.enabled and rules.should_search(found, self.others, repo.now())
        if not (is_asked or is_due or found.is_being_searched):
            return found
        workflow = await diagnose_workflow(repo)
        if not (search or is_asked or _can_repeat(workflow, found)):
            return found
        async with repo.database.transaction() as connection:
            probes = await breaks.probes_of(connection, repo.id, found.id)
        search = search or await self._start(found, first_probe=len(probes))
        if search is None:
            return found
        if is_asked and search.ended:
            search = replace(search, ended=False, first_probe=len(probes), started_at=repo.now())
        found = replace(found, search=(search := replace(search, requests=tuple(requests))))
        if workflow is None:
            return _stopped(found, search, Hold.NO_WORKFLOW)
        if search.candidates[-1].sha not in self.commits:
            return _stopped(found, search, Hold.REWRITTEN)
        try:
            return await self._continue(found, search, probes, workflow)
        except Refused as refusal:
            return _stopped(found, replace(search, refusal=refusal.reason), Hold.REFUSED)

    async def _start(self, found: Break, first_probe: int) -> Search | None:
        if found.repeatable is None:
            return None
        repo, seen = self.repo, self.timeline.observations(found)
        chain = await repo.github.contents.first_parents(found.first_bad, rules.MAX_COMMITS)
        first_failure = [*rules.flakes_before(found, self.others), found][0].first_bad
        shas, history = rules.range_of(chain, seen, first_failure)
        if len(shas) < 2:
            return None
        async with repo.database.transaction() as connection:
            landed = await branches.landings_of(connection, repo.id, shas)
        failure = self.timeline.first_failure(found)
        excerpt = failure.diagnosis.excerpt if failure and failure.diagnosis else ""
        candidates = rules.candidates_of(
            shas,
            passed={result.sha for result in seen if not result.failed},
            paths={sha: commit.paths for sha, commit in self.commits.items()},
            forced={sha for sha, landing in landed.items() if landing.flag},
            error="\n".join((found.repeatable, found.headline or "", excerpt)),
        )
        return rules.new_search(found.repeatable, candidates, history, repo.now(), first_probe)

    async def _continue(
        self, found: Break, search: Search, probes: Sequence[Probe], workflow: bytes
    ) -> Break:
        repo = self.repo
        search = rules.Progress(search, probes).updated(repo.now())
        found, progress = replace(found, search=search), rules.Progress(search, probes)
        if search.ended:
            return replace(found, culprit=progress.culprit(found.culprit))
        running = [probe for probe in probes[search.first_probe :] if not probe.finished]
        if not running and not (running := await self._plan(found, search, progress)):
            return replace(found, search=replace(search, hold=Hold.BUDGET))
        for probe in running:
            await _dispatch(repo, probe, _inputs(found, search, probe, workflow))
        await _look_for_lost_runs(repo, running)
        return found

    async def _plan(self, found: Break, search: Search, progress: rules.Progress) -> list[Probe]:
        """Store the next probes, as many as the pool and the day's budget allow."""
        repo, policy, now = self.repo, self.repo.policy.bisect, self.repo.now()
        # Flakes are many, and must leave enough for a real break.
        is_flake = found.retried or rules.flakes_before(found, self.others)
        budget = policy.minutes_per_day / (2 if is_flake else 1)
        async with repo.database.transaction() as connection:
            queued = await runners.queued_jobs(connection, repo.id, now)
            is_busy = found.jobs[0].hardware in {pool.hardware for pool in queued}
            spent = await breaks.minutes_since(connection, repo.id, now - timedelta(days=1))
            planned = []
            for probe in progress.next_probes(found.id, 1 if is_busy else policy.parallel, now):
                spent += probe.minutes
                if spent > budget and not search.requests:
                    break
                await breaks.save_probe(connection, repo.id, probe)
                planned.append(probe)
            if planned:  # They mean nothing without the range that they were chosen from.
                await breaks.save(connection, repo.id, found, now + CHECK_EVERY)
        return planned


async def diagnose_workflow(repo: Repo) -> bytes | None:
    """Return the text of the repository's diagnose workflow, unless it is missing or disabled."""
    path = WORKFLOWS_FOLDER + repo.policy.reruns.diagnose_workflow
    async with repo.database.transaction() as connection:
        files = await workflows.files(connection, repo.id)
    return next((file.content for file in files if file.path == path and file.enabled), None)


def _can_repeat(workflow: bytes | None, found: Break) -> bool:
    """An older copy of the workflow reports nothing about a commit that does not build."""
    return workflow is not None and (found.repeatable != THE_BUILD or _takes(workflow, "modes"))


def _takes(workflow: bytes, input_name: str) -> bool:
    return f"inputs.{input_name}".encode() in workflow


def _stopped(found: Break, search: Search, hold: Hold) -> Break:
    return replace(found, search=replace(search, hold=hold, ended=True))


def _inputs(found: Break, search: Search, probe: Probe, workflow: bytes) -> dict[str, str]:
    inputs = {
        "id": probe.name,
        "head": probe.head,
        "base": probe.base,
        "tests": json.dumps([search.test]),
        "times": str(probe.times),
    }
    # GitHub refuses an input that the workflow does not have, and a copy may lack these.
    labels = found.jobs[0].labels
    optional = {"modes": "plain"} | ({"labels": json.dumps(labels)} if labels else {})
    return inputs | {name: value for name, value in optional.items() if _takes(workflow, name)}


async def _dispatch(repo: Repo, probe: Probe, inputs: Mapping[str, str]) -> None:
    async def send() -> None:
        await repo.github.actions.dispatch(repo.policy.reruns.diagnose_workflow, inputs)

    async def happened() -> bool:
        return run_title(probe.name) in await _dispatched_runs(repo)

    await once(repo, probe.name, send, happened)


async def _dispatched_runs(repo: Repo) -> dict[str, Run]:
    recent = await repo.github.actions.runs(100, event="workflow_dispatch")
    return {run.title: run for run in recent}


async def _look_for_lost_runs(repo: Repo, running: Sequence[Probe]) -> None:
    """Ask GitHub about probes that are taking long, and give up on those that never end."""
    now = repo.now()
    if not (late := [probe for probe in running if now - probe.created_at >= CHECK_EVERY]):
        return
    listed = await _dispatched_runs(repo)
    async with repo.database.transaction() as connection:
        for probe in late:
            run = listed.get(run_title(probe.name))
            if now - probe.created_at > MAX_PROBE_AGE:
                await breaks.save_probe(connection, repo.id, rules.finished(probe, [], minutes=0))
            elif run and run.status == Status.DONE:
                await facts.save(connection, [run], read_at=now)
                await queue.add(connection, CollectRun(repo.id, run.id))
