"""Stores webhook deliveries until a worker has processed them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

import psycopg
import sqlalchemy as sa

from app.store.database import Connection, among, load_all
from app.store.tables.facts import deliveries

PENDING, DONE, FAILED = "pending", "done", "failed"
# The literal lets the planner use the index that holds only these rows.
_OPEN = sa.text("state <> 'done'")


@dataclass(frozen=True, slots=True)
class Delivery:
    id: str
    event: str
    body: bytes


@dataclass(frozen=True)
class DeliveryCounts:
    stored: int
    pending: int
    failed: int


@dataclass(frozen=True)
class FailedDelivery:
    id: str
    event: str
    received_at: datetime
    error: str


async def add(driver: psycopg.AsyncConnection[Any], batch: Sequence[Delivery]) -> None:
    """Insert deliveries in one statement on an autocommit connection. This is the hottest path."""
    # Sorted, so that repeats on two web processes cannot deadlock.
    batch = sorted(batch, key=lambda delivery: delivery.id)
    await driver.execute(
        "INSERT INTO deliveries (id, event, body)"
        " SELECT * FROM unnest(%b::text[], %b::text[], %b::bytea[]) ON CONFLICT (id) DO NOTHING",
        (
            [delivery.id for delivery in batch],
            [delivery.event for delivery in batch],
            [delivery.body for delivery in batch],
        ),
    )


async def oldest_pending(connection: Connection, limit: int, max_bytes: int) -> list[Delivery]:
    return await load_all(connection, Delivery, _oldest_pending(limit, max_bytes))


@cache
def _oldest_pending(limit: int, max_bytes: int) -> sa.Executable:
    size = sa.func.octet_length(deliveries.c.body)
    oldest = (
        sa.select(deliveries, size.label("size"))
        .where(_OPEN, deliveries.c.state == PENDING)
        .order_by(deliveries.c.sequence)
        .limit(limit)
        .subquery()
    )
    before = sa.func.sum(oldest.c.size).over(order_by=oldest.c.sequence) - oldest.c.size
    sized = sa.select(oldest, before.label("before")).subquery()
    return sa.select(sized.c.id, sized.c.event, sized.c.body).where(sized.c.before < max_bytes)


async def finish(connection: Connection, ids: Collection[str], error: str | None = None) -> None:
    """Mark deliveries as done, or as failed with an error.

    A done one loses its body, which would fill the disk. Its id is enough to recognise a repeat.
    """
    outcome = {"state": DONE, "body": b""} if error is None else {"state": FAILED, "error": error}
    await connection.execute(deliveries.update().where(among(deliveries.c.id, ids)).values(outcome))


async def failed(connection: Connection, limit: int) -> list[FailedDelivery]:
    query = sa.select(*deliveries.c["id", "event", "received_at", "error"])
    query = query.where(_OPEN, deliveries.c.state == FAILED).order_by(deliveries.c.sequence.desc())
    return await load_all(connection, FailedDelivery, query.limit(limit))


async def retry(connection: Connection, ids: Collection[str] | None) -> set[str]:
    """Make these failed deliveries pending again, or all of them. Return those that were."""
    update = deliveries.update().where(_OPEN, deliveries.c.state == FAILED)
    update = update if ids is None else update.where(among(deliveries.c.id, ids))
    statement = update.values(state=PENDING, error=None).returning(deliveries.c.id)
    return set(await connection.scalars(statement))


async def unknown(connection: Connection, ids: Collection[str]) -> set[str]:
    known = await connection.scalars(sa.select(deliveries.c.id).where(among(deliveries.c.id, ids)))
    return set(ids) - set(known)


async def count_since(connection: Connection, moment: datetime) -> int:
    query = sa.select(sa.func.count()).where(deliveries.c.received_at >= moment)
    return await connection.scalar(query) or 0


async def count_in(connection: Connection, state: str) -> int:
    query = sa.select(sa.func.count()).where(_OPEN, deliveries.c.state == state)
    return await connection.scalar(query) or 0


async def waiting(connection: Connection) -> tuple[int, float]:
    """Return how many deliveries are pending, and the age of the oldest in seconds."""
    age = sa.extract("epoch", sa.func.now() - sa.func.min(deliveries.c.received_at))
    query = sa.select(sa.func.count(), age).where(_OPEN, deliveries.c.state == PENDING)
    count, seconds = (await connection.execute(query)).one()
    return count, float(seconds or 0)


async def counts(connection: Connection) -> DeliveryCounts:
    stored = await connection.scalar(sa.select(sa.func.count()).select_from(deliveries))
    pending, failed = await count_in(connection, PENDING), await count_in(connection, FAILED)
    return DeliveryCounts(stored or 0, pending, failed)


async def can_store(connection: Connection) -> bool:
    """Return whether the database accepts writes. A standby answers, but does not."""
    return bool(await connection.scalar(sa.text("SHOW transaction_read_only")) == "off")
