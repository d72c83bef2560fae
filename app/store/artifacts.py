"""Records which artifacts have been seen, and whether each could be read."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.model.ci.runs import Artifact, Job, Run
from app.model.text import storable
from app.model.triage.evidence import Reported
from app.store.database import Connection, load_all
from app.store.tables.findings import artifacts


@dataclass(frozen=True)
class SeenArtifact:
    id: int
    run_id: int
    name: str
    size: int
    downloaded: bool
    problem: str | None


async def on(connection: Connection, repo_id: int, sha: str) -> list[SeenArtifact]:
    query = sa.select(*(artifacts.c[name] for name in SeenArtifact.__dataclass_fields__))
    query = query.where(artifacts.c.repo_id == repo_id, artifacts.c.head_sha == sha)
    return await load_all(connection, SeenArtifact, query.order_by(artifacts.c.id))


async def save(
    connection: Connection,
    run: Run,
    artifact: Artifact,
    *,
    job: Job | None = None,
    reported: Reported | None = None,
    downloaded: bool = False,
    problem: str | None = None,
) -> None:
    statement = insert(artifacts).values(
        id=artifact.id,
        repo_id=run.repo_id,
        head_sha=run.head_sha,
        run_id=run.id,
        attempt=job.attempt if job else run.attempt,
        job_id=job and job.id,
        name=artifact.name,
        size=artifact.size,
        downloaded=downloaded,
        problem=problem and storable(problem),
        reported=reported if job and reported != Reported() else None,
    )
    await connection.execute(statement.on_conflict_do_nothing())
