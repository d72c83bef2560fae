"""Keeps the database from growing for ever."""

from app.model.tasks import Prune
from app.publish.context import Services
from app.store import retention


async def prune(services: Services, task: Prune) -> None:
    for deletion in retention.deletions(services.now(), services.retention):
        more = True
        while more:
            async with services.database.transaction() as connection:
                more = await retention.delete_batch(connection, deletion)
