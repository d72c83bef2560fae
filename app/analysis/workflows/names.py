"""Works out the names that GitHub can give a job, and whether a real name fits one."""

from app.analysis.workflows.evaluation import Context, expand
from app.analysis.workflows.matrix import Combination
from app.analysis.workflows.syntax import Embedded, names_in, parse_template
from app.analysis.workflows.values import Budget, as_pattern, concatenate, separated
from app.model.ci.workflows import NamePattern
from app.model.text import storable

SEPARATOR = " / "
ELLIPSIS = "..."
MAX_NAME_LENGTH = 1000


def leg_names(
    job_id: str, template: str, combination: Combination, context: Context, budget: Budget
) -> tuple[NamePattern, ...]:
    """List the names that one matrix leg can have. A name that uses the matrix gets no suffix."""
    name = concatenate([expand(template, context, budget)]) or job_id
    suffixed = concatenate([name, " (", separated(combination.shown, ", "), ")"])
    if not combination.shown or names_in(template) & {"matrix", "strategy"}:
        names = [name]
    else:
        # GitHub does not document whether other expressions keep the suffix.
        names = [name, suffixed] if "${{" in template else [suffixed]
    return tuple(_tidy(as_pattern(name)) for name in names)


def skipped_names(job_id: str, template: str) -> tuple[str, ...]:
    """List the names that a skipped job can have, since GitHub leaves its name unexpanded."""
    parts = parse_template(template)
    spaced = (f"${{{{ {part.source} }}}}" if isinstance(part, Embedded) else part for part in parts)
    names = [template or job_id, "".join(spaced)]
    if len(parts) == 1 and isinstance(parts[0], Embedded):
        names.append(parts[0].source)
    return tuple(dict.fromkeys(name.strip()[:MAX_NAME_LENGTH] for name in names if name))


def has_words(pattern: NamePattern) -> bool:
    return any(character.isalnum() for piece in pattern for character in piece)


def fit(pattern: NamePattern, text: str) -> int | None:
    """Count the characters of `text` that the pattern spells out, or None if it does not fit."""
    spelled = _fit_whole(pattern, text)
    if spelled is None and text.endswith(ELLIPSIS) and text != ELLIPSIS:
        return _fit_start(pattern, text.removesuffix(ELLIPSIS))
    return spelled


def _fit_whole(pattern: NamePattern, text: str) -> int | None:
    if len(pattern) == 1:
        return len(text) if text == pattern[0] else None
    first, *middle, last = pattern
    position, end = len(first), len(text) - len(last)
    if position > end or not text.startswith(first) or not text.endswith(last):
        return None
    # The leftmost place for each piece is never worse, so nothing is tried twice.
    for piece in middle:
        if (found := text.find(piece, position, end)) < 0:
            return None
        position = found + len(piece)
    return sum(map(len, pattern))


def _fit_start(pattern: NamePattern, start: str) -> int | None:
    if pattern[0].startswith(start):
        return len(start)
    if len(pattern) == 1 or not start.startswith(pattern[0]):
        return None
    position = spelled = len(pattern[0])
    for piece in pattern[1:-1]:
        if (found := start.find(piece, position)) < 0:
            break
        position, spelled = found + len(piece), spelled + len(piece)
    return spelled


def _tidy(pattern: NamePattern) -> NamePattern:
    """Trim the ends, and leave open what is too long or cannot be stored."""
    pieces = list(map(storable, pattern))
    pieces[0] = pieces[0].lstrip()
    pieces[-1] = pieces[-1].rstrip()
    if sum(map(len, pieces)) + len(pieces) > MAX_NAME_LENGTH:
        return (pieces[0][:MAX_NAME_LENGTH], "")
    return tuple(pieces)
