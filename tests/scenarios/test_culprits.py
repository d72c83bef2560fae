"""A break of main is traced to its commit, and its author is told."""

import re

import pytest

from app.cli.local_service import hurry
from app.model.tasks import WatchBase
from app.sandbox.workflows import ECC_ERROR
from tests.support.ci import GPU, failed_tests
from tests.support.merging import ask
from tests.support.nightly import TEST, Nightly
from tests.support.pages import visitor, words_on
from tests.support.service import SHARDS, answer, failing, says, script


async def page(bot, path):
    await bot.settle()
    async with visitor(bot.url) as web:
        return words_on(await web.get(f"/example/kernels{path}"))


async def test_flaky_break_is_traced_told_once_and_closed_by_the_pasted_revert(bot):
    nightly = Nightly(bot)
    pull = await nightly.broken(period=3)

    (notice,) = pull.replies
    assert re.search(rf"@kernel-dev, {TEST} failed \d+ of \d+ runs on \w+, and 0 of", answer(pull))
    assert f"Reproduce: pytest {TEST}" in answer(pull)
    assert {run.inputs["modes"] for run in nightly.probes} == {"plain"}

    other = nightly.repo.open_pull({"other": ""})
    await bot.settle()
    assert "is broken on base by #1" in says(other)
    assert "Rebasing will not help yet" in says(other)

    # One pass does not end a failure that shows in one run of three.
    nightly.repo.push({script("test"): ""})
    await nightly.night()
    assert "Not fixed yet" in await page(bot, "/breaks")

    await ask(bot, pull, re.search("@bot revert.*", notice.body)[0])
    revert = nightly.repo.git.tip("main")
    await nightly.night()
    assert "Passing since" in await page(bot, "/breaks")
    assert "Base has been fixed since" in says(other)
    assert f"Reverted in {revert[:7]}" in says(pull)
    assert f"reverted #1 in {revert[:7]}" in await page(bot, "/audit")
    assert "reverted Reverted in" in await page(bot, "/pulls?state=closed")
    assert (notice.edits, len(pull.replies)) == (0, 2)


@pytest.mark.long
async def test_older_workflow_a_broken_gpu_and_a_commit_that_fails_to_install(bot):
    nightly = Nightly(bot, older=True)
    await nightly.night()
    nightly.repo.push({"unbuilt": "job"})
    nightly.chores(2)
    nightly.repo.push({"unbuilt": "no"})
    nightly.chores(1)
    pull = await nightly.land_a_bug()
    nightly.fail_in_ci()
    nightly.repo.runner("a100-02").env["FAULT"] = f"RuntimeError: {ECC_ERROR}"
    await nightly.night()

    assert "broke a test on main" in answer(pull)
    assert "and 0 of" in answer(pull)


@pytest.mark.long
async def test_commits_that_do_not_build_give_a_range_and_blame_nobody(bot):
    nightly = Nightly(bot)
    await nightly.night()
    nightly.repo.push({"unbuilt": "side"})
    pull = await nightly.land_a_bug()
    nightly.repo.push({"unbuilt": "no"})
    nightly.fail_in_ci()
    await nightly.night()

    assert "The culprit is one of 3 commits" in await page(bot, "/breaks")
    assert pull.replies == []


async def test_search_waits_for_its_budget_unless_a_maintainer_asks(bot):
    nightly = Nightly(bot, "bisect: {minutes_per_day: 1}")
    pull = await nightly.broken()
    assert (nightly.probes, pull.replies) == ([], [])
    for _ in range(2):
        await hurry(bot.services.database, WatchBase(nightly.repo.state.id))
        assert "waiting for the daily budget" in await page(bot, "")

    other = nightly.repo.open_pull({"other": ""})
    assert "has failed on main" in await ask(bot, other, "@bot bisect test_other")
    assert f"{TEST}: broken by #1" in await ask(bot, other, "@bot bisect")
    assert len(pull.replies) == 1


@pytest.mark.long
async def test_search_goes_on_when_the_events_of_its_runs_are_lost(bot):
    nightly = Nightly(bot)
    bot.hub.actions.held.add("diagnose")
    pull = await nightly.broken()
    events, first_round = [*bot.hub.events], len(nightly.probes)
    bot.hub.events.clear()
    bot.hub.actions.held.clear()
    await bot.settle()
    bot.hub.events.update(events)
    assert len(nightly.probes) == first_round == 3

    bot.hub.clock.advance(hours=1)
    await bot.summarise()

    assert "broke a test" in answer(pull)
    assert len({run.inputs["id"] for run in nightly.probes}) == len(nightly.probes)


@pytest.mark.long
async def test_without_the_workflow_nothing_is_searched_or_blamed(bot):
    nightly = Nightly(bot, diagnose=False)
    pull = await nightly.broken()

    assert (nightly.probes, pull.replies) == ([], [])
    assert "has no .github/workflows/warpwatch-diagnose.yml" in await ask(bot, pull, "@bot bisect")


async def test_revert_is_only_proposed_and_only_where_the_settings_ask(bot):
    nightly = Nightly(bot, "bisect: {revert: true}")
    pull = await nightly.broken()

    proposal = nightly.repo.state.issues[2]
    assert "I have opened #2 to revert it" in answer(pull)
    assert (proposal.title, proposal.open) == ('Revert "Overlap the copy (#1)"', True)

    type(pull)(pull.repo, proposal).merge()
    await bot.settle()
    assert "Reverted in" in says(pull)


async def test_where_every_commit_is_tested_the_second_failure_tells_the_author(repo, bot):
    pull = repo.open_pull({"a": ""})
    await bot.settle()
    pull.push({script(SHARDS[0]): f'[ "$GITHUB_EVENT_NAME" != push ] || {{\n{failing("test_a")}}}'})
    await bot.settle()
    pull.merge("merge")
    await bot.settle()
    assert pull.replies == []

    repo.push({"b": ""})
    await bot.settle()

    assert "has failed all 2 runs since" in answer(pull)


async def test_flake_leaves_the_tests_page_after_two_weeks_with_no_commit(ci, bot):
    await ci.project()
    run = ci.on_main("CI")
    run.play("test", GPU, failed_tests(TEST))
    await bot.settle()
    run.rerun()
    run.play("test", GPU)
    await bot.settle()
    await bot.summarise()
    assert TEST in await page(bot, "/tests")
    assert "It was a flake" in await page(bot, "/breaks")

    bot.hub.clock.advance(days=15)
    await bot.summarise()

    assert "No flaky test is known" in await page(bot, "/tests")


@pytest.mark.long
async def test_compile_error_is_traced_by_building_alone(bot):
    nightly = Nightly(bot)
    await nightly.night()
    nightly.chores(2)
    pull = nightly.repo.open_pull({"unbuilt": "side"})
    await bot.settle()
    pull.merge()
    error = "csrc/pad.cu(3): error: expected an expression"
    nightly.repo.push({script("test"): f'echo "{error}"; exit 1'})
    await nightly.night()

    assert "broke the build on main" in answer(pull)


@pytest.mark.long
async def test_flake_that_the_job_retries_is_traced_though_the_job_passes(bot):
    nightly = Nightly(bot)
    await nightly.night()
    pull = await nightly.land_a_bug(period=2)
    case = '<testcase classname="t" name="test_copy"><flakyFailure message="late"/></testcase>'
    nightly.repo.push({"junit.xml": f"<testsuite>{case}</testsuite>"})
    await nightly.night()

    assert "made a test flaky" in answer(pull)
