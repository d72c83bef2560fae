"""What GitHub does that its happy path does not show."""

from datetime import timedelta

import pytest

from app.github.errors import Unavailable
from app.model.github import rate_limit
from app.runtime.context import Repo
from app.sandbox import faults, payloads
from app.sandbox.faults import ApiFault
from app.sandbox.state import Protection
from app.sandbox.workflows import HOSTED, Runner
from tests.support.ci import GPU, failed_tests
from tests.support.merging import FORCE, passing
from tests.support.postgres import rows
from tests.support.service import SHARDS, failing, script

FAILS = failed_tests("test/test_moe.py::test_topk")
HAZARD = "void f(cudaStream_t stream) { pad<<<1, 1>>>(); g<<<1, 1, 0, stream>>>(); }\n"


@pytest.mark.parametrize("request_pattern", ["GET .*/logs", "POST .*/comments", "PUT .*/merge"])
async def test_secondary_limit_with_no_header_only_delays_the_work(ci, request_pattern):
    pull = (await ci.project()).open_pull({"moe.py": "wrong"})
    started = ci.hub.clock.now()
    ci.hub.faults.inject(request_pattern, ApiFault.BARE_RATE_LIMIT, times=2)
    ci.on_pull(pull, "CI").play("test", GPU, FAILS)

    assert "test_topk" in await ci.read(pull)
    assert "Merged" in await ci.ask(pull, FORCE)
    assert (ci.hub.clock.now() - started).total_seconds() >= 120


async def test_graphql_limit_only_delays_a_merge(ci):
    repo = await ci.project()
    pull = passing(repo, repo.open_pull({"a": "1"}))
    await ci.bot.settle()
    ci.hub.faults.hourly_queries = 0

    async def lift():
        ci.hub.faults.hourly_queries = 5000

    ci.hub.faults.inject("POST /graphql", lift)
    assert "Merged" in await ci.ask(pull, "@bot merge")


