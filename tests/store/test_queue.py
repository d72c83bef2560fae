from app.model.tasks import ReadLog, Reconcile
from app.store import queue, repos
from tests.support.postgres import rows

IN_ORDER = "SELECT lock FROM procrastinate_jobs ORDER BY priority DESC, id"


async def test_busy_installation_starves_no_other(database, database_url):
    async with database.transaction() as connection:
        await repos.note_installations(connection, {1: 100, 2: 100, 3: 200})
        busy = [ReadLog(repo, job) for repo in (1, 2) for job in range(500)]
        await queue.add(connection, *busy, pace=queue.URGENT)
        await queue.add(connection, Reconcile(3, 1), pace=queue.BACKGROUND)
        for _ in range(2):
            await queue.share_fairly(connection)

    assert rows(database_url, IN_ORDER).index(("Reconcile:3:1",)) == queue.FAIR_SHARE
    stored = rows(database_url, "SELECT priority FROM procrastinate_jobs WHERE lock LIKE 'Read%%'")
    assert {queue.own_priority(it) for (it,) in stored} == {queue.URGENT.priority}


async def test_waiting_twin_takes_the_more_urgent_pace(database, database_url):
    async with database.transaction() as connection:
        for pace in (queue.COALESCED, queue.URGENT, queue.HOURLY):
            await queue.add(connection, Reconcile(1, 1), pace=pace)

    due = "SELECT priority, scheduled_at <= now() FROM procrastinate_jobs"
    assert rows(database_url, due) == [(queue.URGENT.priority, True)]
