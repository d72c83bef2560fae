"""Runs the rules on one file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.analysis.streams.cpp.source import CppSource
from app.analysis.streams.fixes import MAX_LINE_LENGTH, Edit, corrected_line, edit_of
from app.analysis.streams.lines import LineIndex, source_text
from app.analysis.streams.options import Options
from app.analysis.streams.prefilter import may_hit_cpp, may_hit_python
from app.analysis.streams.python.source import PythonSource
from app.analysis.streams.rule import Hit, Rule
from app.analysis.streams.rules import RULES
from app.analysis.streams.suppressions import Suppressions
from app.model.changes.hazard import Hazard, RelatedLine
from app.model.errors import BadInput

MAX_SOURCE_BYTES = 8 * 2**20

_SUFFIX = re.compile(r"\.(?:cuh?|cuinc|hip|c|cc|hh?|[ch](?:pp|xx|\+\+)|in[lc]|[it]pp|py)$", re.I)


@dataclass(frozen=True)
class LintFinding:
    """A hazard, with the edits that fix it and what is needed to recognise it after a move."""

    hazard: Hazard
    code: str  # its line without spaces, to recognise it after a move
    edits: tuple[Edit, ...] = ()
    only_in_library: bool = False


def is_lintable(path: str) -> bool:
    return bool(_SUFFIX.search(path))


def lint(path: str, data: bytes, options: Options | None = None) -> list[Hazard]:
    """Return the hazards that are certain from this file alone, without the files around it."""
    found = check(path, data, options or Options())
    return [finding.hazard for finding in found if not finding.only_in_library]


def check(path: str, data: bytes, options: Options) -> list[LintFinding]:
    """Run the rules on a file, whose `path` is from the repository's root.

    Raises `BadInput` for a file that is binary or over a limit.
    """
    if len(data) > MAX_SOURCE_BYTES:
        raise BadInput(f"the file is larger than the limit of {MAX_SOURCE_BYTES >> 20} MiB")
    text = source_text(data)
    if "\0" in text:
        raise BadInput("the file is binary, not source code")
    source = _read(path, text, options)
    if source is None:
        return []
    hits = [(rule, hit) for rule in chosen_rules(options) for hit in _hits(rule, source)]
    if not hits:
        return []
    places = {hit.at for _, hit in hits if not hit.unless_hit_in}
    suppressions = Suppressions(source.lines, source.comments, source.code)
    found: dict[tuple[int, str], LintFinding] = {}
    causes = set()
    for rule, hit in hits:
        is_covered = hit.unless_hit_in and any(at in hit.unless_hit_in for at in places)
        ends = (hit.at, hit.other_end.at) if hit.other_end else (hit.at,)
        if is_covered or any(suppressions.cover(rule.name, at) for at in ends):
            continue
        if hit.cause is None or (rule.name, hit.cause) not in causes:
            causes.add((rule.name, hit.cause))
            found.setdefault((hit.at, rule.name), _finding(rule, hit, path, source.lines))
    return [found[key] for key in sorted(found)]


def chosen_rules(options: Options) -> list[Rule]:
    return [
        rule
        for rule in RULES.values()
        if (rule.on_by_default or rule.name in options.enable) and rule.name not in options.disable
    ]


def rule_named(name: str) -> Rule:
    if rule := RULES.get(name.lower()):
        return rule
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), RULES, n=1)
    hint = f"did you mean `{nearest[0]}`?" if nearest else f"the rules are {', '.join(RULES)}"
    raise BadInput(f"there is no lint rule `{name}`; {hint}")


def _read(path: str, text: str, options: Options) -> CppSource | PythonSource | None:
    if not may_hit(path, text, options):
        return None
    return (PythonSource if _is_python(path) else CppSource)(path, text, options.helpers)


def may_hit(path: str, text: str, options: Options) -> bool:
    """Whether a file has any word that a rule looks for. This is far quicker than `check`."""
    has_gpu_words = may_hit_python if _is_python(path) else may_hit_cpp
    return has_gpu_words(text) or any(name in text for name in options.helpers.names)


def _is_python(path: str) -> bool:
    return path.lower().endswith(".py")


def _hits(rule: Rule, source: CppSource | PythonSource) -> Iterator[Hit]:
    if isinstance(source, CppSource) and rule.cpp:
        yield from rule.cpp(source)
    elif isinstance(source, PythonSource) and rule.python:
        yield from rule.python(source)


def _finding(rule: Rule, hit: Hit, path: str, lines: LineIndex) -> LintFinding:
    line = lines.number(hit.at)
    is_simple = all(
        lines.number(replacement.start) == lines.number(replacement.end) for replacement in hit.fix
    )
    edits = tuple(edit_of(replacement, lines) for replacement in hit.fix) if is_simple else ()
    other = hit.other_end
    related = (RelatedLine(lines.number(other.at), other.message),) if other else ()
    hazard = Hazard(rule.name, path, line, hit.message, corrected_line(lines, line, edits), related)
    return LintFinding(
        hazard, "".join(lines[line][:MAX_LINE_LENGTH].split()), edits, hit.only_in_library
    )
