"""Lists pull requests and their pushes, each with its verdict's first line."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from app.model.changes.hazard import Hazard
from app.model.github.check_runs import CheckState
from app.model.github.facts import Commit
from app.store import reverts
from app.store.database import Connection, load_all
from app.store.pulls import of_pull
from app.store.tables.columns import Document
from app.store.tables.facts import commits, heads, pulls
from app.store.tables.findings import changes
from app.store.tables.merging import landings
from app.store.tables.summaries import verdicts

MAX_PUSHES = 100
_HAZARDS = Document(list[Hazard])


@dataclass(frozen=True)
class ListedPull:
    number: int
    title: str
    author: str
    url: str
    open: bool
    draft: bool
    merged: bool
    head_sha: str
    head_ref: str
    base_ref: str
    updated_at: datetime
    light: CheckState | None
    headline: str | None
    reverted: bool


@dataclass(frozen=True)
class Push:
    sha: str
    at: datetime
    light: CheckState | None
    headline: str | None


def _listed(repo_id: int) -> sa.Select[tuple[object, ...]]:
    same = ("repo_id", "number")
    # A stack that we pushed ourselves is only closed, as far as GitHub knows.
    pushed = sa.exists().where(
        *(landings.c[column] == pulls.c[column] for column in same), landings.c.confirmed
    )
    merged = pulls.c.merged_as.is_not(None) | (~pulls.c.open & pushed)
    reverted = reverts.latest(pulls.c.repo_id, pulls.c.number).scalar_subquery().is_not(None)
    own = (pulls.c[column] for column in ListedPull.__dataclass_fields__ if column in pulls.c)
    return (
        sa.select(*own, merged.label("merged"), verdicts.c.light, verdicts.c.headline)
        .add_columns((reverted & ~pulls.c.open).label("reverted"))
        .outerjoin(
            verdicts,
            sa.and_(*(verdicts.c[column] == pulls.c[column] for column in (*same, "head_sha"))),
        )
        .where(pulls.c.repo_id == repo_id)
    )


async def list_pulls(
    connection: Connection, repo_id: int, rows: slice, *, is_open: bool
) -> list[ListedPull]:
    query = _listed(repo_id).where(pulls.c.open == is_open).order_by(pulls.c.updated_at.desc())
    return await load_all(connection, ListedPull, query.slice(rows.start, rows.stop))


async def by_number(connection: Connection, repo_id: int, number: int) -> ListedPull | None:
    query = _listed(repo_id).where(pulls.c.number == number)
    return next(iter(await load_all(connection, ListedPull, query)), None)


async def number_with_head(connection: Connection, repo_id: int, sha: str) -> int | None:
    """Return the number of the first pull request whose head this commit was."""
    query = sa.select(sa.func.min(heads.c.number))
    number: int | None = await connection.scalar(
        query.where(heads.c.repo_id == repo_id, heads.c.sha == sha)
    )
    return number


async def that_landed(connection: Connection, commit: Commit) -> int | None:
    """Return the pull request that brought a commit: the next to land in the commit's push."""
    rest_of_push = commits.select().where(
        commits.c.repo_id == commit.repo_id,
        commits.c.branch == commit.branch,
        commits.c.pushed_at == commit.pushed_at,
        commits.c.position >= commit.position,
    )
    rest = rest_of_push.subquery()
    merged = sa.union(
        sa.select(pulls.c.number, rest.c.position)
        .join(rest, rest.c.sha == pulls.c.merged_as)
        .where(pulls.c.repo_id == commit.repo_id, pulls.c.base_ref == commit.branch),
        sa.select(landings.c.number, rest.c.position)
        .join(rest, rest.c.sha == landings.c.commit)
        .where(landings.c.repo_id == commit.repo_id, landings.c.confirmed),
    )
    number: int | None = await connection.scalar(merged.order_by("position").limit(1))
    return number


async def pushes(connection: Connection, repo_id: int, number: int) -> list[Push]:
    """List the heads that a pull request has had, newest first."""
    at = sa.func.min(heads.c.at).label("at")
    judged = of_pull(verdicts, repo_id, number) & (verdicts.c.head_sha == heads.c.sha)
    query = (
        sa.select(heads.c.sha, at, verdicts.c.light, verdicts.c.headline)
        .outerjoin_from(heads, verdicts, judged)
        .where(of_pull(heads, repo_id, number))
        .group_by(heads.c.sha, verdicts.c.light, verdicts.c.headline)
        .order_by(at.desc())
    )
    return await load_all(connection, Push, query.limit(MAX_PUSHES))


async def hazards(connection: Connection, repo_id: int, number: int, sha: str) -> list[Hazard]:
    """Load a head's stream hazards, without the diff that is stored with them."""
    query = sa.select(sa.type_coerce(changes.c.change["hazards"], _HAZARDS)).where(
        of_pull(changes, repo_id, number), changes.c.head_sha == sha
    )
    return await connection.scalar(query.limit(1)) or []
