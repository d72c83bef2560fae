"""Reads a command from a comment. It is read as Markdown, so quotes and code never count."""

import argparse
import re
import shlex
from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches
from typing import NoReturn

from markdown_it import MarkdownIt

from app.model import commands
from app.model.commands import Command, Mistake

MOST_CHARACTERS = 1000
_TYPOGRAPHY = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "\u00a0": " "})
USAGE = {
    "merge": 'merge [-f "reason"]',
    "rerun": "rerun [job pattern]",
    "diagnose": "diagnose [test] [--times N] [--sanitizer compute|stream] [--commit SHA]",
    "quarantine": "quarantine RUNNER",
    "release": "release RUNNER",
    "mute": "mute",
    "unmute": "unmute",
    "help": "help",
}


def read_command(body: str, names: Collection[str]) -> Command | None:
    """The first line that starts by addressing the bot under one of its names."""
    mention = re.compile(rf"\s*@(?:{'|'.join(map(re.escape, names))})(?:\[bot\])?[:,]?\s+", re.I)
    for line in _lines_of_prose(body):
        if addressed := mention.match(line):
            return _parse(line[addressed.end() :].translate(_TYPOGRAPHY).strip())
    return None


def _lines_of_prose(body: str) -> Iterator[str]:
    quoted = 0
    for block in MarkdownIt("commonmark").parse(body):
        quoted += block.nesting if block.tag == "blockquote" else 0
        if block.type == "inline" and not quoted:
            pieces = (
                "\n"
                if part.tag == "br"
                else f"`{part.content}`"
                if part.tag == "code"
                else part.content or part.markup
                for part in block.children or ()
            )
            yield from "".join(pieces).split("\n")


class _Misuse(Exception):
    pass


class _Arguments(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise _Misuse(message)


def _parse(line: str) -> Command:
    verb, _, rest = line.partition(" ")
    verb = {"-h": "help", "--help": "help"}.get(verb, verb.lower().rstrip(".!"))
    if verb not in USAGE:
        nearest = get_close_matches(verb[:30], USAGE, n=1) or ["help"]
        return Mistake(f"there is no command {verb[:30]!r}", USAGE[nearest[0]])
    if len(rest) > MOST_CHARACTERS:
        return Mistake(f"a command holds at most {MOST_CHARACTERS:,} characters", USAGE[verb])
    try:
        return _READERS[verb](rest.strip())
    except _Misuse as misuse:
        return Mistake(str(misuse), USAGE[verb])


def _words(rest: str) -> list[str]:
    try:
        return shlex.split(rest)
    except ValueError:
        raise _Misuse("a quotation mark is not closed") from None


def _bare(text: str) -> str:
    return text.strip("\"'` ")


def _merge(rest: str) -> Command:
    arguments = _Arguments()
    arguments.add_argument("-f", "--force")
    reason = arguments.parse_args(_words(rest)).force
    if reason is not None and len(reason.split()) < 2:
        raise _Misuse("a force merge needs a reason of two words or more, in quotation marks")
    return commands.Merge(force_reason=reason)


def _diagnose(rest: str) -> Command:
    arguments = _Arguments()
    arguments.add_argument("test", nargs="?", type=_bare)
    arguments.add_argument("-n", "--times", type=int, default=commands.Diagnose.times)
    arguments.add_argument("--sanitizer", choices=("compute", "stream"), type=str.lower)
    arguments.add_argument("--commit", type=lambda sha: _bare(sha).lower())
    command = commands.Diagnose(**vars(arguments.parse_args(_words(rest))))
    if not 1 <= command.times <= 100:
        raise _Misuse("--times is between 1 and 100")
    return command


def _runner(rest: str) -> str:
    if not _bare(rest):
        raise _Misuse("name the runner")
    return _bare(rest)


_READERS: dict[str, Callable[[str], Command]] = {
    "merge": _merge,
    "rerun": lambda rest: commands.RerunJobs(_bare(rest) or None),
    "diagnose": _diagnose,
    "quarantine": lambda rest: commands.QuarantineRunner(_runner(rest)),
    "release": lambda rest: commands.ReleaseRunner(_runner(rest)),
    "mute": lambda _: commands.Mute(muted=True),
    "unmute": lambda _: commands.Mute(muted=False),
    "help": lambda _: commands.Help(),
}
