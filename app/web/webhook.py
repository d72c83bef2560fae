"""Handles `POST /webhook`: checks the signature, commits the delivery, and only then answers."""

import hmac
import re

from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import Response

from app.analysis.files.json_body import parse_json
from app.runtime.context import Services
from app.store.deliveries import Delivery
from app.web.bodies import read_body, refusal
from app.web.inbox import Inbox, NotStored
from app.web.rate_limit import MAX_CLIENTS, client_of

MAX_BYTES = 25 * 2**20
# A client that sends so much with a wrong signature gets no large body read for a while. Small
# ones always are, since GitHub may share its address with that client, as behind a tunnel.
MAX_FORGED_BYTES = 100 * 2**20
MAX_BYTES_AFTER_FORGERY = 2**18
FORGERY_REMEMBERED_SECONDS = 60
_TOKEN = re.compile(r"[\x21-\x7e]{1,200}")


class Webhook:
    def __init__(self, services: Services, inbox: Inbox) -> None:
        self._services = services
        self._inbox = inbox
        self._forged_bytes = TTLCache[str, int](
            MAX_CLIENTS, FORGERY_REMEMBERED_SECONDS, lambda: services.now().timestamp()
        )

    async def receive(self, request: Request) -> Response:
        is_limited = self._is_limited(request)
        body = await read_body(request, MAX_BYTES_AFTER_FORGERY if is_limited else MAX_BYTES)
        if body is None and is_limited:
            return refusal(429, "Too many deliveries had a wrong signature. Try again in a minute.")
        if body is None:
            return refusal(413, "The payload is larger than the limit of 25 MB.")
        secret = self._services.webhook_secret
        if secret is None:
            return refusal(401, "No signature can be checked: WARPWATCH_WEBHOOK_SECRET is not set.")
        signature = b"sha256=" + hmac.digest(secret, body, "sha256").hex().encode()
        if not hmac.compare_digest(
            signature, request.headers.get("x-hub-signature-256", "").encode()
        ):
            self._count_as_forged(request, len(body))
            return refusal(
                401,
                "The signature does not match the webhook secret. "
                "Give the App and the service the same secret.",
            )
        try:
            parse_json(body)
        except ValueError:
            return refusal(400, "The body is not JSON. Set the webhook's content type to JSON.")
        delivery_id, event = (
            request.headers.get(f"x-github-{name}", "") for name in ("delivery", "event")
        )
        if not (_TOKEN.fullmatch(delivery_id) and _TOKEN.fullmatch(event)):
            return refusal(400, "X-GitHub-Delivery or X-GitHub-Event is missing or malformed.")
        try:
            await self._inbox.store(Delivery(delivery_id, event, body))
        except NotStored:
            return refusal(503, "The database is unavailable, so nothing was stored.")
        return Response(status_code=202)

    def _is_limited(self, request: Request) -> bool:
        forged = self._forged_bytes.get(client_of(request), 0) if self._forged_bytes else 0
        return forged > MAX_FORGED_BYTES

    def _count_as_forged(self, request: Request, size: int) -> None:
        if size > MAX_BYTES_AFTER_FORGERY:
            client = client_of(request)
            self._forged_bytes[client] = self._forged_bytes.get(client, 0) + size
