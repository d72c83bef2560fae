"""Turns stored deliveries into facts and tasks, a batch in each transaction."""

from collections.abc import Sequence

import structlog

from app.analysis.files.json_body import parse_json
from app.ingest import follow_up
from app.ingest.events import EventEffects, WebhookEvent, read_event
from app.model.tasks import Onboard, Reconcile, Task
from app.model.text import storable
from app.runtime.context import Services
from app.store import deliveries, facts, installations, ledger, pulls, queue, repos
from app.store.database import Connection, is_outage, lock
from app.store.deliveries import Delivery

log = structlog.get_logger()

BATCH = 1000
BATCH_BYTES = 2**20  # Reading more at once would hold up the webhooks of the same process.


async def drain(services: Services) -> int:
    """Process one batch, and return its size. A bad delivery is kept, and holds up no other."""
    async with services.database.transaction() as connection:
        # With one drain at a time, a job's event and its pull request's cannot miss each other.
        await lock(connection, "drain")
        batch = await deliveries.oldest_pending(connection, BATCH, BATCH_BYTES)
        if batch and await _attempt(connection, services, batch) is not None:
            for delivery in batch:
                if error := await _attempt(connection, services, [delivery]):
                    log.error(
                        "delivery failed", delivery=delivery.id, kind=delivery.event, error=error
                    )
                    await deliveries.finish(connection, [delivery.id], error)
    if batch:
        log.info("deliveries drained", deliveries=[delivery.id for delivery in batch])
    return len(batch)


async def _attempt(
    connection: Connection, services: Services, batch: Sequence[Delivery]
) -> str | None:
    """Process a batch. If that fails, roll it back and return the cause."""
    try:
        async with connection.begin_nested():
            effects, refused = EventEffects(), await installations.refused(connection)
            for delivery in batch:
                event = WebhookEvent(delivery.id, parse_json(delivery.body), services.app_id)
                read_event(delivery.event, event, effects, refused)
            await _record(connection, effects)
            await deliveries.finish(connection, [delivery.id for delivery in batch])
    except Exception as error:
        if is_outage(error):
            raise
        cause = f"the payload has no {error}" if isinstance(error, KeyError) else repr(error)
        return storable(cause[:500])
    return None


async def _record(connection: Connection, effects: EventEffects) -> None:
    await facts.save(connection, effects.facts)
    await pulls.invalidate(connection, effects.changed_pulls)
    tasks: list[Task] = [*effects.tasks]
    tasks += await follow_up.of_activity(connection, effects.facts)
    tasks += await follow_up.of_held_jobs(connection, effects.facts)
    tasks += await follow_up.of_internal_landings(connection, effects.internal_landings)
    tasks += map(Onboard, await repos.record_installations(connection, effects.installed))
    for installation_id in effects.changed_installations:
        tasks += map(Onboard, await repos.of_installation(connection, installation_id))
    for repo_id, number, comment_id in effects.changed_comments:
        if await ledger.invalidate_published(connection, repo_id, number, comment_id):
            tasks.append(Reconcile(repo_id, number))
    with_urgency = [(task, queue.URGENT) for task in tasks]
    await queue.add_each(
        connection, with_urgency + await follow_up.of_results(connection, effects.facts)
    )
