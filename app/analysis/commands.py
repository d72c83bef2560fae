"""Reads a command from a comment. It is read as Markdown, so quotes and code never count."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from markdown_it import MarkdownIt
from markdown_it.token import Token

from app.analysis.command_grammar import GRAMMAR, Misuse
from app.model.commands import Command, Mistake

MOST_CHARACTERS = 1000
_TYPOGRAPHY = str.maketrans({**dict.fromkeys("“”„«»", '"'), "‘": "'", "’": "'", "\u00a0": " "})
_ALIASES = {"-h": "help", "--help": "help", "drci": "refresh", "cherrypick": "cherry-pick"}
_QUOTING_TAG = re.compile(r"<(/?)(?:blockquote|code|pre|q|tt|kbd|samp|del|s|strike)[\s>]", re.I)
# What may stand before the mention: whole sentences, or a word of assent. "Don't" may not.
_ASSENT = r"please|thanks|thank you|lgtm|ok|okay|looks (?:good|great)(?: to me)?|approved|ship it"
_OPENING = rf"(?:^|[.!;]\s+|(?:^|[.!;,]\s+)(?:{_ASSENT})[,:]?\s+)"


def read_command(body: str, names: Collection[str]) -> Command | None:
    """The first sentence that starts by addressing the bot under one of its names."""
    bot = rf"@(?:{'|'.join(map(re.escape, names))})(?:\[bot\])?[:,]?\s+(?:please\s+)?"
    mention = re.compile(_OPENING + bot, re.IGNORECASE)
    for line in lines_of_prose(body):
        if addressed := mention.search(line):
            command = _parse(line[addressed.end() :].translate(_TYPOGRAPHY).strip())
            if command is not None:
                return command
            if addressed.start() == 0 and line.startswith("@"):
                verb = line[addressed.end() :].split()[0][:30]
                return Mistake(f"there is no command {verb!r}", GRAMMAR["help"].usage)
    return None


def lines_of_prose(body: str) -> Iterator[str]:
    """What its author says, as against quotes. A line that is wholly bold or italic is plain."""
    # Without these rules, `*` in a job pattern and `\"` in a reason stay as they were typed.
    markdown = MarkdownIt("commonmark").disable(["emphasis", "escape"])
    quoted = 0
    for block in markdown.parse(body):
        if block.tag == "blockquote":
            quoted = max(0, quoted + block.nesting)
        elif block.type == "html_block":
            quoted = max(0, quoted + _opened(block))
        elif block.type == "inline":
            pieces, inside = [], quoted
            for part in block.children or ():
                inside = max(0, inside + _opened(part)) if part.type == "html_inline" else inside
                pieces.append("" if inside or quoted else _as_typed(part))
            for line in re.sub(r"~~.*?~~", "", "".join(pieces)).split("\n"):
                yield re.sub(r"^(\*{1,3}|_{1,3})(.*)\1$", r"\2", line.strip())


def _opened(html: Token) -> int:
    return sum(-1 if closing else 1 for closing in _QUOTING_TAG.findall(html.content))


def _as_typed(part: Token) -> str:
    if part.tag == "br":
        return "\n"
    if part.tag == "code":
        # The joiner keeps a mention inside code from being one. The grammar takes it out again.
        return "`" + part.content.replace("@", "@\u2060") + "`"
    return "" if part.tag == "img" or part.content.startswith("<!--") else part.content


def _parse(line: str) -> Command | None:
    """None if its first word is nothing like a command."""
    verb, rest = [*line.replace("\u2060", "").split(maxsplit=1), "", ""][:2]
    ends_sentence = verb.endswith((".", "!", ","))
    verb = re.sub("^[—–]", "--", verb.lower().rstrip(".!,"))
    verb = _ALIASES.get(verb, verb)
    if verb not in GRAMMAR:
        nearest = get_close_matches(verb[:30], GRAMMAR, n=1, cutoff=0.7)
        usage = nearest and GRAMMAR[nearest[0]].usage
        return Mistake(f"there is no command {verb[:30]!r}", usage) if usage else None
    form = GRAMMAR[verb]
    if len(rest) > MOST_CHARACTERS:
        return Mistake(f"a command holds at most {MOST_CHARACTERS:,} characters", form.usage)
    try:
        return form.read("" if ends_sentence and not rest.startswith("-") else rest)
    except Misuse as misuse:
        return Mistake(str(misuse)[:200], misuse.usage or form.usage)
