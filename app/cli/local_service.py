"""The service and the sandbox, joined over HTTP on this machine. The demo and the tests use it."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from app.dashboard.sign_in import CALLBACK
from app.model.tasks import Summarise, Sweep, Task
from app.runtime.context import Services
from app.sandbox.hub import Hub
from app.sandbox.site import site
from app.server.http import address_of, listen, serving
from app.server.service import connected, running
from app.server.settings import Settings
from app.server.worker import Timing
from app.store import deliveries, queue
from app.store.database import Database

FAST_POLLING = Timing(poll=0.05, slow_poll=0.05, shutdown=2)
SETTLE_SECONDS = 90


@dataclass
class LocalService:
    hub: Hub
    services: Services
    url: str  # of the service

    async def settle(self, seconds: float = SETTLE_SECONDS) -> None:
        await settle(self.hub, self.services.database, seconds, when_idle=self._skip_rate_limits)

    def _skip_rate_limits(self) -> None:
        """Move the clock to when the rate limits allow the waiting tasks to go on."""
        github, pacer = self.services.github, self.services.pacer
        for moment in filter(None, (github.blocked_until() if github else None, pacer.resumes_at)):
            self.hub.clock.advance_to(moment)

    async def wait(self, **span: float) -> None:
        """Let time pass, with the sweep that would have run in it."""
        await self.settle()
        self.hub.clock.advance(**span)
        async with self.services.database.transaction() as connection:
            await queue.add(connection, Sweep())
        await self.settle()

    async def summarise(self) -> None:
        """Update the dashboard's summaries now, rather than at the next full minute."""
        async with self.services.database.transaction() as connection:
            await queue.add(connection, Summarise())
        await self.settle()


async def settle(
    hub: Hub,
    database: Database,
    seconds: float = SETTLE_SECONDS,
    poll: float = FAST_POLLING.poll,
    when_idle: Callable[[], None] = lambda: None,
) -> None:
    """Wait until neither side has anything left to do. The service's delays are cut short."""
    backlog: list[str] = []
    try:
        async with asyncio.timeout(seconds):
            while True:
                sent, idle = len(hub.webhooks.attempts), not hub.busy
                backlog = await _backlog(database, make_all_due=idle)
                if idle and not (backlog or hub.busy) and sent == len(hub.webhooks.attempts):
                    return
                if idle:
                    when_idle()
                await asyncio.sleep(poll)
    except TimeoutError:
        raise TimeoutError(f"the service is still busy with {backlog}") from None


async def hurry(database: Database, *tasks: Task) -> None:
    """Make delayed tasks due now, and queue these as well."""
    async with database.transaction() as connection:
        await queue.make_all_due(connection)
        await queue.add(connection, *tasks)


async def _backlog(database: Database, make_all_due: bool) -> list[str]:
    async with database.snapshot() as connection:
        pending = await deliveries.count_in(connection, deliveries.PENDING)
        tasks = await queue.backlog(connection)
    if make_all_due and tasks and not pending:
        await hurry(database)
    return tasks + ["deliveries"] * bool(pending)


@asynccontextmanager
async def sandbox(folder: Path, port: int = 0) -> AsyncIterator[Hub]:
    listener = listen("127.0.0.1", port)
    hub = Hub(address_of(listener), folder)
    async with serving(site(hub), listener):
        try:
            yield hub
        finally:
            await hub.close()


def settings_for(hub: Hub, service: socket.socket) -> Settings:
    """Nothing comes from the environment, which may hold a real App's credentials."""
    return Settings.model_construct(
        app_id=hub.app_id,
        private_key=SecretStr(hub.private_key),
        webhook_secret=SecretStr(hub.webhook_secret),
        client_id=hub.accounts.client_id,
        client_secret=SecretStr(hub.accounts.client_secret),
        github_api_url=hub.api_url,
        data_dir=hub.folder / "service",
        public_url=address_of(service),
    )


@asynccontextmanager
async def local_service(
    database_url: str, folder: Path, port: int = 0
) -> AsyncIterator[LocalService]:
    async with AsyncExitStack() as stack:
        hub = await stack.enter_async_context(sandbox(folder, port))
        listener = listen("127.0.0.1", 0)
        url = address_of(listener)
        hub.webhooks.url = f"{url}/webhook"
        hub.accounts.callback_urls = [url + CALLBACK]
        connecting = connected(settings_for(hub, listener), database_url, hub.clock.now)
        services = await stack.enter_async_context(connecting)
        await stack.enter_async_context(running(services, listener, timing=FAST_POLLING))
        yield LocalService(hub, services, url)
