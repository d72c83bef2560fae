"""The simulated GitHub as a whole: its one App, its repositories, and its clock."""

import asyncio
import itertools
import secrets
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from app.model.github.permissions import DEFAULT_EVENTS, DEFAULT_PERMISSIONS
from app.sandbox import merge_queue, payloads
from app.sandbox.accounts import Accounts
from app.sandbox.actions import Actions
from app.sandbox.clock import Clock
from app.sandbox.faults import Faults
from app.sandbox.state import Repo
from app.sandbox.webhooks import WebhookSender


@cache
def _app_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Hub:
    app_id = 4242
    app_slug = "warpwatch"
    bot = "warpwatch[bot]"
    owner = "example"  # of the App

    def __init__(self, url: str, folder: Path) -> None:
        self.url = url
        self.folder = folder
        self.clock = Clock()
        self.webhook_secret = secrets.token_hex(16)
        self.permissions = dict(DEFAULT_PERMISSIONS)
        self.events = set(DEFAULT_EVENTS)
        self.installations: dict[str, int] = {}  # by account
        self.tokens: dict[str, tuple[int, datetime]] = {}  # to installation and expiry
        self.downloads: dict[str, tuple[bytes, datetime]] = {}
        self.teams: dict[str, list[str]] = {}  # `org/team` to logins
        self.members = {"maintainer"}  # of every organisation
        self.personal_accounts: set[str] = set()  # The others are organisations.
        self.public_apps = {"github-actions"}  # Other owners' Apps are private unless listed.
        self.issuer_suffix = ""  # that an enterprise adds to its OIDC tokens' issuer
        self.repos: dict[str, Repo] = {}
        self.accounts = Accounts(self.clock)
        self.faults = Faults(self.clock)
        self.webhooks = WebhookSender(self.clock, self.webhook_secret)
        self.actions = Actions(self)
        self._ids = itertools.count(1001)

    @property
    def api_url(self) -> str:
        """The API's address, laid out as on GitHub Enterprise Server."""
        return f"{self.url}/api/v3"

    @property
    def public_key(self) -> rsa.RSAPublicKey:
        return _app_key().public_key()

    @property
    def private_key(self) -> str:
        pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
        return _app_key().private_bytes(pem, serialization.PrivateFormat.PKCS8, plain).decode()

    @property
    def busy(self) -> bool:
        return self.actions.busy or self.webhooks.busy

    def next_id(self) -> int:
        return next(self._ids)

    def installation_of(self, repo: Repo) -> int | None:
        return self.installations.get(repo.full_name.partition("/")[0])

    def install(self, account: str) -> None:
        self.installations[account] = self.next_id()
        self._announce(account, "created")

    def uninstall(self, account: str) -> None:
        self._announce(account, "deleted")
        del self.installations[account]

    def emit(self, repo: Repo, event: str, sender: str, **payload: Any) -> None:
        installation = self.installation_of(repo)
        if installation and event in self.events:
            about = payloads.repository(repo)
            if event == "push":
                about["pushed_at"] = int(repo.pushed_at.timestamp())
            common = {
                "repository": about,
                "installation": {"id": installation},
                "sender": payloads.user(self, sender),
            }
            self.webhooks.post(event, payload | common)
        if repo.queue:
            asyncio.get_running_loop().call_soon(merge_queue.advance, repo)

    async def close(self) -> None:
        await self.actions.close()
        await self.webhooks.close()

    def _announce(self, account: str, action: str) -> None:
        repositories = [
            {"id": repo.id, "full_name": repo.full_name, "private": repo.private}
            for repo in self.repos.values()
            if repo.full_name.startswith(f"{account}/")
        ]
        installation = payloads.installation(self, account)
        self.webhooks.post(
            "installation",
            {"action": action, "installation": installation, "repositories": repositories},
        )