async def test_burst_of_writes_stays_under_the_secondary_limit(ci, monkeypatch):
    for limits in (faults.MAX_WRITES, rate_limit.MAX_WRITES):
        monkeypatch.setitem(limits, timedelta(minutes=1), limits[timedelta(minutes=1)] // 5)
    repo = await ci.project()
    pulls = [passing(repo, repo.open_pull({"a": str(n)})) for n in range(9)]
    await ci.bot.settle()

    assert all(pull.verdicts for pull in pulls)
    assert len(*ci.hub.faults.writes.values()) > 80 // 5
    assert [exchange for exchange in ci.hub.faults.exchanges if exchange.status == 403] == []


async def test_big_run_is_listed_in_smaller_pages(ci, monkeypatch):
    monkeypatch.setattr("app.sandbox.api.actions.BIG_RUN_JOBS", 1)
    pull = (await ci.project()).open_pull({"a": "1"})
    run = ci.on_pull(pull, "CI")
    run.job("build"), run.play("test", GPU)

    assert "✅" in await ci.read(pull)


@pytest.mark.parametrize(
    "runners", [[], [Runner("pod-1", [*GPU], online=False, ephemeral=True)]], ids=["none", "gone"]
)
async def test_pool_that_is_not_listed_is_not_called_offline(ci, runners):
    ci.hub.permissions["organization_self_hosted_runners"] = "read"
    pull = (await ci.project(runners=runners)).open_pull({"a": "1"})
    run = ci.on_pull(pull, "CI")
    run.job("lint", HOSTED, FAILS), run.queue("test", GPU)
    await ci.bot.wait(minutes=6)
    await ci.ask(pull, "@bot rerun")
    assert ci.hub.faults.served("/cancel") == []

    await ci.bot.wait(minutes=40)
    assert "is online" not in await ci.read(pull)


async def test_check_run_of_a_test_reporter_is_not_a_job_without_a_log(ci):
    pull = (await ci.project()).open_pull({"a": "1"})
    run = ci.on_pull(pull, "CI")
    run.job("test", GPU, FAILS), run.report("Test results", "failure"), run.finish()
    comment = await ci.read(pull)

    assert "2 failed" in comment
    assert "1 failed check" in comment
    assert "no log" not in comment


async def test_job_goes_from_queued_to_waiting_and_back(ci):
    pull = (await ci.project()).open_pull({"a": "1"})
    run = ci.on_pull(pull, "CI")
    job = run.queue("test", GPU)
    await ci.bot.settle()
    run.hold(job)
    await ci.bot.wait(minutes=1)
    assert "waiting for a maintainer's approval" in await ci.read(pull)

    run.hold(job, "queued")
    assert "approval" not in await ci.read(pull)


@pytest.mark.parametrize(
    ("fault", "times"),
    [(ApiFault.NOT_YET, 2), (ApiFault.DIFF_TOO_SLOW, 1), (ApiFault.DIFF_TOO_SLOW, 9)],
)
async def test_change_is_read_though_the_comparison_fails(ci, fault, times):
    repo = await ci.project()
    ci.hub.faults.inject("GET .*/compare/", fault, times)

    assert "1 stream hazard" in await ci.read(repo.open_pull({"pad.cu": HAZARD}))


async def test_comparison_that_is_not_ready_is_never_taken_for_a_missing_commit(ci):
    """Or a push whose reply was lost would count as failed, and be made again."""
    project = await ci.project()
    contents = (await Repo.of(ci.bot.services, project.state.id)).github.contents
    tip = project.git.tip("main")
    ci.hub.faults.inject("GET .*/compare/", ApiFault.NOT_YET)

    with pytest.raises(Unavailable):
        await contents.contains("main", tip)
    assert await contents.contains("main", tip)
    assert not await contents.contains("main", "1" * 40)
    assert not await contents.contains("gone", tip)


async def test_status_of_a_private_app_counts_as_that_apps(ci):
    repo = await ci.project()
    app_id = payloads.app_id_of(ci.hub, "buildkite")
    repo.state.protection = Protection(checks=("gpu",), checks_app=app_id)
    pull = repo.open_pull({"a": "1"})
    repo.set_status(pull.state.head, "gpu", "success", by="buildkite[bot]")

    assert "Merged" in await ci.ask(pull, "@bot merge")


async def test_classic_protection_lets_nobody_past_a_required_check(ci):
    repo = await ci.project()
    repo.state.protection = Protection(checks=("test",), classic=True)
    pull = repo.open_pull({"a": "1"})
    ci.on_pull(pull, "CI").play("test", GPU, FAILS)
    await ci.bot.settle()

    assert "has to become a ruleset" in await ci.ask(pull, FORCE)


async def test_refusal_of_a_background_merge_keeps_its_reason(ci):
    repo = await ci.project()
    pull = passing(repo, repo.open_pull({"a": "1"}))
    pull.state.stack_base = "main"

    async def forbid_squashing():
        repo.state.methods = ("merge",)

    ci.hub.faults.inject("GET .*/pulls/1/commits", forbid_squashing)
    assert "That merge method is not allowed" in await ci.ask(pull, "@bot merge")


async def test_disabled_issue_is_found_behind_newer_issues(ci):
    repo = await ci.project(installed=False)
    repo.open_issue("DISABLED test_topk")
    for number in range(3050):
        repo.open_issue(f"Bug {number}")
    ci.hub.install("example")
    await ci.bot.settle()

    assert rows(ci.bot.services.database.url, "SELECT number FROM vetted_issues") == [(1,)]


async def test_file_with_the_name_of_a_route_is_read_as_the_installation(ci):
    repo = await ci.project(files={"docs/installation": "pip install"})
    loaded = await Repo.of(ci.bot.services, repo.state.id)

    assert await loaded.github.contents.read("docs/installation", "main", 99) == b"pip install"


async def test_unchanged_answer_costs_none_of_the_rate_limit(ci):
    repo = await ci.project()
    contents = (await Repo.of(ci.bot.services, repo.state.id)).github.contents
    spent = ci.hub.faults.spent.total()
    assert not (await contents.describe()).private
    assert ci.hub.faults.spent.total() == spent

    repo.state.private = True
    assert (await contents.describe()).private


async def test_download_link_that_expires_before_it_is_followed_is_asked_for_again(repo, bot):
    async def stall():
        bot.hub.clock.advance(minutes=2)

    bot.hub.faults.inject("GET .*/logs", stall)
    pull = repo.open_pull({script(SHARDS[0]): failing("test_topk")})
    await bot.settle()

    assert "test_topk" in pull.only_comment().body
