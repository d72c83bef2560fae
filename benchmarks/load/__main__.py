"""The whole service under a steady flow of CI events: latency, backlog, CPU and memory."""

import argparse
import asyncio
import gc
import sys
import time
from pathlib import Path

import psutil
import uvloop

from app.server.postgres import EmbeddedPostgres
from benchmarks.cluster import Cluster
from benchmarks.load.history import add_history
from benchmarks.load.traffic import Traffic
from benchmarks.processes import percentile, scratch_postgres
from benchmarks.scripted import scripted_hub


def cpu_seconds(process: psutil.Process) -> float:
    """Sum the CPU time of a process and its children, including those that ended."""
    return sum(
        sum(member.cpu_times()[:4]) for member in (process, *process.children(recursive=True))
    )


async def measure(args: argparse.Namespace, folder: Path, postgres: EmbeddedPostgres) -> None:
    async with scripted_hub(folder) as hub, Cluster(hub, postgres, args.replicas) as cluster:
        traffic = Traffic(hub)
        hub.faults.late_every = sys.maxsize  # GitHub's delay is not the service's.
        await traffic.open(args.installations, args.pulls, args.jobs)
        await cluster.settle(seconds=900)
        await asyncio.to_thread(add_history, postgres.url(), args.history)
        gc.freeze()  # The sandbox's pauses would count as the service's.
        processes = {
            name: psutil.Process(member.process.pid) for name, member in cluster.members.items()
        }
        processes["postgres"] = cluster.postmaster()
        cpu = {name: cpu_seconds(process) for name, process in processes.items()}
        events, requests = traffic.events, hub.faults.spent.total()
        flowing, started = asyncio.create_task(traffic.flow(args.rate, args.seconds)), time.time()
        while not (await asyncio.wait([flowing], timeout=args.seconds / 6.1))[0]:
            print(f"{time.time() - started:4.0f} s: {await cluster.backlog()}", flush=True)
        flowing.result()
        events, requests = traffic.events - events, hub.faults.spent.total() - requests
        print(f"{events / args.seconds:.0f} events a second, {requests:,} GitHub requests")
        for name, process in processes.items():
            each_event = (cpu_seconds(process) - cpu[name]) / events * 1000
            print(f"{name:9} {each_event:.2f} ms of CPU an event{memory_of(name, process)}")
        await report_latency(traffic)


def memory_of(name: str, process: psutil.Process) -> str:
    if name == "postgres":
        return ""
    readers = sum(child.memory_info().rss for child in process.children()) / 1e6
    return f", {process.memory_info().rss / 1e6:.0f} MB, and {readers:.0f} MB in its readers"


async def report_latency(traffic: Traffic) -> None:
    deadline = time.monotonic() + 120
    while traffic.unseen and time.monotonic() < deadline:
        await asyncio.sleep(0.01)
        traffic.read_comments()
    latencies = traffic.latencies + [float("inf")] * len(traffic.unseen)
    figures = ", ".join(f"p{rank} {percentile(latencies, rank):.2f} s" for rank in (50, 95, 100))
    print(f"From failure to comment, {len(latencies)} failures: {figures}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default, meaning in (
        ("--rate", 300, "events a second"),
        ("--seconds", 180, "of traffic"),
        ("--installations", 10, "each with 5,000 requests an hour"),
        ("--pulls", 200, "active pull requests"),
        ("--jobs", 300, "in each push"),
        ("--history", 100, "earlier base commits in each repository, with their jobs"),
        ("--replicas", 1, "processes of each role"),
    ):
        parser.add_argument(option, type=int, default=default, help=f"{meaning} ({default:,})")
    args = parser.parse_args()
    with scratch_postgres() as (folder, postgres):
        uvloop.run(measure(args, folder, postgres))


if __name__ == "__main__":
    main()
