"""The ways in which a request to GitHub can fail, by whether it may have taken effect."""

from collections.abc import Awaitable
from datetime import timedelta
from typing import TypeVar

T = TypeVar("T")


class GitHubError(Exception):
    pass


class Refused(GitHubError):
    """GitHub answered with a client error. The request had no effect."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"{status}: {reason}")
        self.status = status
        self.reason = reason

    @property
    def missing(self) -> bool:
        return self.status in (404, 410)


class Unavailable(GitHubError):
    """GitHub failed, or cannot be used for now. A write may have taken effect all the same."""

    def __init__(self, cause: str, retry_after: timedelta | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class ServerError(Unavailable):
    """GitHub answered with a 5xx status."""


class Rejected(Unavailable):
    """GitHub does not accept the credentials."""


class Unanswered(Unavailable):
    """No reply came, so GitHub may still be working on the request."""


class TooLarge(GitHubError):
    pass


async def unless_missing(request: Awaitable[T]) -> T | None:
    """Return the request's result, or None if what it asks for does not exist."""
    try:
        return await request
    except Refused as refusal:
        if refusal.missing:
            return None
        raise
