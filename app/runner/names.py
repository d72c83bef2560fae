"""A test has one name in pytest, another in JUnit, and a third in unittest's output."""

from __future__ import annotations

import re
from collections.abc import Sequence

_UNITTEST = re.compile(r"(\w+) \(([\w.]+)\)")


def junit_name(node_id: str) -> tuple[str, str]:
    """The `classname` and `name` that pytest's own report would give."""
    path, bracket, parameters = node_id.partition("[")
    file, *inner = path.split("::")
    *owners, name = [file.removesuffix(".py").replace("/", "."), *inner]
    return ".".join(owners), name + bracket + parameters


def heading(node_id: str) -> str:
    """The title that pytest puts over a failure."""
    path, bracket, parameters = node_id.partition("[")
    return ".".join(path.split("::")[1:]) + bracket + parameters


def dotted(test: str) -> str:
    """The same text for each of a test's names."""
    if named := _UNITTEST.fullmatch(test):
        name, owner = named.groups()
        return owner.removeprefix("__main__.").removesuffix(f".{name}") + f".{name}"
    return ".".join(part for part in junit_name(test.removeprefix("./")) if part)


def matching(wanted: str, node_ids: Sequence[str]) -> list[str]:
    """The test of that name; or else those that it names in part, such as a class's tests."""
    key = dotted(wanted)
    exact = [each for each in node_ids if dotted(each) == key]
    part = re.compile(rf"(?:^|\.){re.escape(key)}(?:$|[.\[])")
    return exact or [each for each in node_ids if part.search(dotted(each))]


def may_be_in(wanted: str, module: str) -> bool:
    parts = dotted(wanted).partition("[")[0].split(".")
    # A bare function name says nothing of its file.
    return len(parts) == 1 or module.rpartition(".")[2] in parts
