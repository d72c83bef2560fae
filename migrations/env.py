"""Runs on the connection that `app.store.schema` passes in."""

from alembic import context

from app.store.tables import metadata


def is_ours(name, kind, parents):
    return not (kind == "table" and name.startswith("procrastinate_"))


def plain_type(kind, value, autogen_context):
    """Write a column's database type, so that no migration depends on our code."""
    if kind != "type" or not hasattr(value, "impl_instance"):
        return False
    autogen_context.imports.add("from sqlalchemy.dialects import postgresql")
    names = {"JSONB": "postgresql.JSONB()", "ARRAY": "postgresql.ARRAY(sa.Text())"}
    underlying = type(value.impl_instance).__name__
    return names.get(underlying, f"sa.{underlying}()")


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    include_name=is_ours,
    render_item=plain_type,
)
with context.begin_transaction():
    context.run_migrations()
