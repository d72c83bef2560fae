"""The objects that every task is given: the process's services, and one repository's view."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from app.analysis.commands.comment import read_command
from app.github.app import GitHubApp
from app.github.repo import RepoApi
from app.github.sign_in import SignIn
from app.model.commands import Command
from app.model.github.facts import Comment, Repository
from app.model.settings.policy import Policy
from app.model.settings.repo_settings import RepoSettings
from app.model.tasks import Task
from app.runtime.pacing import WritePacer
from app.store import queue, repos
from app.store.database import Database


@dataclass
class Services:
    """The database, clock, GitHub client and settings that one process shares."""

    database: Database
    now: Callable[[], datetime]
    data_dir: Path
    public_url: str | None = None
    github_api_url: str = "https://api.github.com"
    retention: timedelta = timedelta(days=90)
    # Both are None until the App has been set up.
    github: GitHubApp | None = None
    webhook_secret: bytes | None = None
    sign_in: SignIn | None = None
    shadow: bool = False  # Judge, and write nothing to GitHub.
    accounts: frozenset[str] = frozenset()  # that are served besides the App's owner
    requests_per_minute: int = 600
    pacer: WritePacer = field(init=False)

    def __post_init__(self) -> None:
        self.pacer = WritePacer(self.database, self.now)

    @property
    def app_id(self) -> int | None:
        return self.github.id if self.github else None

    async def close(self) -> None:
        if self.github:
            await self.github.close()
        await self.database.close()


@dataclass(frozen=True)
class Repo:
    """One repository that the App is installed on, with its settings and its GitHub client."""

    services: Services
    repository: Repository
    settings: RepoSettings
    app: GitHubApp
    github: RepoApi
    settings_are_read: bool = True
    settings_are_lost: bool = False
    verified: bool = True

    @classmethod
    async def of(cls, services: Services, repo_id: int) -> "Repo | None":
        """Load a repository, or return None if the App has no access to it."""
        async with services.database.reading() as connection:
            known = await repos.get(connection, repo_id)
        if known is None or known.installation_id is None or services.github is None:
            return None
        api = services.github.repo(known.installation_id, known.repository)
        settings = known.settings or RepoSettings()
        are_read = bool(known.settings and known.workflows_read_at)
        return cls(
            services,
            known.repository,
            settings,
            services.github,
            api,
            settings_are_read=are_read,
            settings_are_lost=known.settings_are_lost,
            verified=known.unverified is None,
        )

    @property
    def id(self) -> int:
        return self.repository.id

    @property
    def policy(self) -> Policy:
        return self.settings.policy

    @property
    def database(self) -> Database:
        return self.services.database

    def now(self) -> datetime:
        return self.services.now()

    def is_trunk(self, branch: str) -> bool:
        return branch == self.repository.default_branch or self.policy.merge.is_trunk(branch)

    async def command_in(self, comment: Comment) -> Command | None:
        return read_command(comment.body, ("bot", await self.app.slug(), *self.policy.aliases))

    async def queue(self, *tasks: Task, urgency: queue.Urgency = queue.PROMPT) -> None:
        if tasks:
            async with self.database.transaction() as connection:
                await queue.add(connection, *tasks, urgency=urgency)
