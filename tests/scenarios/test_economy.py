"""What warpwatch spends of GitHub's rate limit, and of its own database."""

import httpx
import pytest

from app.maintenance.retention import prune
from app.model.tasks import Prune, Reconcile
from app.model.triage.snapshot import Counts
from app.rules.triage.progress import milestone
from app.sandbox.workflows import Workflow
from app.store import queue, retention
from benchmarks.processes import until
from benchmarks.requests import work
from tests.support.postgres import rows
from tests.support.reports import lcov
from tests.support.service import SHARDS, answer, check_state, failing, quick_job, says, script


def test_progress_of_a_wide_matrix_makes_few_edits_and_a_narrow_one_shows_each_job():
    def edits(jobs):
        return len({milestone(Counts(passed=n, running=jobs - n)) for n in range(jobs + 1)})

    assert (edits(300), edits(8)) == (8, 9)
    assert milestone(Counts(100, 1, 200)) != milestone(Counts(100, 0, 200))


async def test_little_progress_is_no_edit_but_a_failure_is(make_repo, bot):
    names = [f"job {n}" for n in range(15)]
    repo = await make_repo(Workflow("CI", tuple(map(quick_job, names)), on=("pull_request",)))
    held = bot.hub.actions.held
    held.update(names)
    pull = repo.open_pull({script(names[1]): failing("test_pad")})
    for name, counts in (
        (None, "0 failed, 15"),
        (names[0], "0 failed, 15"),
        (names[1], "1 failed"),
    ):
        held.discard(name)
        await bot.settle()
        assert counts in says(pull)

    held.clear()
    await bot.settle()
    assert "14 passed, 1 failed" in says(pull)


async def test_near_the_rate_limit_a_command_goes_first(repo, bot, database, database_url):
    pull, other = repo.open_pull({"n": "1"}), repo.open_pull({"n": "2"})
    await bot.settle()
    spent = bot.hub.faults.spent
    spent[next(iter(spent))] = 4900
    pull.say("@bot help")
    await bot.settle()
    assert "merge" in answer(pull)

    evaluation = Reconcile(repo.state.id, other.state.number)
    async with database.transaction() as connection:
        await queue.add(connection, evaluation, urgency=queue.BACKGROUND)
    put_off = "SELECT lock FROM procrastinate_jobs WHERE scheduled_at > now() + '1 min'"
    await until(lambda: (evaluation.key,) in rows(database_url, put_off))

    async with httpx.AsyncClient(trust_env=False) as client:
        metrics = (await client.get(f"{bot.url}/metrics")).text
    assert 'warpwatch_github_requests_left{installation="' in metrics
    assert 'warpwatch_task_seconds_count{kind="Reconcile",outcome="postponed"}' in metrics
    assert "warpwatch_deliveries_oldest_seconds 0.0" in metrics


async def test_old_details_go_but_not_the_audit_log_or_an_open_pulls_failure(
    make_repo, bot, database_url, monkeypatch
):
    monkeypatch.setattr(retention, "BATCH", 2)
    workflow = Workflow("CI", (quick_job(SHARDS[0], artifacts={"coverage": "lcov.info"}),))
    files = {"a.py": "a\n", "b.py": "b\n", "lcov.info": lcov({"a.py": "1", "b.py": "0"})}
    repo = await make_repo(workflow, files=files)
    red, merged = (
        repo.open_pull({script(SHARDS[0]): failing(test)}) for test in ("test_a", "test_b")
    )
    await bot.settle()
    merged.say('@bot merge -f "the failure is known and harmless"')
    await bot.settle()
    bot.hub.clock.advance(days=100)
    tip = repo.push({"lcov.info": lcov({"a.py": "1", "b.py": "10"})})
    await bot.settle()

    await prune(bot.services, Prune())

    def column(name, table):
        return {value for (value,) in rows(database_url, f"SELECT {name} FROM {table}")}

    assert column("head_sha", "jobs") == column("head_sha", "artifacts") == {red.state.head, tip}
    assert column("head_sha", "coverage_reports") == {tip}
    assert len(column("digest", "coverage_blobs")) == 3
    assert column("id", "deliveries") == set()
    assert "force_merge" in column("kind", "audit")
    red.label("look again")
    await bot.settle()
    assert check_state(red) == "failure"


async def test_commit_on_main_writes_nothing_to_an_idle_pull_request_with_a_flake(bot):
    assert (await work.commit_on_main(bot)).writes == 0


@pytest.mark.parametrize("members", [1, pytest.param(3, marks=pytest.mark.long)])
async def test_waiting_merge_costs_at_most_5_requests_in_10_idle_minutes(bot, members):
    assert len((await work.waiting_merge(bot, members)).requests) <= 5


async def test_push_of_300_python_files_costs_at_most_15_requests(bot):
    assert len((await work.many_files(bot)).requests) <= 15


@pytest.mark.long
async def test_push_of_150_jobs_with_13_failures_costs_35_requests_and_8_edits(bot):
    bot.hub.events.remove("check_run")  # They only mirror the jobs.
    cost = await work.many_jobs(bot)

    assert len(cost.requests) <= 35, list(map(str, cost.requests))
    assert cost.comment_writes <= 8


async def test_each_delivery_is_listed_once(bot):
    assert await work.listings_per_delivery(bot) <= 1.1
