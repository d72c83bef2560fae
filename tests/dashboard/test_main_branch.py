"""What a maintainer sees in a real browser when things go wrong on main."""

import os

import pytest
import pytest_asyncio
from playwright.async_api import expect

from app.cli.local_service import local_service
from app.sandbox import activity
from tests.support.ci import GPU, Ci, failed_tests
from tests.support.nightly import Nightly
from tests.support.pages import DESKTOP, IN_THE_PAST, PHONE, assert_accessible

pytestmark = IN_THE_PAST

TIME_LIMIT = "The job has exceeded the maximum execution time of 1h0m0s"
LOST = "The self-hosted runner lost communication with the server."
HUNG = "collected 2 items\n\ntests/test_a.py::test_sum PASSED [ 50%]\ntests/test_a.py::test_hang "


class Main(Ci):
    """A repository's default branch, and a tab that shows its pages."""

    async def visit(self, path=""):
        await self.bot.settle()
        await self.bot.summarise()
        await self.tab.goto(f"{self.bot.url}/example/kernels{path}")
        if folder := os.environ.get("SCREENSHOTS"):
            name = os.environ["PYTEST_CURRENT_TEST"].split("::test_")[1][:12] + path[:6].replace(
                "/", "-"
            )
            await self.tab.screenshot(path=f"{folder}/{name}.png", full_page=True)
        return self.tab.locator("main")

    def commit(self, title, log=None, job="test", files=None):
        sha = self.repo.push(files or {"code": title}, title)
        self.last_run = self.on_main("CI")
        self.last_run.play(job, GPU, log)
        return sha

    def row(self, title):
        return self.tab.get_by_role("row").filter(has_text=title)

    @property
    def alarms(self):
        return self.tab.locator("#failing li")


@pytest_asyncio.fixture(loop_scope="session")
async def service(database_url, tmp_path):
    async with local_service(database_url, tmp_path / "github") as running:
        yield running


@pytest_asyncio.fixture(loop_scope="session")
async def main(service, tab):
    main = Main(service)
    main.tab = tab
    await main.project()
    main.commit("Sound")
    return main


async def test_time_limit_is_a_failure_and_a_lost_runner_is_a_machine_fault(main):
    main.repo.push({"README.md": "docs"}, "Only docs")
    run = main.on_main("CI")
    job = run.start("test", GPU, "gpu-lost")
    main.hub.clock.advance(minutes=10)
    job.annotations.append(LOST)
    main.hub.actions.end_job(main.repo.state, run.run, job, "failure")
    run.finish()
    await main.visit()
    await expect(main.alarms).to_have_count(0)
    await expect(main.row("Only docs").locator(".mark.fault")).to_be_visible()

    run.rerun()
    run.play("test", GPU)
    for title in ("Hang", "Later"):
        main.repo.push({"code": title}, title)
        run = main.on_main("CI")
        run.end(run.start("test", GPU, "gpu-slow"), HUNG, minutes=60, cancelled=TIME_LIMIT)
        run.finish("cancelled")
    await main.visit()
    await expect(main.alarms).to_contain_text("2 commits in a row")
    await expect(main.alarms).to_contain_text("test_hang")
    await expect(main.row("Hang")).to_contain_text("first bad")

    page = await main.visit("/runners")
    for words in ("Lost to flakes0 min", "Lost to machine faults10 min", "time-outs120 min"):
        await expect(page).to_contain_text(words)
    await expect(main.row("gpu-slow")).to_contain_text("2 of 2")
    await main.tab.set_viewport_size(PHONE)
    await main.visit("/runners")
    faults = main.row("gpu-lost").locator("td.bad")
    await faults.scroll_into_view_if_needed()
    await expect(faults).to_have_text("1")
    assert await main.tab.evaluate(
        "(({scrollWidth, clientWidth}) => scrollWidth <= clientWidth)"
        "(document.querySelector('#records .scroll'))"
    )


