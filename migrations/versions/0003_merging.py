"""Merging"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "landings",
        sa.Column("repo_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("commit", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("command_id", sa.BigInteger(), nullable=False),
        sa.Column("landing", postgresql.JSONB(), nullable=False),
        sa.Column("confirmed", sa.Boolean(), nullable=False),
        sa.Column("watched", sa.Boolean(), nullable=False),
        sa.Column("reverted_by", sa.Text(), nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("repo_id", "number", "commit"),
    )
    op.create_index("landings_by_command", "landings", ["command_id"], unique=False)
    op.create_index(
        "landings_open",
        "landings",
        ["repo_id"],
        unique=False,
        postgresql_where=sa.text("watched OR NOT confirmed"),
    )
    op.create_table(
        "merge_groups",
        sa.Column("repo_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("head_sha", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("base_sha", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("destroyed", sa.Boolean(), nullable=False),
        sa.Column("version", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("repo_id", "head_sha"),
    )
    op.create_index("merge_groups_by_pull", "merge_groups", ["repo_id", "number"], unique=False)
    op.create_table(
        "pending_merges",
        sa.Column("command_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("pending", postgresql.JSONB(), nullable=True),
        sa.Column("cancelled_by", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("command_id"),
    )
    op.create_table(
        "reviewed_commits",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("repo_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("sha", sa.Text(), nullable=False),
        sa.Column("version", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "reviewed_commits_by_pull", "reviewed_commits", ["repo_id", "number"], unique=False
    )
    op.create_table(
        "rewrites",
        sa.Column("repo_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("new", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("old", sa.Text(), nullable=False),
        sa.Column("command_id", sa.BigInteger(), nullable=False),
        sa.Column("same_change", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("repo_id", "number", "new"),
    )
    op.create_table(
        "standings",
        sa.Column("repo_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("head_sha", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("pending", sa.Integer(), nullable=False),
        sa.Column("fork_point", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("repo_id", "number"),
    )
    op.add_column("comments", sa.Column("review_node", sa.Text(), nullable=True))
