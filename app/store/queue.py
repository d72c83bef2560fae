"""Puts tasks on procrastinate's queue, in the caller's transaction.

The library's own `defer` raises when the same task is already waiting. Here the waiting task takes
the higher urgency of the two, and its row stays locked until the commit, so it cannot start on
older facts.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from app.model.tasks import Prune, Summarise, Sweep, Task
from app.store.database import Connection, as_json

TASK_NAME = "warpwatch"
# Each has its own concurrency in a worker, so that work which can wait never fills them all.
FAST_QUEUE, SLOW_QUEUE = "default", "slow"


@dataclass(frozen=True)
class Urgency:
    priority: int
    delay: timedelta = timedelta()


URGENT = Urgency(20)  # commands and failures
PROMPT = Urgency(10)
COALESCED = Urgency(0, timedelta(seconds=15))  # progress: many events share one edit
BACKGROUND = Urgency(-10)
HOURLY = Urgency(-10, timedelta(hours=1))

PROGRESS_TASKS_A_SECOND = 2
MAX_COALESCING = timedelta(minutes=5)
FAIR_SHARE = 25
_FAIRNESS_PENALTY = 1000
# These tasks are always in the queue, waiting for their next turn.
PERIODS = {
    Summarise(): timedelta(minutes=1),
    Sweep(): timedelta(minutes=1),
    Prune(): timedelta(hours=6),
}
_PERIODIC = [task.key for task in PERIODS]

_ADD = sa.text("""
    INSERT INTO procrastinate_jobs AS job
        (queue_name, task_name, priority, lock, queueing_lock, args, scheduled_at)
    SELECT queue_name, :name, priority, key, key, args, now() + make_interval(secs => delay)
    FROM json_to_recordset(CAST(:rows AS json))
        AS new(key text, queue_name text, args jsonb, priority int, delay float)
    ON CONFLICT (queueing_lock) WHERE status = 'todo' DO UPDATE SET
        queue_name = CASE WHEN excluded.priority > 0 THEN excluded.queue_name
            ELSE job.queue_name END,
        priority = greatest(job.priority, excluded.priority),
        scheduled_at = least(job.scheduled_at, excluded.scheduled_at)
    WHERE excluded.priority > job.priority OR excluded.scheduled_at < job.scheduled_at
""")


_SHARE = sa.text("""
    WITH due AS (
        SELECT id, args, priority, priority + :back * (priority < -:back / 2)::int AS own
        FROM procrastinate_jobs WHERE status = 'todo' AND scheduled_at <= now()
    ), placed AS (
        SELECT id, priority, own - :back * (row_number() OVER (
            PARTITION BY installation_id ORDER BY own DESC, id) > :share)::int AS fair
        FROM due LEFT JOIN repo_states ON repo_id = (args #>> '{fields,repo_id}')::bigint
    ), moving AS (
        SELECT id, fair FROM procrastinate_jobs AS job JOIN placed USING (id, priority)
        WHERE fair <> priority FOR UPDATE OF job SKIP LOCKED
    )
    UPDATE procrastinate_jobs AS job SET priority = fair FROM moving WHERE job.id = moving.id
""")


async def add(
    connection: Connection, *tasks: Task, urgency: Urgency = PROMPT, failures: int = 0
) -> None:
    await add_each(connection, ((task, urgency) for task in tasks), failures)


async def add_each(
    connection: Connection, with_urgency: Iterable[tuple[Task, Urgency]], failures: int = 0
) -> None:
    merged: dict[Task, Urgency] = {}
    for task, urgency in with_urgency:
        earlier = merged.get(task, urgency)
        merged[task] = Urgency(
            max(urgency.priority, earlier.priority), min(urgency.delay, earlier.delay)
        )
    rows = [
        {
            "key": task.key,
            "queue_name": FAST_QUEUE if urgency.priority > 0 else SLOW_QUEUE,
            "args": {"kind": type(task).__name__, "fields": task, "failures": failures},
            "priority": urgency.priority,
            "delay": urgency.delay.total_seconds(),
        }
        for task, urgency in sorted(merged.items(), key=lambda item: item[0].key)
    ]
    if rows:
        await connection.execute(_ADD, {"name": TASK_NAME, **as_json(rows)})


async def coalesced(connection: Connection) -> Urgency:
    """Return the urgency for progress updates, whose delay grows with the length of the queue."""
    query = sa.text("SELECT count(*) FROM procrastinate_jobs WHERE status = 'todo'")
    spread = timedelta(seconds=await connection.scalar(query) / PROGRESS_TASKS_A_SECOND)
    return replace(COALESCED, delay=min(max(COALESCED.delay, spread), MAX_COALESCING))


async def unattended(connection: Connection) -> set[int]:
    """Return the running jobs whose lock nobody holds. Every job is in that state for a moment."""
    query = sa.text(
        "SELECT id FROM procrastinate_jobs"
        " WHERE status = 'doing' AND hashtextextended(lock, 0) NOT IN ("
        " SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory'"
        " AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))"
    )
    return set(await connection.scalars(query))


async def take_abandoned(connection: Connection, stalled: Iterable[int]) -> list[Any]:
    """Remove these jobs and any that were cut short, and return their arguments."""
    statement = sa.text(
        "DELETE FROM procrastinate_jobs"
        " WHERE id = ANY(:stalled) OR status IN ('failed', 'aborted') RETURNING args"
    )
    return list(await connection.scalars(statement, {"stalled": list(stalled)}))


async def share_fairly(connection: Connection) -> None:
    """Move all but the first few of each installation's due tasks behind everybody else's."""
    await connection.execute(_SHARE, {"share": FAIR_SHARE, "back": _FAIRNESS_PENALTY})


def own_priority(priority: int) -> int:
    """Return the priority that a task had before `share_fairly` lowered it."""
    return priority + _FAIRNESS_PENALTY if priority < -_FAIRNESS_PENALTY / 2 else priority


async def waiting(connection: Connection) -> tuple[int, float]:
    """Return how many tasks are due, and for how many seconds the oldest has been."""
    query = sa.text(
        "SELECT count(*), extract(epoch FROM now() - min(scheduled_at)) FROM procrastinate_jobs"
        " WHERE status = 'todo' AND scheduled_at <= now()"
    )
    count, seconds = (await connection.execute(query)).one()
    return count, float(seconds or 0)


async def backlog(connection: Connection) -> list[str]:
    """List the keys of waiting and running tasks, except periodic ones that are not due."""
    query = sa.text(
        "SELECT lock FROM procrastinate_jobs WHERE status = 'doing'"
        " OR (status = 'todo' AND (lock <> ALL(:periodic) OR scheduled_at <= now()))"
    )
    return list(await connection.scalars(query, {"periodic": _PERIODIC}))


async def make_all_due(connection: Connection) -> None:
    """Make delayed tasks due now, for a caller that has moved time on."""
    statement = sa.text(
        "UPDATE procrastinate_jobs SET scheduled_at = now() WHERE id IN ("
        " SELECT id FROM procrastinate_jobs WHERE status = 'todo' AND lock <> ALL(:periodic)"
        " AND scheduled_at > now() FOR UPDATE SKIP LOCKED)"
    )
    await connection.execute(statement, {"periodic": _PERIODIC})
