"""Drafts a migration from the tables: python -m migrations.new NUMBER "What it adds"."""

import sys
import tempfile
from pathlib import Path

from alembic import command

from app.server.postgres import EmbeddedPostgres
from app.store.schema import alembic_config, blocking_engine, migrate

if __name__ == "__main__":
    number, message = sys.argv[1:]
    with (
        tempfile.TemporaryDirectory() as folder,
        EmbeddedPostgres(Path(folder), durable=False).running() as postgres,
    ):
        migrate(postgres.url())
        with blocking_engine(postgres.url()).begin() as connection:
            command.revision(alembic_config(connection), message, autogenerate=True, rev_id=number)
