"""Blanks comments, strings and dead `#if` branches, and finds the macros. Offsets are kept."""

import re
from dataclasses import dataclass

from app.analysis.streams.lines import as_ascii, blanked

_COMMENT_OR_LITERAL = re.compile(
    r"""//(?:\\\n|[^\n])*+
      | /\*.*?(?:\*/|\Z)
      | "(?<=R")([^\s()\\]{0,16})\(.*?(?:\)\1"|\Z)
      | "(?:\\.|[^"\\\n])*+"?
      | '(?<![0-9a-fA-F]')(?:\\.|[^'\\\n]){1,8}'""",
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(r"^[ \t]*+#[ \t]*+(\w*)((?:\\[ \t]*\n|[^\n])*+)", re.MULTILINE)
_MACRO_HEAD = re.compile(r"\s*(\w+)(?:\(([^)]*)\))?")
_CONSTANT = re.compile(r"[\s(]*(?:(0|false)|1|true)[\s)]*$|[\s(]*(0|false)\s*&&[^|]*$")


@dataclass(frozen=True)
class Macro:
    name: str
    parameters: tuple[str, ...]
    start: int
    body: int
    end: int


@dataclass(frozen=True)
class Preprocessed:
    code: str  # with the bodies of macros
    structure: str  # without them, for the parser
    macros: tuple[Macro, ...]
    includes: str
    comments: tuple[tuple[int, int], ...]


@dataclass
class _Conditional:
    start: int  # of the branch that is being read
    dead: bool
    settled: bool  # No later branch counts.


def preprocess(text: str) -> Preprocessed:
    text = as_ascii(text)
    found = [match.span() for match in _COMMENT_OR_LITERAL.finditer(text)]
    comments = [span for span in found if text[span[0]] == "/"]
    contents = [(start + 1, end - 1) for start, end in found if text[start] != "/"]
    code = blanked(text, comments + contents)
    directives = _directives(code)
    if dead := _dead_branches(code, directives):
        code = blanked(code, dead)
        directives = _directives(code)
    macros = [
        macro
        for directive in directives
        if directive[1] == "define" and (macro := _macro(directive))
    ]
    others = [directive.span() for directive in directives if directive[1] != "define"]
    return Preprocessed(
        blanked(code, others + [(macro.start, macro.body) for macro in macros]).replace("\\", " "),
        blanked(code, [directive.span() for directive in directives]),
        tuple(macros),
        "\n".join(
            text[slice(*directive.span(2))] for directive in directives if directive[1] == "include"
        ),
        tuple(comments),
    )


def _directives(code: str) -> list[re.Match[str]]:
    """Find the preprocessor's lines. A search for `#` is far quicker than one at each line."""
    directives, at = [], 0
    while (at := code.find("#", at)) >= 0:
        if found := _DIRECTIVE.match(code, code.rfind("\n", 0, at) + 1):
            directives.append(found)
        line_end = code.find("\n", found.end() if found else at)
        at = len(code) if line_end < 0 else line_end
    return directives


def _macro(directive: re.Match[str]) -> Macro | None:
    head = _MACRO_HEAD.match(directive.string, *directive.span(2))
    if not head:
        return None
    parameters = tuple(re.findall(r"\w+", head[2] or ""))
    return Macro(head[1], parameters, directive.start(), head.end(), directive.end())


def _dead_branches(code: str, directives: list[re.Match[str]]) -> list[tuple[int, int]]:
    dead: list[tuple[int, int]] = []
    open_conditionals: list[_Conditional] = []
    for directive in directives:
        word, (start, end) = directive[1], directive.span()
        constant = _CONSTANT.match(directive[2]) if word in ("if", "elif") else None
        never = bool(constant and constant.lastindex)
        always = bool(constant) and not never
        if word in ("if", "ifdef", "ifndef"):
            open_conditionals.append(_Conditional(end, never, always))
        elif word.startswith(("el", "endif")) and open_conditionals:
            last = open_conditionals.pop()
            if last.dead:
                dead.append((last.start, start))
            if word != "endif":
                # Branches that each open the same block would open it twice.
                settled = last.settled or not (last.dead or _is_balanced(code[last.start : start]))
                open_conditionals.append(_Conditional(end, settled or never, settled or always))
    return dead


def _is_balanced(code: str) -> bool:
    return code.count("{") == code.count("}") and code.count("(") == code.count(")")
