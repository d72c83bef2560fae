"""Opens database connections, and turns rows into model values."""

import os
import secrets
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

import orjson
import psycopg
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from app.store.locks import APPLICATION_NAME, Driver, LockLost, confirm_locks, holding, is_closing

CONNECT_TIMEOUT_SECONDS = 5
_LOCK = sa.text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
# Managed databases end idle transactions, and a lock's is idle for as long as its holder works.
_LONG_LOCK = sa.text(f"{_LOCK.text}, set_config('idle_in_transaction_session_timeout', '0', true)")
# Left to TCP's defaults, a cut link would go unnoticed for two hours.
_KEEPALIVE = {
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}

Connection = AsyncConnection
T = TypeVar("T")


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        # The name shows Postgres, and so the other processes, which connections are this one's.
        self.options: dict[str, Any] = _KEEPALIVE | {
            "application_name": f"{APPLICATION_NAME} {os.getpid()}-{secrets.token_hex(4)}",
            "connect_timeout": CONNECT_TIMEOUT_SECONDS,
        }
        self._engine = create_async_engine(
            "postgresql+psycopg://",
            async_creator=self.connect,
            pool_size=8,
            max_overflow=16,
            hide_parameters=True,
            json_deserializer=orjson.loads,
        )
        sa.event.listen(self._engine.sync_engine, "checkout", _replace_if_dead)
        self._autocommitting = self._engine.execution_options(isolation_level="AUTOCOMMIT")

    async def connect(self, autocommit: bool = False) -> Driver:
        """Open a psycopg connection outside the pool. libpq reads the URL, so all forms work."""
        return await psycopg.AsyncConnection.connect(
            self.url, autocommit=autocommit, **self.options
        )

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        """Yield a connection, and commit unless the task has lost one of its locks."""
        async with self._engine.begin() as connection:
            yield connection
            await confirm_locks()

    def reading(self) -> Connection:
        """Return a connection for reads, which saves the round trips of BEGIN and COMMIT."""
        return self._autocommitting.connect()

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Connection]:
        """Yield a connection on which all reads see the database at the same moment."""
        async with self._engine.connect() as connection:
            await connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @asynccontextmanager
    async def exclusive(self, name: str) -> AsyncIterator[None]:
        """Hold a named lock across all processes. `locks` says how it can be lost."""
        async with self._engine.begin() as connection:
            await connection.execute(_LONG_LOCK, {"name": name})
            driver: Any = (await connection.get_raw_connection()).driver_connection
            with holding(name, driver):
                yield

    async def shares_sessions(self) -> bool:
        """Whether a pooler moves clients between server sessions, as in its transaction mode."""

        async def backend(driver: Driver) -> object:
            return await (await driver.execute("SELECT pg_backend_pid()")).fetchone()

        async with await self.connect(True) as first, await self.connect(True) as second:
            before = await backend(first)
            async with second.transaction():  # It takes the session that the first has let go of.
                return await backend(second) == before or await backend(first) != before

    async def close(self) -> None:
        await self._engine.dispose()


def _replace_if_dead(pooled: Any, *_: object) -> None:
    """Discard a pooled connection that the server has closed, without the cost of a ping."""
    if is_closing(pooled.driver_connection):
        raise sa.exc.DisconnectionError


def is_outage(error: BaseException) -> bool:
    """Return whether an error means that the database is unavailable, rather than bad data."""
    cause = getattr(error, "orig", error)
    if isinstance(cause, psycopg.errors.ProgramLimitExceeded):
        return False
    return isinstance(
        cause, psycopg.OperationalError | psycopg.InterfaceError | sa.exc.TimeoutError | LockLost
    )


async def lock(connection: Connection, name: str) -> None:
    """Wait for a named lock, and hold it until the transaction ends."""
    await connection.execute(_LOCK, {"name": name})


def among(column: sa.ColumnElement[T], values: Iterable[T]) -> sa.ColumnElement[bool]:
    """Like `in_`, for many values. With one parameter, the statement is parsed only once."""
    return column == sa.any_(sa.literal(list(values), sa.ARRAY(column.type)))


def from_json(table: sa.Table) -> sa.SelectBase:
    """Select rows of a table's shape from one JSON parameter, to insert many in one statement.

    Sent singly, each row would wait for a turn of a busy event loop.
    """
    rows = f"json_populate_recordset(NULL::{table.name}, CAST(:rows AS json))"
    columns: list[sa.ColumnClause[Any]] = [sa.column(column.name) for column in table.columns]
    return sa.select(*columns).select_from(sa.text(rows))


def as_json(rows: Sequence[Mapping[str, object]]) -> dict[str, str]:
    """Encode rows as the parameter that `from_json` reads."""
    # SQLAlchemy's column names are not plain strings.
    written = orjson.dumps(rows, lambda binary: rf"\x{binary.hex()}", orjson.OPT_NON_STR_KEYS)
    return {"rows": written.decode()}


def load(kind: Callable[..., T], row: sa.Row[Any]) -> T:
    return loaded(kind, [row])[0]


def loaded(kind: Callable[..., T], rows: Sequence[sa.Row[Any]]) -> list[T]:
    indexes = _column_indexes(kind, rows[0]._fields) if rows else ()
    return [kind(*[values[index] for index in indexes]) for values in map(tuple, rows)]


async def load_all(connection: Connection, kind: Callable[..., T], query: sa.Executable) -> list[T]:
    return loaded(kind, (await connection.execute(query)).all())


async def load_one(
    connection: Connection, kind: Callable[..., T], query: sa.Executable
) -> T | None:
    return next(iter(await load_all(connection, kind, query)), None)


@cache
def _column_indexes(kind: Any, columns: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(columns.index(field.name) for field in fields(kind))
