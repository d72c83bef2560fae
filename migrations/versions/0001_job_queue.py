"""The job queue: procrastinate's schema, as of its 3.4 migrations."""

from importlib.resources import files

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    # The library is pinned, and a test fails when a new version brings a migration of its own.
    schema = (files("procrastinate") / "sql" / "schema.sql").read_text(encoding="utf-8")
    op.get_bind().connection.driver_connection.execute(schema)
