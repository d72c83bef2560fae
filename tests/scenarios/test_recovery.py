"""What an outage, a late log or a lost delivery hid is found again by itself."""

import json

import pytest

from app.maintenance import redelivery
from app.sandbox import activity
from app.sandbox.faults import ApiFault
from app.server import worker
from app.web import inbox
from tests.support.ci import GPU, failed_tests
from tests.support.merging import audit
from tests.support.pages import visitor
from tests.support.service import gpu_runners

KNOWN = failed_tests("test/test_moe.py::test_topk")


@pytest.fixture
def outage(ci, monkeypatch):
    """Make GitHub fail a request until its task has used up its quick retries."""
    monkeypatch.setattr(worker, "MAX_FAILURES_IN_AN_OUTAGE", 3)

    async def of(request):
        ci.hub.faults.inject(request, ApiFault.ERROR, times=200)
        await ci.bot.settle()
        ci.hub.faults.clear()

    return of


@pytest.fixture
def endless_flood(monkeypatch):
    monkeypatch.setattr(inbox, "FLOOD_DELIVERIES", 1)
    monkeypatch.setattr(inbox, "FLOOD_SECONDS", 3600)
    monkeypatch.setattr(worker, "MAX_PAUSE_IN_A_FLOOD", 0.2)


@pytest.mark.parametrize("refresh", [False, True])
async def test_log_that_comes_late_is_read(ci, refresh):
    """By the sweep, or by `refresh` even after the sweep has given up."""
    pull = (await ci.project()).open_pull({"moe.py": "wrong"})
    job = ci.on_pull(pull, "CI").play("test", GPU, KNOWN)
    log, job.log = job.log, None
    ci.hub.clock.advance(minutes=600 if refresh else 2)
    assert "no log that can be read" in await ci.read(pull)

    job.log = log
    await (ci.ask(pull, "@bot refresh") if refresh else ci.bot.wait(minutes=1))
    assert "test_topk" in await ci.read(pull)


@pytest.mark.parametrize("refresh", [False, True])
async def test_base_log_that_a_long_outage_hid_is_read_afterwards(ci, outage, refresh):
    repo = await ci.project()
    job = ci.on_main("CI").play("test", GPU, KNOWN)
    await outage(f"GET .*/jobs/{job.id}/logs")
    pull = repo.open_pull({"docs/a.md": "words"})
    ci.on_pull(pull, "CI").play("test", GPU, KNOWN)
    assert "broken on base" not in await ci.read(pull)

    await (ci.ask(pull, "@bot refresh") if refresh else ci.bot.wait(minutes=10))
    assert "broken on base" in await ci.read(pull)


async def test_command_given_in_a_long_outage_is_answered_after_it(ci, outage):
    pull = (await ci.project()).open_pull({"a": "1"})
    await ci.bot.wait(hours=2)
    pull.say("@bot help")
    await outage(r"GET .*/pulls/1$")
    await ci.bot.wait(minutes=10)

    assert len(pull.replies) == 1


async def test_gap_too_old_to_redeliver_is_closed_by_reading_github(ci):
    repo = await ci.project()
    disabled = repo.open_issue("DISABLED test_topk")
    pull, closed = repo.open_pull({"moe.py": "wrong"}), repo.open_pull({"b": "1"})
    await ci.bot.wait(minutes=1)

    ci.hub.webhooks.faults.lose = 1
    ci.on_pull(pull, "CI").play("test", GPU, KNOWN)
    activity.set_open(repo.state, disabled, False, "maintainer")
    closed.close()
    repo.push({".github/warpwatch.yml": "aliases: [gpubot]"})
    repo.state.private = True
    await ci.bot.settle()
    ci.hub.webhooks.faults.lose = 0
    await ci.bot.wait(days=4)

    assert "❌" in await ci.read(pull)
    assert "Start a line" in await ci.ask(pull, "@gpubot help")
    async with visitor(ci.bot.url) as stranger:
        assert (await stranger.get("/example/kernels")).status_code == 404


