import argparse
import asyncio
import json
from dataclasses import asdict

from app.server.settings import load_settings
from app.server.storage import opened_storage
from app.store import deliveries
from app.store.database import Database


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> int:
    with opened_storage(load_settings()) as storage:
        counts = asyncio.run(_count(Database(storage.url)))
    if args.json:
        print(json.dumps({"deliveries": asdict(counts)}))
    else:
        print("Deliveries:", ", ".join(f"{n:,} {state}" for state, n in asdict(counts).items()))
    return 0


async def _count(database: Database) -> deliveries.DeliveryCounts:
    try:
        async with database.snapshot() as connection:
            return await deliveries.counts(connection)
    finally:
        await database.close()
