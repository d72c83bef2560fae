"""Finds the webhook deliveries that GitHub sent and we did not store, and has them sent again."""

from contextlib import suppress
from datetime import datetime, timedelta

from app.github.app import MAX_DELIVERIES, DeliveryAttempt, GitHubApp
from app.github.errors import Refused
from app.maintenance.interruptions import mark_outdated
from app.model.tasks import Redeliver
from app.runtime.context import Services
from app.store import deliveries, marks, queue
from app.store.marks import Mark

REDELIVERY_WINDOW = timedelta(days=3)
# GitHub lists a delivery a little after it was tried, and its clock is not ours.
LISTING_DELAY = timedelta(minutes=5)
# Past this, reading the current results costs less than replaying their events.
MAX_REDELIVERIES = 2000
# Past this many between two checks, listing them all could use up the App's own rate limit.
MAX_COMPARED = 5000
REDELIVER_EVERY = timedelta(seconds=0.5)
_CI_EVENTS = ("workflow_job", "workflow_run", "check_run", "status")


async def find_missed(services: Services, github: GitHubApp) -> None:
    now = services.now()
    async with services.database.transaction() as connection:
        since = await marks.get(connection, Mark.DELIVERIES)
        counted_at = await marks.get(connection, Mark.RECEIVED)
        expected = await deliveries.count_since(connection, counted_at) if counted_at else 0
        await marks.put(connection, Mark.RECEIVED)
    attempts = await _attempts(github, since, expected, now)
    # A delivery that we refused for its content would be refused again.
    tried = {attempt.guid: attempt for attempt in attempts if attempt.status not in (400, 413)}
    async with services.database.transaction() as connection:
        unknown = await deliveries.unknown(connection, tried)
        missed = sorted((tried[guid] for guid in unknown), key=lambda attempt: attempt.id)
        too_many = len(attempts) >= MAX_DELIVERIES or len(missed) > MAX_REDELIVERIES
        if too_many or (since and now - since > REDELIVERY_WINDOW):
            await mark_outdated(connection, "deliveries were lost", backfill=True)
        missed = [attempt for attempt in missed if not (too_many and attempt.event in _CI_EVENTS)]
        await queue.add_each(
            connection,
            (
                (Redeliver(attempt.guid, attempt.id), queue.Urgency(1, REDELIVER_EVERY * turn))
                for turn, attempt in enumerate(missed)
            ),
        )
        await marks.put(connection, Mark.DELIVERIES, now.replace(microsecond=0))


async def _attempts(
    github: GitHubApp, since: datetime | None, expected: int, now: datetime
) -> list[DeliveryAttempt]:
    """List every attempt since the last check, and the failed ones from a little before it."""
    if since is None:
        # The database is new. What another instance accepted, it has also acted on.
        listed = await github.delivery_attempts(now - REDELIVERY_WINDOW, status="failure")
        return [attempt for attempt in listed if attempt.status != 202]
    failed = await github.delivery_attempts(since - LISTING_DELAY, 0, status="failure")
    if expected > MAX_COMPARED:
        return failed
    recent = sum(attempt.at >= since for attempt in failed)
    # A tunnel can answer 200 for a delivery that it then drops, so successes are compared too.
    return list(dict.fromkeys(failed + await github.delivery_attempts(since, expected + recent)))


async def redeliver(services: Services, task: Redeliver) -> None:
    async with services.database.transaction() as connection:
        still_missing = await deliveries.unknown(connection, [task.guid])
    if still_missing and services.github:
        with suppress(Refused):  # It has expired.
            await services.github.redeliver(task.attempt_id)
