"""Prometheus metrics. Queue figures come from the database, so every process reports the same."""

import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from app.publish.context import Services
from app.store import deliveries, queue


async def exposition(services: Services) -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, value: float) -> None:
        Gauge(f"warpwatch_{name}", meaning, registry=registry).set(value)

    try:
        async with services.database.transaction() as connection:
            for state in (deliveries.PENDING, deliveries.FAILED):
                gauge(
                    f"deliveries_{state}",
                    f"Deliveries that are {state}",
                    await deliveries.count_in(connection, state),
                )
            gauge(
                "tasks", "Tasks that are waiting or running", len(await queue.backlog(connection))
            )
        gauge("database_up", "Whether the database answers", 1)
    except sa.exc.SQLAlchemyError:
        gauge("database_up", "Whether the database answers", 0)
    return generate_latest() + generate_latest(registry)
