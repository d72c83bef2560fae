from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from app.git.cache import CloneCache
from app.git.clone import Clone
from app.git.program import Remote
from app.github.git_access import git_access
from app.publish.context import Repo


@asynccontextmanager
async def clone_of(repo: Repo) -> AsyncIterator[Clone]:
    async with CloneCache(repo.services.data_dir / "git").lend(repo.id) as folder:
        access = await git_access(repo.app, repo.repository)
        yield Clone(folder, Remote(access.url, access.token), access.committer, repo.now())
