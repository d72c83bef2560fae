import pytest

from app.sandbox import activity, ghstack, payloads
from app.sandbox.faults import ApiFault
from app.sandbox.state import Protection
from app.sandbox.workflows import Workflow
from tests.support.merging import FORCE, ask, audit, passing, titles, trailers
from tests.support.service import answer, failing, quick_job, says, script


def chain(repo):
    lower = repo.open_pull({"a": "1"}, "Lower", branch="lower")
    return lower, repo.open_pull({"b": "1"}, "Upper", base="lower", branch="upper")


async def test_ghstack_lands_what_was_reviewed_in_one_push_and_reverts_together(plain_repo, bot):
    repo = plain_repo()
    repo.state.protection.approvals = 1
    first, second = ghstack.submit(repo, {"First": {"a": "1"}, "Second": {"b": b"\0\1"}})
    repo.push({"elsewhere": "1"}, "Move on")
    passing(repo, first, second)
    second.review()
    assert "because of #1 below it: the base branch requires" in await ask(bot, second, FORCE)
    assert "checks pass · #1 First" in says(second)

    first.review()
    branch = second.state.branch.replace("head", "orig")
    orig = repo.git.log("-1", branch)[0]
    swapped = repo.git.commit({"b": b"\0\2"}, orig.parents[0], orig.message, "contributor")
    activity.move_branch(repo.state, branch, swapped, "contributor")
    assert "differs from the change that was reviewed" in await ask(bot, second, "@bot merge")
    assert repo.state.pushes == []

    activity.move_branch(repo.state, branch, orig.sha, "contributor")
    bot.hub.faults.inject("PUSH", ApiFault.ERROR_AFTER_EFFECT)
    command = await ask(bot, second, "@bot merge")
    assert "Git failed" in command or command.startswith("Merged as")
    await bot.wait(minutes=2)

    assert answer(second).strip().startswith(f"Merged as {repo.git.tip('main')[:7]}")
    assert repo.state.pushes == [["main"]]
    assert titles(repo) == ["Move on", "First (#1)", "Second (#2)"]
    landed = repo.git.log("-1", "main")[0]
    assert (landed.author, "ghstack dependencies: #1" in landed.message) == ("contributor", True)
    assert ghstack.POISONED not in repo.git.text("log", "main")
    assert [(pull.state.open, pull.state.labels) for pull in (first, second)] == [
        (False, ["Merged"])
    ] * 2
    assert "as part of #2" in answer(first)

    assert "with #2, which landed on top" in await ask(
        bot, first, '@bot revert -m "it hangs" -c weird'
    )
    assert set(repo.git.blobs("main")) == {"README", "elsewhere"}
    assert [(pull.state.open, pull.state.labels) for pull in (first, second)] == [
        (True, ["Reverted"])
    ] * 2


@pytest.mark.long
async def test_ghstack_is_rebased_whole_and_judged_against_the_trunk(make_repo, bot):
    broken = {script("test"): failing("test_old")}
    repo = await make_repo(Workflow("CI", (quick_job("test"),)), files=broken)
    first, second = ghstack.submit(repo, {"First": {"a": "1"}, "Second": {"b": "1"}})
    old_head = first.state.head
    repo.push({"elsewhere": "1"}, "Move on")

    reply = await ask(bot, second, "@bot merge -r")

    assert "test on #2: broken on base" in reply
    assert [len(branches) for branches in repo.state.pushes] == [6, 1]
    assert repo.git.merge_base(old_head, first.state.head) == old_head != first.state.head
    assert titles(repo) == ["Move on", "First (#1)", "Second (#2)"]


async def test_chain_lands_whole_or_not_at_all(plain_repo, bot):
    repo = plain_repo({"CODEOWNERS": "/b @owner\n"})
    repo.state.roles["owner"] = "write"
    repo.state.protection = Protection(
        code_owners=True, other_rules=("deletion",), app_may_bypass=False
    )
    lower, upper = chain(repo)
    above = repo.open_pull({"c": "1"}, "Above", base="upper")
    assert "a code owner must approve b. Ask owner" in await ask(bot, upper, FORCE)

    upper.review(by="owner")
    repo.push({"b": "theirs"}, "Take b")
    assert "conflicts with the base branch in b" in await ask(bot, upper, FORCE)
    repo.push({"b": None}, "Give b back")
    assert "Nothing was merged" in await ask(bot, upper, FORCE)
    assert repo.state.pushes == []

    repo.state.protection.app_may_bypass = True
    repo.set_status(lower.state.head, "rocm", "failure")
    reply = await ask(bot, passing(repo, upper), '@bot merge --waive rocm "its driver is old"')

    assert "rocm on #1: failed" in reply
    assert titles(repo)[2:] == ["Lower (#1)", "Upper (#2)"]
    assert "Waived: rocm (failed)" in trailers(repo, "main~1")
    assert [number for number, _, _ in audit(bot, "force_merge")] == [1, 2]
    assert (above.state.open, above.state.base) == (True, "main")


async def test_githubs_own_stack_goes_through_its_api(plain_repo, bot):
    repo = plain_repo()
    repo.state.protection = Protection(checks=("ci",), checks_app=payloads.number_of("buildkite"))
    lower, upper = chain(repo)
    for pull in (lower, upper):
        pull.state.stack_base = "main"
    repo.set_status(upper.state.head, "ci", "success", by="buildkite[bot]")
    repo.set_status(lower.state.head, "ci", "success", by="contributor")
    assert (
        await ask(bot, upper, "@bot merge")
        == "Merge started. Waiting for ci. It will land on main."
    )

    repo.set_status(lower.state.head, "ci", "success", by="buildkite[bot]")
    await bot.wait(minutes=2)

    assert f"#1 as {lower.state.merged_as[:7]}" in answer(upper)
    assert titles(repo) == ["Lower (#1)", "Upper (#2)"]
    assert repo.state.pushes == []