async def test_gap_too_large_to_redeliver_still_brings_its_results_and_commands(ci, monkeypatch):
    monkeypatch.setattr(redelivery, "MAX_REDELIVERIES", 3)
    pull = (await ci.project()).open_pull({"moe.py": "wrong"})
    await ci.bot.wait(minutes=1)
    ci.hub.webhooks.faults.lose = 1
    ci.on_pull(pull, "CI").play("test", GPU, KNOWN)
    pull.say("@bot help")
    await ci.bot.settle()
    ci.hub.webhooks.faults.lose = 0
    await ci.bot.wait(minutes=1)

    assert "test_topk" in await ci.read(pull)
    assert len(pull.replies) == len(ci.hub.faults.served("POST /app/hook")) == 1


async def test_busy_app_lists_only_failed_deliveries_and_still_gets_them(ci, monkeypatch):
    monkeypatch.setattr(redelivery, "MAX_COMPARED", 3)
    pull = (await ci.project()).open_pull({"moe.py": "wrong"})
    await ci.bot.wait(minutes=1)
    ci.on_pull(pull, "CI").play("test", GPU, KNOWN)
    await ci.bot.settle()
    ci.hub.webhooks.faults.lose = 1
    pull.say("@bot help")
    await ci.bot.settle()
    ci.hub.webhooks.faults.lose = 0
    ci.hub.faults.exchanges.clear()
    await ci.bot.wait(minutes=1)

    pages = ci.hub.faults.served("GET /app/hook/deliveries")
    assert [item["event"] for page in pages for item in json.loads(page.response)] == [
        "issue_comment"
    ]
    assert len(pull.replies) == 1


async def test_flood_of_webhooks_slows_their_processing_and_does_not_stop_it(endless_flood, ci):
    pull = (await ci.project()).open_pull({"a": "1"})

    assert "Start a line" in await ci.ask(pull, "@bot help")


async def test_base_history_survives_renaming_the_default_branch(ci):
    repo = await ci.project()
    ci.on_main("CI").play("test", GPU, KNOWN)
    await ci.bot.settle()
    repo.rename_default_branch("trunk")
    await ci.bot.settle()
    pull = repo.open_pull({"docs/a.md": "words"}, base="trunk")
    ci.on_pull(pull, "CI").play("test", GPU, KNOWN)
    assert "broken on base" in await ci.read(pull)

    await ci.ask(pull, "@bot refresh")  # GitHub still lists the run under the old name.
    assert "broken on base" in await ci.read(pull)


async def test_file_name_that_is_not_text_costs_only_that_file(ci):
    repo = await ci.project()
    wrong = "void f(cudaStream_t stream) { pad<<<1, 1>>>(); g<<<1, 1, 0, stream>>>(); }\n"
    pull = repo.open_pull({"caf\udce9.cu": wrong, "pad.cu": wrong})
    ci.on_pull(pull, "CI").play("test", GPU)

    assert "pad.cu:1" in await ci.read(pull)
    assert pull.check().fields["conclusion"] == "success"


@pytest.fixture
async def fleet(make_repo, bot):
    bot.hub.permissions["organization_self_hosted_runners"] = "write"
    return await make_repo(settings="quarantine: {label: a100}", runners=gpu_runners(2))


async def test_quarantine_survives_a_lost_reply_and_a_new_registration(fleet, ci):
    pull, runner = fleet.open_pull({"a": "1"}), fleet.runner("a100-01")
    ci.hub.faults.inject("DELETE .*/labels/", ApiFault.ERROR_AFTER_EFFECT)
    assert "is quarantined" in await ci.ask(pull, "@bot quarantine a100-01")
    assert "is quarantined" in await ci.ask(pull, "@bot quarantine a100-01")
    assert "a100" not in runner.labels

    runner.id = ci.hub.next_id()
    await ci.ask(pull, "@bot release a100-01")
    assert "a100" in runner.labels
    assert len(audit(ci.bot, "quarantine")) == len(audit(ci.bot, "release")) == 1


async def test_last_runner_of_a_pool_goes_only_when_that_is_confirmed(fleet, ci):
    pull, last = fleet.open_pull({"a": "1"}), fleet.runner("a100-02")
    await ci.ask(pull, "@bot quarantine a100-01")

    assert "last online runner" in await ci.ask(pull, "@bot quarantine a100-02")
    assert "a100" in last.labels
    await ci.ask(pull, "@bot quarantine a100-02 --confirm")
    assert "a100" not in last.labels
