"""What follows each verb, in pytorchbot's spellings."""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NoReturn

from app.model import commands
from app.model.commands import Command

MOST_LABELS = 20
STABLE_BRANCH = "viable/strict"
REVERT_CLASSES = ("nosignal", "ignoredsignal", "landrace", "weird", "ghfirst", "autorevert")
PICK_CLASSES = ("regression", "critical", "fixnewfeature", "docs", "release")

_WAIVE = 'merge --waive "job pattern" "reason"'
_MERGE_FORMS = {
    "--force": 'merge -f "reason"',
    "--ignore-current": "merge -i",
    "--waive": _WAIVE,
    "--rebase": "merge -r [branch]",
    "cancel": "merge cancel",
}
# An apostrophe inside a word opens no quotation, as it would in a shell.
_WORD = re.compile(
    r"""(?P<flag>--?[\w-]+=)?(?:"(?P<double>(?:\\.|[^"\\])*)"|'(?P<single>.*?)'(?!\w)|`(?P<code>[^`]*)`)[.,!]*"""
    r"|(?P<plain>\S+)"
)
_BRANCH = re.compile(
    r"(?![-/.])(?!.*(?:\.\.|//|@\{|/\.|\.lock(?:/|$)))[^\x00-\x20\x7f~^:?*\[\\]{1,200}(?<![/.])"
)
_COURTESY = re.compile(r"(please|pls|this|it|now|thanks|thank|thx)\b|\W", re.IGNORECASE)


class Misuse(Exception):
    def __init__(self, problem: str, usage: str | None = None) -> None:
        super().__init__(problem)
        self.usage = usage


@dataclass(frozen=True)
class Form:
    usage: str
    read: Callable[[str], Command]


