"""Pages and set-up"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "coverage_files",
        sa.Column("repo_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sha", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("hits", sa.Integer(), nullable=False),
        sa.Column("partials", sa.Integer(), nullable=False),
        sa.Column("misses", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("repo_id", "position"),
    )
    op.create_table(
        "coverage_points",
        sa.Column("repo_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("sha", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("totals", postgresql.JSONB(), nullable=False),
        sa.Column("shards", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("cut_short", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("repo_id", "sha"),
    )
    op.create_table(
        "created_apps",
        sa.Column("sole", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("app", postgresql.JSONB(), nullable=False),
        sa.Column("public_url", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sole"),
    )
    op.create_table(
        "pool_days",
        sa.Column("repo_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("hardware", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("jobs", sa.Integer(), nullable=False),
        sa.Column("wait_mean", sa.Float(), nullable=False),
        sa.Column("wait_median", sa.Float(), nullable=False),
        sa.Column("wait_p90", sa.Float(), nullable=False),
        sa.Column("minutes", sa.Float(), nullable=False),
        sa.Column("rerun_minutes", sa.Float(), nullable=False),
        sa.Column("flake_minutes", sa.Float(), nullable=False),
        sa.Column("fault_minutes", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("repo_id", "day", "hardware"),
    )
    op.create_table(
        "runner_days",
        sa.Column("repo_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("runner", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("hardware", sa.Text(), nullable=False),
        sa.Column("jobs", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("faults", sa.Integer(), nullable=False),
        sa.Column("compared", sa.Integer(), nullable=False),
        sa.Column("compared_failures", sa.Integer(), nullable=False),
        sa.Column("expected_failures", sa.Float(), nullable=False),
        sa.Column("last_job_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("repo_id", "day", "runner"),
    )
    op.create_table(
        "setup_secrets",
        sa.Column("digest", sa.LargeBinary(), autoincrement=False, nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("public_url", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "test_standings",
        sa.Column("repo_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("hardware", sa.Text(), nullable=False),
        sa.Column("flakes", sa.Integer(), nullable=False),
        sa.Column("commits", sa.Integer(), nullable=True),
        sa.Column("seconds", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("repo_id", "position"),
    )
    op.create_table(
        "unsummarised",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("repo_id", sa.BigInteger(), nullable=False),
        sa.Column("sha", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "verdicts",
        sa.Column("repo_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("head_sha", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("light", sa.Text(), nullable=False),
        sa.Column("headline", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("rulings", postgresql.JSONB(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("repo_id", "number", "head_sha"),
    )
    op.add_column(
        "findings",
        sa.Column(
            "words", postgresql.ARRAY(sa.Text()), server_default=sa.text("'{}'"), nullable=False
        ),
    )
    op.create_index("findings_by_time", "findings", ["repo_id", "failed_at"], unique=False)
    op.create_index(
        "findings_by_words", "findings", ["words"], unique=False, postgresql_using="gin"
    )
    op.create_index("runs_by_time", "runs", ["repo_id", "created_at"], unique=False)
    op.create_index("pulls_by_merge", "pulls", ["repo_id", "merged_as"], unique=False)
    op.create_index("pulls_by_update", "pulls", ["repo_id", "open", "updated_at"], unique=False)
    op.add_column("repo_states", sa.Column("removed_at", sa.DateTime(timezone=True), nullable=True))
    op.execute(
        "INSERT INTO unsummarised (repo_id, sha) SELECT DISTINCT repo_id, head_sha FROM runs"
    )
    op.execute(
        "UPDATE findings SET words = ARRAY(SELECT DISTINCT (regexp_matches("
        "lower(finding #>> '{diagnosis,headline}'), '[[:alnum:]]{1,60}', 'g'))[1])"
    )