async def test_job_is_red_until_it_passes_and_each_failure_has_its_own_first_bad(main):
    main.commit("Break A", failed_tests("tests/t.py::test_a"))
    run = main.last_run
    run.rerun()
    job = run.start("test", GPU)
    for _ in ("running", "cancelled"):
        await main.visit()
        await expect(main.row("Break A")).to_contain_text("first bad")
        if job.status != "completed":
            run.end(job, cancelled="The run was canceled.")
            run.finish("cancelled")

    second = main.commit("Trade for B", failed_tests("tests/t.py::test_b", error="KeyError: 7"))
    await main.visit()
    await expect(main.alarms).to_contain_text(f"First bad: {second[:7]}")
    await expect(main.alarms).to_contain_text("KeyError: 7")

    main.commit("Rename the job", job="unit tests")
    await main.visit()
    await expect(main.alarms).to_have_count(0)


async def test_every_failing_job_is_listed_however_long_ago_it_ran(main):
    nightly = main.on_main("Nightly", "schedule")
    for letter in "abcdefghijkl":
        nightly.job(f"suite {letter}", GPU, failed_tests(f"tests/t.py::test_{letter}"))
    nightly.finish()
    tip = main.repo.git.tip("main")
    for number in range(22):
        tip = main.repo.git.commit({"code": str(number)}, tip, f"Change {number}", "dev")
    activity.move_branch(main.repo.state, "main", tip, "dev")

    await main.visit()

    await expect(main.alarms).to_have_count(12)


async def test_dropped_commits_are_marked_and_never_blamed(main):
    sound, log = main.repo.git.tip("main"), failed_tests("tests/t.py::test_a")
    dropped = main.commit("Doomed", log)
    await main.bot.settle()
    rewritten = main.repo.git.commit({"code": "again"}, sound, "Rewritten", "dev")
    activity.move_branch(main.repo.state, "main", rewritten, "dev")
    main.on_main("CI").play("test", GPU, log)

    await main.visit()

    await expect(main.alarms).to_contain_text(f"First bad: {rewritten[:7]}. Last good: {sound[:7]}")
    await expect(main.row("Doomed")).to_contain_text("dropped")
    await expect(await main.visit(f"/commit/{dropped[:7]}")).to_contain_text(
        "taken this commit off"
    )


async def test_red_merge_with_the_button_is_on_the_record(main):
    main.repo.push({}, "Branch", branch="release")
    pull = main.repo.open_pull({"code": "bad"}, "Risky")
    main.on_pull(pull, "CI").play("test", GPU, failed_tests("tests/t.py::test_a"))
    await main.bot.settle()
    merged = pull.merge(by="hasty")

    await expect(await main.visit("/audit?topic=waivers")).to_contain_text("hasty force-merged #1")
    page = await main.visit(f"/commit/{merged[:8].upper()}")
    await expect(page).to_contain_text("hasty merged this with a waiver of test")
    await page.get_by_role("link", name="#1").click()
    await expect(main.tab.get_by_role("heading", level=1)).to_contain_text("Risky")

    await main.ask(pull, "@bot cherry-pick --onto release")
    await expect(await main.visit("/audit")).to_contain_text("cherry-picked #1 in #2")


async def test_live_update_keeps_focus_and_open_sections(main):
    sha = main.repo.push({"code": "bad"}, "Break")
    run = main.on_main("CI")
    run.job("test z", GPU, failed_tests("tests/t.py::test_z"))
    run.job("test y", GPU, failed_tests("tests/t.py::test_y"))
    await main.tab.clock.install()
    page = await main.visit(f"/commit/{sha}")
    card = page.locator("section").filter(has_text="test z")
    await card.locator("summary").click()

    run.job("test a", GPU, failed_tests("tests/t.py::test_a"))
    await main.bot.settle()
    await main.tab.clock.run_for(5000)

    await expect(page.get_by_role("heading", level=2).first).to_contain_text("test a")
    await expect(card.locator("summary")).to_be_focused()
    await expect(card.locator("pre")).to_be_visible()


@pytest.mark.long
async def test_search_is_drawn(service, tab):
    main = Main(service)
    main.tab = tab
    await Nightly(service).broken(period=3)

    await expect(await main.visit()).to_contain_text("Broken by #1")
    await tab.locator("#searches a.title").click()

    await expect(main.row("Overlap the copy")).to_contain_text("culprit")
    assert await tab.locator("#search .plot g").count() == 10
    await assert_accessible(tab)
    await tab.set_viewport_size(DESKTOP)
    await main.visit(tab.url.partition("kernels")[2])
