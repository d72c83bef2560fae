"""Injects API errors, delays and rate limits, and records every request and response."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.sandbox.clock import Clock


class ApiFault(Enum):
    ERROR = auto()  # 502, with no effect
    ERROR_AFTER_EFFECT = auto()
    SILENCE_AFTER_EFFECT = auto()  # the connection closes with no reply
    RATE_LIMIT = auto()  # a secondary limit, with `retry-after`
    BARE_RATE_LIMIT = auto()  # the same with no header: only its message tells
    NOT_YET = auto()  # 404, as for a log or a comparison that is not ready
    DIFF_TOO_SLOW = auto()
    SLOW = auto()


MAX_WRITES = {timedelta(minutes=1): 80, timedelta(hours=1): 500}
SECONDARY_LIMIT = "You have exceeded a secondary rate limit. Please wait a few minutes."
SLOW_DIFF = "Server Error: Sorry, this diff is taking too long to generate."
_REFUSALS = {
    ApiFault.ERROR: (502, "Server Error"),
    ApiFault.RATE_LIMIT: (403, SECONDARY_LIMIT),
    ApiFault.BARE_RATE_LIMIT: (403, SECONDARY_LIMIT),
    ApiFault.NOT_YET: (404, "Not Found"),
    ApiFault.DIFF_TOO_SLOW: (422, SLOW_DIFF),
}


@dataclass
class FaultRule:
    request: str  # a regular expression for "METHOD /path"
    fault: ApiFault | Callable[[], Awaitable[None]]  # or what happens before the reply leaves
    times: int


@dataclass(frozen=True)
class Exchange:
    method: str
    path: str
    request: bytes
    status: int
    response: bytes

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


class Faults:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.exchanges: list[Exchange] = []
        self.slow_seconds = 1.0
        self.retry_after_seconds = 60
        self.hourly_requests = 5000
        self.spent: Counter[tuple[int, int]] = Counter()  # by installation and hour
        self.hourly_queries = 5000
        self.queries: Counter[tuple[int, int]] = Counter()  # GraphQL has a limit of its own
        self.writes: dict[int, list[datetime]] = defaultdict(list)  # by installation
        self.late_every = 25  # One log or comparison in so many is not ready when first asked for.
        self._asked: Counter[str] = Counter()
        self._since = clock.stamp()
        self._rules: list[FaultRule] = []

    def inject(
        self, request: str, fault: ApiFault | Callable[[], Awaitable[None]], times: int = 1
    ) -> None:
        self._rules.append(FaultRule(request, fault, times))

    def clear(self) -> None:
        self._rules.clear()

    def take(self, request: str) -> ApiFault | Callable[[], Awaitable[None]] | None:
        rule = next(
            (rule for rule in self._rules if rule.times and re.search(rule.request, request)), None
        )
        if rule is None:
            return None
        rule.times -= 1
        return rule.fault

    def is_late(self, kind: str) -> bool:
        self._asked[kind] += 1
        return self._asked[kind] % self.late_every == 0

    def spend(
        self, installation: int, graphql: bool = False, requests: int = 1
    ) -> tuple[bool, dict[str, str]]:
        """Count a request. Return whether it is allowed, and the rate limit headers."""
        spent, limit = (
            (self.queries, self.hourly_queries) if graphql else (self.spent, self.hourly_requests)
        )
        hour = (self.clock.now() - self._since) // timedelta(hours=1)
        spent[installation, hour] += requests
        left = limit - spent[installation, hour]
        figures = {
            "resource": "graphql" if graphql else "core",
            "limit": limit,
            "remaining": max(0, left),
            "reset": int((self._since + timedelta(hours=hour + 1)).timestamp()),
        }
        return left >= 0, {f"x-ratelimit-{name}": str(value) for name, value in figures.items()}

    def admit_write(self, installation: int) -> bool:
        """Count a write, unless it is over the secondary limits."""
        earlier, now = self.writes[installation], self.clock.now()
        if any(
            len(earlier) >= limit and now - earlier[-limit] < span
            for span, limit in MAX_WRITES.items()
        ):
            return False
        earlier.append(now)
        return True

    def served(self, request: str) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if re.search(request, str(exchange))]


class FaultMiddleware:
    """Applies the injected faults to the API's routes, and records each exchange."""

    def __init__(self, app: ASGIApp, faults: Faults) -> None:
        self._app = app
        self._faults = faults

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope.get("path", "").startswith("/api/"):
            return await self._app(scope, receive, send)
        path = scope["raw_path"].decode().removeprefix("/api").removeprefix("/v3")
        fault = self._faults.take(f"{scope['method']} {path}")
        if isinstance(fault, ApiFault) and fault in _REFUSALS:
            return await self._error(fault)(scope, receive, send)
        body = await Request(scope, receive).body()
        start, *parts = await self._handle(scope, body)
        response = b"".join(part.get("body", b"") for part in parts)
        self._faults.exchanges.append(
            Exchange(scope["method"], path, body, start["status"], response)
        )
        if fault == ApiFault.ERROR_AFTER_EFFECT:
            return await self._error(ApiFault.ERROR)(scope, receive, send)
        if fault == ApiFault.SLOW:
            await asyncio.sleep(self._faults.slow_seconds)
        elif callable(fault):
            await fault()
        for message in [start] if fault == ApiFault.SILENCE_AFTER_EFFECT else [start, *parts]:
            await send(message)
        return None

    async def _handle(self, scope: Scope, body: bytes) -> list[Message]:
        messages: list[Message] = []

        async def replay() -> Message:
            return {"type": "http.request", "body": body}

        async def keep(message: Message) -> None:
            messages.append(message)

        await self._app(scope, replay, keep)
        return messages

    def _error(self, fault: ApiFault) -> Response:
        status, message = _REFUSALS[fault]
        wait = {"retry-after": str(self._faults.retry_after_seconds)}
        return JSONResponse(
            {"message": message}, status, wait if fault == ApiFault.RATE_LIMIT else {}
        )
