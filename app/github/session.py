"""Sends requests to GitHub as one identity. Its errors say whether a write may have happened."""

import asyncio
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from datetime import datetime
from functools import cache
from typing import IO, Any

import httpx
from cachetools import LRUCache
from githubkit import GitHubCore
from githubkit.auth import BaseAuthStrategy
from githubkit.exception import RequestError, RequestFailed

from app.github.errors import (
    GitHubError,
    Refused,
    Rejected,
    ServerError,
    TooLarge,
    Unanswered,
    Unavailable,
    unless_missing,
)
from app.github.responses import RateLimitState, refusal_reason

API_VERSION = "2022-11-28"
TIMEOUT_SECONDS = 20
DOWNLOAD_SECONDS = 600
PAGE_SIZE = 100
MAX_CACHE_BYTES = 8 * 2**20

Json = Any
Clock = Callable[[], datetime]


class _Core(GitHubCore[Any]):
    """A githubkit client that reuses its connections, instead of one client for each request."""

    client: httpx.AsyncClient | None = None

    @asynccontextmanager
    async def get_async_client(self) -> AsyncGenerator[httpx.AsyncClient, None]:
        self.client = self.client or await self._create_async_client()
        yield self.client


class Session:
    """`before_write` is awaited before each write, and may stop it by raising."""

    def __init__(
        self,
        api_url: str,
        auth: BaseAuthStrategy,
        now: Clock,
        read_only: bool = False,
        before_write: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self.api_url = api_url.rstrip("/")
        self.limits = RateLimitState(now)
        self._read_only = read_only
        self._before_write = before_write
        self._cache = LRUCache[str, httpx.Response](MAX_CACHE_BYTES, _size)
        self._core = _Core(
            auth,
            base_url=self.api_url,
            user_agent="warpwatch",
            timeout=TIMEOUT_SECONDS,
            ssl_verify=_tls_context(),
            # Its retry would repeat writes, and its cache answers without asking GitHub.
            auto_retry=False,
            http_cache=False,
        )

    async def get(self, path: str, **query: object) -> Json:
        return _json(await self._conditional_get(path, query))

    async def find(self, path: str, **query: object) -> Json | None:
        """GET a path, or return None if it does not exist."""
        return await unless_missing(self.get(path, **query))

    async def write(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | None = None,
        accept: str | None = None,
    ) -> Json:
        await self._allow_write()
        return _json(await self._send(method, path, _accepting(accept), json=body))

    async def paginate(
        self, path: str, list_key: str | None = None, limit: int = 3000, **query: object
    ) -> AsyncIterator[Json]:
        """Yield the items of a paged list. `list_key` is its key if it is wrapped in an object."""
        next_query: Mapping[str, object] | None = {"per_page": min(limit, PAGE_SIZE), **query}
        while next_query and limit > 0:
            items, next_query = await self.page(path, next_query, list_key)
            for item in items[:limit]:
                yield item
            limit -= len(items)

    async def page(
        self, path: str, query: Mapping[str, object], list_key: str | None = None
    ) -> tuple[list[Json], Mapping[str, object] | None]:
        """Return one page of a list, and the query for the next page if there is one."""
        response = await self._conditional_get(path, query)
        items = _json(response)[list_key] if list_key else _json(response)
        if not items or "next" not in response.links:
            return items, None
        # Only the link's query is taken, so the token cannot be led to another address.
        return items, dict(httpx.URL(response.links["next"]["url"]).params)

    async def all(
        self, path: str, list_key: str | None = None, limit: int = 3000, **query: object
    ) -> list[Json]:
        return [item async for item in self.paginate(path, list_key, limit, **query)]

    async def graphql(self, query: str, **variables: object) -> Json:
        if not query.lstrip().startswith("query"):
            await self._allow_write()
        # Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql.
        url = self.api_url.removesuffix("/v3") + "/graphql"
        response = await self._send("POST", url, {}, json={"query": query, "variables": variables})
        reply = _json(response)
        errors = reply.get("errors") or ()
        if any(str(error.get("type")).startswith("RATE_LIMIT") for error in errors):
            raise Unavailable("GraphQL's rate limit is used up", self.limits.wait_after(response))
        if errors:
            raise Refused(422, errors[0].get("message", "GraphQL error"))
        return reply["data"]

    async def download(
        self,
        path: str,
        into: IO[bytes],
        max_bytes: int,
        accept: str | None = None,
        **query: object,
    ) -> None:
        """Stream a response into a file. httpx drops the token on a redirect to another host."""
        headers = _accepting(accept)
        response = await self._send("GET", path, headers, params=query or None, stream=True)
        try:
            async with asyncio.timeout(DOWNLOAD_SECONDS):
                async for chunk in response.aiter_bytes():
                    max_bytes -= len(chunk)
                    if max_bytes < 0:
                        raise TooLarge(path)
                    into.write(chunk)
        except (httpx.HTTPError, TimeoutError) as error:
            raise Unavailable(f"the download broke off: {type(error).__name__}") from None
        finally:
            await response.aclose()
        into.seek(0)

    async def close(self) -> None:
        if self._core.client:
            await self._core.client.aclose()

    async def _allow_write(self) -> None:
        if self._read_only:
            raise Refused(403, "in shadow mode, warpwatch writes nothing")
        self.limits.raise_if_blocked()
        if self._before_write:
            await self._before_write()

    async def _conditional_get(self, path: str, query: Mapping[str, object]) -> httpx.Response:
        """GET a path with the ETag of its last response. A 304 costs none of the rate limit."""
        key = f"{path} {sorted(query.items())}"
        cached = self._cache.get(key)
        headers = {"If-None-Match": cached.headers["etag"]} if cached else {}
        response = await self._send("GET", path, headers, params=query or None)
        if cached and response.status_code == 304:
            return cached
        # The same first page can gain a link to a second, so only a lone page is kept.
        is_full_page = "link" in response.headers or _is_full_page(response, query)
        if "etag" in response.headers and not is_full_page and _size(response) < MAX_CACHE_BYTES:
            self._cache[key] = response
        return response

    async def _send(
        self, method: str, path: str, headers: Mapping[str, str], **options: Any
    ) -> httpx.Response:
        self.limits.raise_if_blocked()
        headers = {"X-GitHub-Api-Version": API_VERSION, **headers}
        try:
            reply = await self._core.arequest(method, path, headers=headers, **options)
        except RequestFailed as error:
            raise self._error_for(error.response.raw_response) from None
        except RequestError as error:
            raise _transport_error(error.exc) from None
        self.limits.record_success(reply.raw_response)
        return reply.raw_response

    def _error_for(self, response: httpx.Response) -> GitHubError:
        status, reason = response.status_code, refusal_reason(response)
        if wait := self.limits.record_refusal(response, reason):
            return Unavailable("the rate limit is used up", wait)
        if status == 403 and any(hop.url.host != response.url.host for hop in response.history):
            return Unavailable("the download link has expired")  # It lasts a minute.
        if status == 401:
            return Rejected(f"GitHub rejects our credentials: {reason}")
        return (
            ServerError(f"GitHub answered {status}") if status >= 500 else Refused(status, reason)
        )


@cache
def _tls_context() -> ssl.SSLContext:
    """Load the certificates once, as it takes 30 ms and each installation has its own session."""
    return httpx.create_ssl_context()


def _transport_error(cause: Exception) -> GitHubError:
    if isinstance(cause, GitHubError):  # Getting a token failed.
        return cause
    never_sent = isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
    kind = Unavailable if never_sent else Unanswered
    return kind(f"no reply from GitHub: {type(cause).__name__}: {cause}")


def _is_full_page(response: httpx.Response, query: Mapping[str, object]) -> bool:
    is_list = "per_page" in query and response.content.startswith(b"[")
    return is_list and len(_json(response)) >= int(str(query["per_page"]))


def _accepting(media_type: str | None) -> dict[str, str]:
    return {"Accept": media_type} if media_type else {}


def _size(response: httpx.Response) -> int:
    return len(response.content) + 4096  # for its headers and its request


def _json(response: httpx.Response) -> Json:
    return response.json() if response.content else None
