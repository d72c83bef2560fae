"""The webhook route: what it stores, what it refuses, and how bad deliveries are retried."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta

import httpx
import pytest

from app.ingest.drain import drain
from app.server.http import address_of, listen
from app.server.service import ProcessRole, connected, running
from app.server.settings import Settings
from app.store import deliveries
from app.store.deliveries import Delivery, DeliveryCounts
from app.web import inbox, webhook
from tests.support.postgres import rows
from tests.support.webhooks import SECRET, signed

INSTALLED = {"action": "created", "installation": {"id": 7, "account": {"login": "example"}}}


@asynccontextmanager
async def web_only(database_url):
    listener = listen("127.0.0.1", 0)
    async with (
        connected(Settings(webhook_secret=SECRET), database_url) as services,
        running(services, listener, ProcessRole.WEB),
        httpx.AsyncClient(base_url=address_of(listener), trust_env=False) as client,
    ):
        client.services = services
        yield client


@pytest.fixture
async def web(database_url):
    async with web_only(database_url) as client:
        yield client


async def processed(web):
    while await drain(web.services):
        pass
    async with web.services.database.transaction() as connection:
        return await deliveries.counts(connection)


async def test_delivery_is_committed_before_its_answer_and_a_repeat_changes_nothing(
    web, database_url
):
    async def post(delivery):
        reply = await web.post("/webhook", **signed("ping", {}, delivery))
        stored = rows(database_url, "SELECT 1 FROM deliveries WHERE id = %s", delivery)
        return reply.status_code, len(stored)

    assert await asyncio.gather(*map(post, "abcabcd")) == [(202, 1)] * 7
    assert await processed(web) == DeliveryCounts(stored=4, pending=0, failed=0)
    assert set(rows(database_url, "SELECT body FROM deliveries")) == {(b"",)}
    await post("a")
    assert await drain(web.services) == 0


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (signed("ping", {}, secret="another"), 401),
        ({"content": b"{}"}, 401),
        (signed("ping", b"payload=%7B%7D"), 400),
        (signed("ping", b"[" * 100_000), 400),
        (signed("", {}), 400),
        (signed("ping", b" " * (25 * 2**20 + 1)), 413),
    ],
    ids=["signature", "unsigned", "form", "nesting", "no event", "size"],
)
async def test_refusal_stores_nothing(web, sent, status):
    reply = await web.post("/webhook", **sent)

    assert (reply.status_code, list(reply.json())) == (status, ["detail"])
    assert (await processed(web)).stored == 0


async def test_database_that_is_down_is_503_and_not_ready(postgres):
    async with web_only(postgres.url("absent")) as web:
        assert (await web.post("/webhook", **signed("ping", {}))).status_code == 503
        assert (await web.get("/readyz")).status_code == 503
        assert (await web.get("/healthz")).status_code == 200
        assert "warpwatch_database_up 0" in (await web.get("/metrics")).text


async def test_bad_delivery_is_kept_and_holds_up_no_other(web, database_url, warpwatch):
    for name, payload in {"bad": {"action": "created"}, "list": [], "good": INSTALLED}.items():
        await web.post("/webhook", **signed("installation", payload, name))

    assert await processed(web) == DeliveryCounts(stored=3, pending=0, failed=2)
    assert rows(database_url, "SELECT account FROM installations") == [("example",)]

    here = {"env": {"WARPWATCH_DATABASE_URL": database_url}}
    listed = warpwatch("deliveries", "list", **here).stdout
    assert "bad  installation: the payload has no 'installation'" in listed
    assert warpwatch("deliveries", "retry", "bad", "good", **here).returncode == 2
    assert warpwatch("deliveries", "retry", "bad", **here).returncode == 0
    status = warpwatch("status", "--json", **here).stdout
    assert status == '{"deliveries": {"stored": 3, "pending": 1, "failed": 1}}\n'


async def test_every_real_payload_is_accepted_and_processed(web, real_events, database_url):
    for event, payload in real_events:
        assert (await web.post("/webhook", **signed(event, payload))).status_code == 202

    assert await processed(web) == DeliveryCounts(stored=113, pending=0, failed=0)
    for table in ("installations", "repositories", "pulls", "commits", "runs", "jobs", "checks"):
        assert rows(database_url, f"SELECT 1 FROM {table}"), table


async def test_forged_large_bodies_are_limited_and_small_deliveries_never_are(web, monkeypatch):
    monkeypatch.setattr(webhook, "MAX_FORGED_BYTES", 2**20)
    large = {"padding": "x" * 2**19}

    async def status(payload, secret=SECRET, client="203.0.114.7"):
        sent = signed("ping", payload, secret=secret)
        sent["headers"]["X-Forwarded-For"] = client
        return (await web.post("/webhook", **sent)).status_code

    assert [await status(large, "another") for _ in range(3)] == [401, 401, 429]
    assert [await status({}), await status(large, client="203.0.114.8")] == [202, 202]
    later = web.services.now() + timedelta(seconds=61)
    web.services.now = lambda: later
    assert await status(large) == 202


async def test_flood_is_noticed_while_it_lasts(database, monkeypatch):
    monkeypatch.setattr(inbox, "FLOOD_DELIVERIES", 3)
    monkeypatch.setattr(inbox, "FLOOD_SECONDS", 60)
    receiver, flooded = inbox.Inbox(database), []
    for name in "abc":
        await receiver.store(Delivery(name, "ping", b"{}"))
        flooded.append(receiver.is_flooded())
    await receiver.close()
    monkeypatch.setattr(inbox, "FLOOD_SECONDS", 0)

    assert [*flooded, receiver.is_flooded()] == [False, False, True, False]