class _Arguments(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise Misuse(message)

    def read(self, rest: str) -> argparse.Namespace:
        """Words after the arguments are the writer's own prose, and are left in `prose`."""
        given, extra = self.parse_known_args(_words(rest))
        if flag := next((it for it in extra if re.match(r"--?[a-z]", it)), None):
            nearest = get_close_matches(flag.lstrip("-"), _MERGE_FORMS, n=1)
            usage = _MERGE_FORMS[nearest[0]] if nearest and "waive" in given else None
            raise Misuse(f"there is no option {flag[:30]}", usage)
        given.prose = extra
        return given


def _words(rest: str) -> list[str]:
    words = []
    for match in _WORD.finditer(rest):
        if (plain := match["plain"]) is None:
            quoted = (
                match["single"]
                or match["code"]
                or re.sub(r'\\(["\\])', r"\1", match["double"] or "")
            )
            words.append((match["flag"] or "").lower() + quoted)
        elif plain[0] in "\"'":
            raise Misuse("a quotation mark is not closed")
        else:
            words.append(_as_flag(plain))
    return words


def _as_flag(word: str) -> str:
    """Phones turn hyphens into dashes, and whether there were one or two is then lost."""
    if match := re.fullmatch(r"([-—–−]+)([A-Za-z][A-Za-z-]*)(=.*|[.,!]*)", word):
        dashes, name, tail = match.groups()
        dashes = dashes if dashes in ("-", "--") else "-" if len(name) == 1 else "--"
        return dashes + name.lower() + (tail if tail.startswith("=") else "")
    return "—" if word == "--" else word


def _bare(text: str) -> str:
    return text.strip("\"'` ")


def _branch(word: str) -> str:
    if not _BRANCH.fullmatch(name := word.rstrip(".,!")):
        raise Misuse(f"{word[:60]!r} is not a branch name")
    return name


def _reason(text: str, of: str, usage: str | None = None) -> str:
    if len(set(re.findall(r"\w+", text.lower()))) < 2 or len(text.split()) < 2:
        raise Misuse(f"{of} needs a reason of two words or more, in quotation marks", usage)
    return " ".join(text.split())


def _merge(rest: str) -> Command:
    if re.match(r"(?i)(?:--|—)?(cancel|stop|abort)\b", rest):
        return commands.CancelMerge()
    arguments = _Arguments()
    waivers = arguments.add_mutually_exclusive_group()
    waivers.add_argument("-f", "--force", nargs="?", const="")
    waivers.add_argument("-i", "--ignore-current", action="store_true")
    waivers.add_argument("--waive", nargs="*")
    arguments.add_argument("-r", "--rebase", nargs="?", const="")
    arguments.add_argument("--confirm", action="store_true")
    if re.search(r"(?i)(^|\s)-ic(\s|$)", rest):
        raise Misuse("-ic is now -i", "merge -i")
    # With this, words after the quoted reason are not taken for more of --waive's values.
    given = arguments.read(re.sub(r"""(?<=["'`])\s+[^"'`-]*$""", "", rest))
    # "merge after the release" or "merge cancle" must not merge now.
    if given.prose and not _COURTESY.match(given.prose[0]) and given.force is None:
        nearest = get_close_matches(given.prose[0].lower(), _MERGE_FORMS, n=1)
        problem = f"I do not know what {given.prose[0][:30]!r} means here"
        raise Misuse(problem, _MERGE_FORMS[nearest[0]] if nearest else "merge")
    patterns, reason = _waiver(given.waive)
    if given.force is not None:
        reason = _reason(given.force, "a force merge", _MERGE_FORMS["--force"])
    return commands.Merge(
        force=given.force is not None,
        ignore_current=given.ignore_current,
        waive=patterns,
        reason=reason,
        confirmed=given.confirm,
        rebase=given.rebase is not None,
        rebase_onto=_branch(given.rebase) if given.rebase else None,
    )


def _waiver(values: list[str] | None) -> tuple[tuple[str, ...], str | None]:
    if values is None:
        return (), None
    if len(values) < 2 or not all(it.strip() for it in values):
        raise Misuse("--waive takes a job pattern and a reason", _WAIVE)
    return tuple(values[:-1]), _reason(values[-1], "a waiver", _WAIVE)


def _revert(rest: str) -> Command:
    arguments = _Arguments()
    arguments.add_argument("-m", "--message", required=True)
    arguments.add_argument(
        "-c", "--classification", required=True, type=_class, choices=REVERT_CLASSES
    )
    given = arguments.read(rest)
    return commands.Revert(_reason(given.message, "a revert"), given.classification)


def _class(word: str) -> str:
    return word.lower().rstrip(".,!")


def _rebase(rest: str) -> Command:
    arguments = _Arguments()
    onto = arguments.add_mutually_exclusive_group()
    onto.add_argument("-b", "--branch", type=_branch)
    onto.add_argument("-s", "--stable", dest="branch", action="store_const", const=STABLE_BRANCH)
    given = arguments.read(rest)
    if given.prose and not given.branch and not _COURTESY.match(given.prose[0]):
        raise Misuse("a branch goes after -b")
    return commands.Rebase(given.branch)


def _cherry_pick(rest: str) -> Command:
    arguments = _Arguments()
    arguments.add_argument("--onto", "--into", required=True, type=_branch)
    arguments.add_argument("-c", "--classification", type=_class, choices=PICK_CLASSES)
    arguments.add_argument("--fixes")
    given = arguments.read(rest)
    if given.classification in PICK_CLASSES[:3] and not given.fixes:
        raise Misuse(f"the class {given.classification} needs --fixes and the issue's link")
    return commands.CherryPick(given.onto, given.classification, given.fixes)


def _label(rest: str) -> Command:
    names = tuple(dict.fromkeys(filter(None, (it.strip(", ") for it in _words(rest)))))
    if not 1 <= len(names) <= MOST_LABELS:
        raise Misuse(f"name between 1 and {MOST_LABELS} labels")
    return commands.Label(names)


def _alone(verb: str, command: Command) -> Form:
    """More words would make it a sentence about something else: "close the other one"."""

    def read(rest: str) -> Command:
        if rest and not _COURTESY.match(rest):
            raise Misuse(f"{verb} takes nothing after it")
        return command

    return Form(verb, read)


def _diagnose(rest: str) -> Command:
    arguments = _Arguments()
    arguments.add_argument("test", nargs="?", type=_bare)
    arguments.add_argument("-n", "--times", type=int, default=commands.Diagnose.times)
    arguments.add_argument("--sanitizer", choices=("compute", "stream"), type=str.lower)
    arguments.add_argument("--commit", type=lambda sha: _bare(sha).lower())
    command = commands.Diagnose(**vars(arguments.parse_args(_words(rest))))
    if not 1 <= command.times <= 100:
        raise Misuse("--times is between 1 and 100")
    return command


def _runner(rest: str) -> str:
    if not _bare(rest):
        raise Misuse("name the runner")
    return _bare(rest)


GRAMMAR = {
    "merge": Form('merge [-f "reason" | -i | --waive "job pattern" "reason"] [-r]', _merge),
    "revert": Form(f'revert -m "why" -c {"|".join(REVERT_CLASSES)}', _revert),
    "rebase": Form("rebase [-b branch]", _rebase),
    "cherry-pick": Form("cherry-pick --onto branch [-c class] [--fixes link]", _cherry_pick),
    "label": Form('label "name"', _label),
    "close": _alone("close", commands.Close()),
    "import": _alone("import", commands.Import()),
    "refresh": Form("refresh", lambda _: commands.Refresh()),
    "rerun": Form("rerun [job pattern]", lambda rest: commands.RerunJobs(_bare(rest) or None)),
    "diagnose": Form(
        "diagnose [test] [--times N] [--sanitizer compute|stream] [--commit SHA]", _diagnose
    ),
    "quarantine": Form("quarantine RUNNER", lambda rest: commands.QuarantineRunner(_runner(rest))),
    "release": Form("release RUNNER", lambda rest: commands.ReleaseRunner(_runner(rest))),
    "mute": Form("mute", lambda _: commands.Mute(muted=True)),
    "unmute": Form("unmute", lambda _: commands.Mute(muted=False)),
    "help": Form("help", lambda _: commands.Help()),
}
