"""What housekeeping remembers of each pull request, and when people were last active there."""

from typing import Any

from sqlalchemy.dialects.postgresql import insert

from app.model.housekeeping import Upkeep
from app.store.database import Connection, load_one
from app.store.pulls import of_pull
from app.store.tables.housekeeping import upkeep


async def get(connection: Connection, repo_id: int, number: int) -> Upkeep:
    query = upkeep.select().where(of_pull(upkeep, repo_id, number))
    return await load_one(connection, Upkeep, query) or Upkeep()


async def update(connection: Connection, repo_id: int, number: int, **values: Any) -> None:
    statement = insert(upkeep).values(repo_id=repo_id, number=number, **values)
    await connection.execute(
        statement.on_conflict_do_update(index_elements=["repo_id", "number"], set_=values)
    )
