"""Commits deliveries in groups. Requests that arrive during one insert share the next."""

import asyncio
import time
from collections import deque
from typing import Any

import psycopg

from app.store import deliveries
from app.store.database import Database
from app.store.deliveries import Delivery

# GitHub gives up on a delivery after 10 seconds.
COMMIT_SECONDS = 8
MAX_WAITING_BYTES = 100 * 2**20
FLOOD_DELIVERIES, FLOOD_SECONDS = 500, 0.5


class NotStored(Exception):
    pass


class Inbox:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._driver: psycopg.AsyncConnection[Any] | None = None
        self._waiting: list[tuple[Delivery, asyncio.Future[bool]]] = []
        self._waiting_bytes = 0
        self._writer: asyncio.Task[None] | None = None
        self._arrivals = deque[float](maxlen=FLOOD_DELIVERIES)

    def is_flooded(self) -> bool:
        """Whether deliveries come so fast that storing them needs the whole process."""
        since = time.monotonic() - FLOOD_SECONDS
        return len(self._arrivals) == FLOOD_DELIVERIES and self._arrivals[0] > since

    async def store(self, delivery: Delivery) -> None:
        """Store a delivery, and return once it is committed. Raises NotStored otherwise."""
        if self._waiting_bytes > MAX_WAITING_BYTES:
            raise NotStored
        self._arrivals.append(time.monotonic())
        committed = asyncio.get_running_loop().create_future()
        self._waiting.append((delivery, committed))
        self._waiting_bytes += len(delivery.body)
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        if not await committed:
            raise NotStored

    async def close(self) -> None:
        if self._writer:
            await self._writer
        await self._disconnect()

    async def _write_all(self) -> None:
        while self._waiting:
            batch, self._waiting, self._waiting_bytes = self._waiting, [], 0
            stored = False
            try:
                # An idle connection may have died unnoticed, so a failure on it gets a second try.
                tries = 2 if self._driver else 1
                while tries and not (
                    stored := await self._write([delivery for delivery, _ in batch])
                ):
                    tries -= 1
            finally:
                for _, committed in batch:
                    if not committed.done():
                        committed.set_result(stored)

    async def _write(self, batch: list[Delivery]) -> bool:
        try:
            async with asyncio.timeout(COMMIT_SECONDS):
                self._driver = self._driver or await self._database.connect(autocommit=True)
                await deliveries.add(self._driver, batch)
        except (psycopg.Error, TimeoutError):
            await self._disconnect()
            return False
        return True

    async def _disconnect(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            await driver.close()
