import pytest

from app.sandbox import happenings
from app.sandbox.courier import Mischief
from app.sandbox.faults import Fault
from tests.support.stage import SHARDS, answer, failing, script

BREAKS = {script(SHARDS[0]): failing("test_pad")}
FORCE = '@bot merge -f "the runner is offline"'
MERGES = "PUT .*/merge"


async def test_merge_waits_for_the_checks_in_one_reply(repo, bot):
    bot.hub.actions.held.add(SHARDS[1])
    pull = repo.open_pull({"n": "1"})
    command = pull.say("@warpwatch merge")
    await bot.settle()
    assert command.reactions == ["+1"]
    assert "Merge started. Waiting for test (cuda, 2/2)" in answer(pull)

    bot.hub.actions.held.clear()
    await bot.settle()

    assert len(pull.replies) == 1
    assert answer(pull).strip() == f"Merged as {repo.git.tip('main')[:7]}."
    assert repo.git.read("main", "n") == b"1"


async def test_failure_stops_a_merge_and_force_lists_what_it_waived(repo, bot):
    bot.hub.actions.held.add(SHARDS[1])
    pull = repo.open_pull(BREAKS)
    pull.say("@bot merge")
    await bot.settle()
    assert "Not merged: test (cuda, 1/2) did not pass" in answer(pull)

    pull.say(FORCE)
    await bot.settle()
    assert answer(pull).strip().startswith(f"Merged as {pull.state.merged_as[:7]}")
    assert "test (cuda, 1/2): a new failure" in answer(pull)
    assert "test (cuda, 2/2): had not finished" in answer(pull)


async def test_force_never_passes_over_a_required_review(repo, bot):
    repo.state.protection.approvals = 1
    pull = repo.open_pull(BREAKS)
    pull.say(FORCE)
    await bot.settle()
    assert "requires an approving review" in answer(pull)
    assert bot.hub.faults.served(MERGES) == []

    pull.review("APPROVED")
    pull.say(FORCE)
    await bot.settle()
    assert pull.state.merged_as


async def test_commands_need_write_permission(repo, bot):
    repo.state.roles["triager"] = "triage"
    pull = repo.open_pull(BREAKS)
    await bot.settle()
    for person, command in [("triager", FORCE), ("outsider", "@bot rerun")]:
        pull.say(command, by=person)
        await bot.settle()
        assert "write access" in answer(pull)

    assert bot.hub.faults.served(f"{MERGES}|/rerun") == []


async def test_push_after_the_command_stops_it_even_if_its_event_is_lost(repo, bot):
    pull = repo.open_pull({"n": "1"})
    await bot.settle()
    pull.say(FORCE)
    bot.hub.events -= {"push", "pull_request"}
    pull.push({"n": "unreviewed"})
    await bot.settle()

    assert "Stopped" in answer(pull)
    assert not pull.state.merged_as


async def test_push_in_the_same_second_as_the_command_is_unclear(repo, bot):
    pull = repo.open_pull({"n": "1"})
    await bot.settle()
    bot.hub.events.remove("issue_comment")
    pull.push({"n": "2"})
    pushed_at = pull.state.updated_at
    command = pull.say(FORCE)
    command.created_at = pushed_at
    bot.hub.events.add("issue_comment")
    happenings.tell_of_comment(repo.state, pull.state, command, "created", "maintainer")
    await bot.settle()

    assert "cannot tell" in answer(pull)
    assert not pull.state.merged_as


@pytest.mark.parametrize("fault", [Fault.ERROR_AFTER_EFFECT, Fault.SILENCE_AFTER_EFFECT])
async def test_merge_runs_once_through_repeats_and_a_lost_reply(repo, bot, fault):
    pull = repo.open_pull(BREAKS)
    await bot.settle()
    bot.hub.courier.mischief = Mischief(repeat=1)
    bot.hub.faults.inject(MERGES, fault)
    pull.say(FORCE)
    await bot.settle()

    assert len(bot.hub.faults.served(MERGES)) == 1
    assert len(pull.replies) == 1
    assert f"Merged as {pull.state.merged_as[:7]}" in answer(pull)
    assert "test (cuda, 1/2): a new failure" in answer(pull)


async def test_merge_does_not_trust_that_every_result_was_delivered(repo, bot):
    pull = repo.open_pull({"n": "1"})
    await bot.settle()
    bot.hub.events.remove("status")
    repo.set_status(pull.state.head, "buildkite", "failure")
    pull.say("@bot merge")
    await bot.settle()

    assert "Not merged: buildkite did not pass" in answer(pull)


async def test_help_and_a_typo_each_get_one_reply(repo, bot):
    pull = repo.open_pull({"n": "1"})
    pull.say("@bot help")
    pull.say("> @bot merge\n\nThanks, @contributor!")
    typo = pull.say("@bot mrege")
    await bot.settle()

    assert len(pull.replies) == 2
    assert "@bot rerun" in pull.replies[0].body
    assert "Try @bot merge" in answer(pull)
    assert typo.reactions == ["confused"]
