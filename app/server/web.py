"""The web application."""

import sqlalchemy as sa
from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from app.intake.inbox import Inbox
from app.intake.webhook import Webhook, refusal
from app.publish.context import Services
from app.server.metrics import exposition
from app.store import deliveries


def web_app(services: Services, inbox: Inbox, only_health: bool = False) -> FastAPI:
    app = FastAPI(title="warpwatch", docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")

    async def alive(request: Request) -> Response:
        return JSONResponse({"status": "alive"})

    async def ready(request: Request) -> Response:
        try:
            async with services.database.transaction() as connection:
                writable = await deliveries.can_store(connection)
        except sa.exc.SQLAlchemyError:
            writable = False
        return (
            JSONResponse({"status": "ready"})
            if writable
            else refusal(503, "The database is unavailable.")
        )

    async def metrics(request: Request) -> Response:
        return Response(await exposition(services), media_type=CONTENT_TYPE_LATEST)

    if not only_health:
        # A plain route, and the first: validation and routing would cost more than the commit.
        app.add_route("/webhook", Webhook(services, inbox).receive, ["POST"])
    app.add_route("/healthz", alive)
    app.add_route("/readyz", ready)
    app.add_route("/metrics", metrics)
    return app
