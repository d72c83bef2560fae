"""`warpwatch serve`: migrate the database, then run the service."""

import argparse
import gc
import socket

import uvloop

from app.dashboard.setup import new_link
from app.server.git_program import provide_git
from app.server.http import address_of, listen
from app.server.logging import configure_logging
from app.server.service import ProcessRole, connected, in_background, running, until_signalled
from app.server.settings import Settings, load_settings
from app.server.storage import Storage, opened_storage

DEFAULT_PORT = 8000
# A snapshot has more objects than the default of 700, and would be walked again and again.
GC_THRESHOLD = 50_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument(
        "--port", type=int, help=f"default: {DEFAULT_PORT}; a worker listens only if given one"
    )
    parser.add_argument(
        "--role", type=ProcessRole, choices=list(ProcessRole), default=ProcessRole.ALL
    )


def run(args: argparse.Namespace) -> int:
    configure_logging()
    settings = load_settings()
    settings.credentials()  # A bad key is reported before anything starts.
    listener = None
    if args.port is not None or args.role != ProcessRole.WORKER:
        listener = listen(args.host, DEFAULT_PORT if args.port is None else args.port)
    with opened_storage(settings) as storage:
        if args.role != ProcessRole.WEB:
            provide_git(settings.data_dir)
        uvloop.run(_serve(settings, storage, listener, args.role))
    return 0


async def _serve(
    settings: Settings, storage: Storage, listener: socket.socket | None, role: ProcessRole
) -> None:
    async with (
        connected(settings, storage.url) as services,
        in_background(storage.watch()),
        running(services, listener, role),
    ):
        print(
            f"warpwatch is running{f' at {address_of(listener)}' if listener else ''}", flush=True
        )
        if services.github is None and listener and role != ProcessRole.WORKER:
            link = await new_link(services, settings.public_url or address_of(listener))
            print(f"It has no GitHub App yet. To create one, open {link}", flush=True)
        elif services.github and services.webhook_secret is None:
            print("WARPWATCH_WEBHOOK_SECRET is not set, so no delivery is accepted.", flush=True)
        gc.freeze()  # Or each full collection would walk every imported module, for 100 ms.
        gc.set_threshold(GC_THRESHOLD)
        await until_signalled()
