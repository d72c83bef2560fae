"""The worker: processes deliveries, runs tasks, and requeues the tasks of workers that died."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import Any

import procrastinate
import structlog

from app.github.errors import Unavailable
from app.ingest.drain import drain
from app.maintenance.interruptions import notice_restore
from app.model.tasks import Task, task_from
from app.runtime.context import Services
from app.server import metrics
from app.server.tasks import perform
from app.store import failed_tasks, queue
from app.store.database import is_outage

log = structlog.get_logger()

CONCURRENCY = {queue.FAST_QUEUE: 8, queue.SLOW_QUEUE: 2}
UNATTENDED_FOR_ROUNDS = 4
SMALL_BATCH = 60
MAX_PAUSE_IN_A_FLOOD = 2
MAX_BACKOFF = timedelta(minutes=10)
# After this many quick retries a task leaves the queue, and the sweep brings it back now and then.
MAX_FAILURES_IN_AN_OUTAGE = 30
MAX_FAILURES = 6
RETRY_FAILED_AFTER = timedelta(hours=1)
# The share of an installation's rate limit that a task leaves to more urgent ones.
RESERVES = {queue.URGENT.priority: 0.0, queue.PROMPT.priority: 0.1}
DEFAULT_RESERVE = 0.25


@dataclass(frozen=True)
class Timing:
    """The worker's intervals and timeouts, in seconds."""

    poll: float = 0.1
    slow_poll: float = 1
    queue_maintenance: float = 1
    heartbeat: float = 3
    presumed_dead: float = 15
    shutdown: float = 20


class Worker:
    def __init__(self, services: Services, timing: Timing, is_flooded: Callable[[], bool]) -> None:
        """`is_flooded` says whether webhooks to this process need all of its time."""
        self._is_flooded = is_flooded
        self._services = services
        self._timing = timing

    async def run(self) -> None:
        """Work until cancelled, and then give running tasks time to finish."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self._forever(self._drain))
            group.create_task(self._forever(self._work))

    async def _forever(self, part: Callable[[], Awaitable[None]]) -> None:
        """Run one part of the worker again whenever it ends, as when the database goes away."""
        while True:
            try:
                await part()
            except Exception as error:
                log.error("worker interrupted", error=str(error), exc_info=not is_outage(error))
            if (this := asyncio.current_task()) and this.cancelling():
                return
            await asyncio.sleep(1)

    async def _drain(self) -> None:
        while True:
            # A batch costs much the same whatever its size, so a trickle is left to gather.
            if await drain(self._services) < SMALL_BATCH:
                await asyncio.sleep(self._timing.poll)
            # A stored delivery can wait. One that is not answered in ten seconds is lost.
            resume_at = time.monotonic() + MAX_PAUSE_IN_A_FLOOD
            while self._is_flooded() and time.monotonic() < resume_at:  # noqa: ASYNC110
                await asyncio.sleep(self._timing.poll)

    async def _work(self) -> None:
        if self._services.github is None:
            return  # Tasks wait for the App's credentials.
        await notice_restore(self._services)
        # With the pool's usual patience, stopping while the database is down would take minutes.
        database = self._services.database
        connector = procrastinate.PsycopgConnector(
            conninfo=database.url,
            kwargs=database.options,
            configure=lambda driver: driver.set_autocommit(True),  # Each query stands alone.
            min_size=1,
            max_size=4,
            timeout=3,
        )
        jobs = procrastinate.App(connector=connector)
        jobs.task(name=queue.TASK_NAME, pass_context=True)(self._perform)
        async with jobs.open_async(), asyncio.TaskGroup() as group:
            group.create_task(self._forever(partial(self._maintain_queue, jobs)))
            for queue_name in CONCURRENCY:
                group.create_task(self._forever(partial(self._serve_queue, jobs, queue_name)))

    async def _serve_queue(self, jobs: procrastinate.App, queue_name: str) -> None:
        is_fast = queue_name == queue.FAST_QUEUE
        await jobs.run_worker_async(
            queues=[queue_name],
            concurrency=CONCURRENCY[queue_name],
            listen_notify=is_fast,
            fetch_job_polling_interval=self._timing.poll if is_fast else self._timing.slow_poll,
            update_heartbeat_interval=self._timing.heartbeat,
            stalled_worker_timeout=self._timing.presumed_dead,
            shutdown_graceful_timeout=self._timing.shutdown,
            delete_jobs="successful",
            install_signal_handlers=False,
        )

    async def _maintain_queue(self, jobs: procrastinate.App) -> None:
        """Requeue lost tasks, schedule periodic ones, and share the queue among installations.

        A task is lost if its worker died, or could not record in the database that it had ended.
        """
        periodic = [(task, queue.PROMPT) for task in queue.PERIODS]
        unattended = deque([set[int]()], maxlen=UNATTENDED_FOR_ROUNDS)
        while True:
            dead = self._timing.presumed_dead
            stalled = await jobs.job_manager.get_stalled_jobs(seconds_since_heartbeat=dead)
            async with self._services.database.transaction() as connection:
                unattended.append(await queue.unattended(connection))
                lost = set.intersection(*unattended) | {job.id for job in stalled if job.id}
                # A new job, since a retry would collide with a queued duplicate and keep the lock.
                abandoned = await queue.take_abandoned(connection, lost)
                again = [
                    (task_from(args["kind"], args["fields"]), queue.URGENT) for args in abandoned
                ]
                await queue.add_each(connection, again + periodic)
                await queue.share_fairly(connection)
            periodic = [
                (task, replace(queue.PROMPT, delay=period))
                for task, period in queue.PERIODS.items()
            ]
            await asyncio.sleep(self._timing.queue_maintenance)

    async def _perform(
        self, context: procrastinate.JobContext, kind: str, fields: dict[str, Any], failures: int
    ) -> None:
        task, priority = task_from(kind, fields), queue.own_priority(context.job.priority)
        started, outcome = time.time(), "done"
        if due := context.job.scheduled_at:
            metrics.TASK_WAIT_SECONDS.labels(kind).observe(started - due.timestamp())
        with structlog.contextvars.bound_contextvars(task=task.key):
            try:
                await perform(self._services, task, RESERVES.get(priority, DEFAULT_RESERVE))
            except Exception as error:
                outcome = await self._try_later(task, priority, error, failures)
        metrics.TASK_SECONDS.labels(kind, outcome).observe(time.time() - started)

    async def _try_later(self, task: Task, priority: int, error: Exception, failures: int) -> str:
        """Requeue a failed task with backoff. Return the outcome for the metrics."""
        temporary = isinstance(error, Unavailable) or is_outage(error)
        retry_after = getattr(error, "retry_after", None)
        failures += not retry_after
        if temporary:
            log.warning("task postponed", cause=str(error), failures=failures)
        else:
            log.exception("task failed", failures=failures)
        async with self._services.database.transaction() as connection:
            if retry_after or failures < (MAX_FAILURES_IN_AN_OUTAGE if temporary else MAX_FAILURES):
                backoff = min(timedelta(seconds=2 ** min(failures - 1, 10)), MAX_BACKOFF)
                urgency = queue.Urgency(priority, retry_after or backoff)
                await queue.add(connection, task, urgency=urgency, failures=failures)
            elif task not in queue.PERIODS:
                wait = MAX_BACKOFF if temporary else RETRY_FAILED_AFTER
                await failed_tasks.add(connection, task, failures, self._services.now() + wait)
        return "postponed" if temporary else "failed"
