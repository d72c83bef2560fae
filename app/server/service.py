"""Starts and stops the parts of the service."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from enum import StrEnum

import sqlalchemy as sa
from starlette.types import ASGIApp

from app.maintenance.interruptions import notice_downtime, notice_restore
from app.runtime.context import Services
from app.server.application import web_app, with_webhook
from app.server.credentials import await_setup, take_from_settings, take_from_setup
from app.server.http import serving
from app.server.settings import Settings
from app.server.watchdog import watch_other_processes
from app.server.worker import Timing, Worker
from app.store.database import Database
from app.web.inbox import Inbox
from app.web.webhook import Webhook


class ProcessRole(StrEnum):
    ALL = "all"
    WEB = "web"
    WORKER = "worker"


def wall_clock() -> datetime:
    return datetime.now(UTC)


def services_for(
    settings: Settings, database_url: str, now: Callable[[], datetime] = wall_clock
) -> Services:
    """Build the services from the settings, without the App's credentials."""
    return Services(
        Database(database_url),
        now,
        settings.data_dir,
        settings.public_url,
        github_api_url=settings.github_api_url,
        retention=timedelta(days=settings.retention_days),
        shadow=settings.shadow,
        accounts=frozenset(settings.accounts.lower().replace(",", " ").split()),
        requests_per_minute=settings.requests_per_minute,
    )


@asynccontextmanager
async def connected(
    settings: Settings, database_url: str, now: Callable[[], datetime] = wall_clock
) -> AsyncIterator[Services]:
    """Yield the services with the App's credentials, and close them afterwards."""
    services = services_for(settings, database_url, now)
    take_from_settings(services, settings)
    try:
        await take_from_setup(services)
        yield services
    finally:
        await services.close()


@asynccontextmanager
async def running(
    services: Services,
    listener: socket.socket | None,
    role: ProcessRole = ProcessRole.ALL,
    timing: Timing | None = None,
) -> AsyncIterator[None]:
    """Run the web server, the worker or both. On exit, requests finish first, and then tasks."""
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(in_background(watch_other_processes(services.database)))
        # Before anything is served or done, unless the database is down: then nothing can be.
        if not await _notice_interruptions(services):
            await stack.enter_async_context(in_background(_notice_when_up(services)))
        await stack.enter_async_context(in_background(await_setup(services)))
        inbox = Inbox(services.database)
        if role != ProcessRole.WEB:
            worker = Worker(services, timing or Timing(), inbox.is_flooded)
            await stack.enter_async_context(in_background(worker.run()))
        if listener:
            app: ASGIApp
            if role == ProcessRole.WORKER:
                app = web_app(services, only_health=True)
            else:
                stack.push_async_callback(inbox.close)
                app = with_webhook(web_app(services, only_health=False), Webhook(services, inbox))
            await stack.enter_async_context(serving(app, listener))
        yield


async def _notice_interruptions(services: Services) -> bool:
    with suppress(sa.exc.OperationalError):
        await notice_restore(services)
        await notice_downtime(services)
        return True
    return False


async def _notice_when_up(services: Services) -> None:
    while not await _notice_interruptions(services):  # noqa: ASYNC110
        await asyncio.sleep(0.2)


@asynccontextmanager
async def in_background(work: Coroutine[None, None, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def until_signalled() -> None:
    stop = asyncio.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(signal_number, stop.set)
    await stop.wait()
