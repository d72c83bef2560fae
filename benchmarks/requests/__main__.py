"""How many GitHub requests each kind of work costs. `--day` plays a whole day, in 15 minutes."""

import argparse
import logging
import sys
import tempfile
from pathlib import Path

import uvloop

from app.cli.local_service import LocalService, local_service
from app.server.logging import configure_logging
from app.server.postgres import EmbeddedPostgres
from app.store.schema import migrate
from benchmarks.requests import work
from benchmarks.requests.day import play_day


async def count(service: LocalService) -> list[tuple[str, float, float]]:
    """Return each kind of work, its cost, and its target."""
    jobs = await work.many_jobs(service)
    return [
        ("A commit on main: writes", (await work.commit_on_main(service)).writes, 0),
        ("A merge that waits 10 minutes", len((await work.waiting_merge(service)).requests), 5),
        ("The same for a stack of 4", len((await work.waiting_merge(service, 4)).requests), 5),
        ("A push of 300 Python files", len((await work.many_files(service)).requests), 15),
        ("A push of 150 jobs, 13 failing", len(jobs.requests), 35),
        ("The same: writes of the comment", jobs.comment_writes, 8),
        ("Listings of each delivery", round(await work.listings_per_delivery(service), 2), 1.1),
    ]


async def count_day(service: LocalService) -> list[tuple[str, float, float]]:
    day = await play_day(service, pushes=1000, merges=100)
    return [
        ("Requests in the busiest hour", day.requests, 5000),
        ("Writes in the busiest hour", day.writes, 500),
        ("Failures that waited for a write", day.late_failures, 0),
        ("Merges that did not happen", 100 - day.merged, 0),
        ("Comments left out of date", day.outdated_comments, 0),
    ]


async def measure(url: str, folder: Path, day: bool) -> bool:
    async with local_service(url, folder) as service:
        results = await (count_day if day else count)(service)
    for name, cost, target in results:
        print(f"{name:36} {cost:7g}   at most {target:g}")
    return all(cost <= target for _, cost, target in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--day", action="store_true", help="1,000 pushes and 100 merges to main")
    args = parser.parse_args()
    configure_logging(logging.ERROR)
    with (
        tempfile.TemporaryDirectory(prefix="warpwatch-bench-", dir="/tmp") as folder,
        EmbeddedPostgres(Path(folder), durable=False).running() as postgres,
    ):
        migrate(postgres.url())
        return not uvloop.run(measure(postgres.url(), Path(folder, "github"), args.day))


if __name__ == "__main__":
    sys.exit(main())
