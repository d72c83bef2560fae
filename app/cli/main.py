"""The `warpwatch` command. It imports only the module of the command that was typed."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from app.model.errors import BadInput

# Each is a module of this package, with `configure(parser)` and `run(args) -> int`.
COMMANDS = {
    "serve": "migrate the database, then run the service",
    "demo": "watch the service work on a simulated GitHub",
    "replay": "say what warpwatch would have said about past pull requests",
    "doctor": "check the credentials, permissions, webhook and database",
    "status": "count stored, pending and failed deliveries",
    "deliveries": "list or retry the deliveries that failed",
    "backup": "write the database to a file",
    "restore": "fill an empty database from a backup",
    "erase": "delete all data of a repository that the App has left",
    "cla": "import or export CLA signatures",
    "token": "make a repository's upload token",
    "config": "check a settings file, or print its schema",
    "explain": "say why a CI log failed",
    "tests": "count the results in JUnit reports",
    "lint": "find CUDA stream misuse",
    "coverage": "show or compare coverage reports",
    "shard": "run a test shard on a GPU host",
    "bisect": "find the commit that made a command fail, even if only at times",
}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Output quotes the user's files, which the terminal's encoding may not cover.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if argv is None else argv)
    args = _parser(chosen=arguments[0] if arguments else None).parse_args(arguments)
    try:
        status: int = args.run(args)
    except BadInput as error:
        print(f"warpwatch: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        # Importing this takes longer than some commands do.
        print("warpwatch", import_module("importlib.metadata").version("warpwatch"))
        parser.exit()


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="warpwatch", description="Is it the change or the machine?"
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize())
        if name == chosen:
            module = import_module(f"app.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser
