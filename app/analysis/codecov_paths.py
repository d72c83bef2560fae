"""Codecov's path patterns: a prefix, a glob or a regular expression, told apart by their look."""

import re
from collections.abc import Iterable, Iterator

import re2

from app.analysis.codecov_keys import Key
from app.model.codecov import PathFilter, PathFix, compiled

MAX_PATTERNS = 500
MAX_PATTERN_LENGTH = 500

# `test_*.*` is a glob, though it holds `.*`.
_REGEX_SIGNS = re.compile(r"^\^|\$$|(?<!\*)\.[*+]|\\[.dw]|\(.*\|.*\)|\][*+]")
_GLOB_PARTS = re.compile(r"\*\*/|\*\*|\*|\?|\[[^\]]+\]|.", re.DOTALL)
_GLOB_MEANINGS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def path_filter(include: Iterable[Key] = (), exclude: Iterable[Key] = ()) -> PathFilter:
    """`!` turns an entry of `include` into an exclusion, and one of `exclude` into an exception."""
    included, negated = _patterns(include)
    excluded, exceptions = _patterns(exclude)
    return PathFilter(included, negated + excluded, exceptions)


def path_fixes(key: Key) -> Iterator[PathFix]:
    for item in key.items():
        old, separator, new = item.text().partition("::")
        if not separator:
            raise item.mistake("`old::new`, `old::` or `::new`")
        pattern = old if _REGEX_SIGNS.search(old) else _from_glob(old.replace("\\", "/"))
        yield PathFix(_checked(pattern, item), new)


def regular_expressions(key: Key) -> tuple[str, ...]:
    return tuple(_checked(item.text(), item) for item in key.items())


def _patterns(keys: Iterable[Key]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    plain: list[str] = []
    negated: list[str] = []
    for item in (item for key in keys for item in key.items()):
        text = item.text()
        if not text.removeprefix("!"):
            raise item.mistake("a path")
        pattern = _checked(_pattern(text.removeprefix("!")), item)
        (negated if text.startswith("!") else plain).append(pattern)
        if len(plain) + len(negated) > MAX_PATTERNS:
            raise item.mistake(f"among the first {MAX_PATTERNS} patterns of its list")
    return tuple(plain), tuple(negated)


def _pattern(text: str) -> str:
    if _REGEX_SIGNS.search(text):
        return text
    text = text.replace("\\", "/").removeprefix("./").lstrip("/")
    if not re.search(r"[*?\[]", text):
        return _from_glob(text)
    # A glob that matches a folder takes in what the folder holds.
    return _from_glob(text.rstrip("/")) + "(?:/|$)"


def _from_glob(glob: str) -> str:
    return "".join(map(_from_glob_part, _GLOB_PARTS.findall(glob)))


def _from_glob_part(part: str) -> str:
    if len(part) > 2 and part.startswith("["):
        return part.replace("[!", "[^")
    return _GLOB_MEANINGS.get(part) or str(re2.escape(part))


def _checked(pattern: str, key: Key) -> str:
    if len(key.text()) > MAX_PATTERN_LENGTH:
        raise key.mistake(f"at most {MAX_PATTERN_LENGTH} characters long")
    try:
        compiled(pattern)
    except re2.error:
        raise key.mistake("a valid pattern, without look-around or back-references") from None
    return pattern
