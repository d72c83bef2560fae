"""Finds device and stream guards that have no name, and so end at once."""

import re
from collections.abc import Iterator

from app.analysis.streams.cpp.api import DEVICE_GUARD, STREAM_GUARD
from app.analysis.streams.cpp.source import CppSource
from app.analysis.streams.rule import Example, Hit, Replacement, Rule

_UNNAMED = re.compile(r"Guard\w*\s*[({]")
_GUARD = re.compile(rf"\b(?:{DEVICE_GUARD}|{STREAM_GUARD})(?=\s*[({{])")


def check_cpp(source: CppSource) -> Iterator[Hit]:
    for guard in _GUARD.finditer(source.code) if _UNNAMED.search(source.code) else ():
        function = source.function_at(guard.start())
        starts_statement = re.fullmatch(r"\s*[\w:]*", source.statement_before(guard.start()))
        opening = len(source.code) - len(source.code[guard.end() :].lstrip())
        after = source.code[source.pairs.get(opening, opening) + 1 :]
        if function and starts_statement and after.lstrip().startswith(";"):
            is_free = not re.search(r"\bguard\b", function.header + function.text)
            is_only = len(_GUARD.findall(function.text)) == 1
            fix = (Replacement(guard.end(), guard.end(), " guard"),) if is_free and is_only else ()
            yield Hit(
                guard.start(), f"This `{guard[0]}` ends at the semicolon. Give it a name.", fix
            )


RULE = Rule(
    name="unnamed-guard",
    summary="A device or stream guard has no name, so it ends at once.",
    explanation=(
        "A guard without a variable name is a temporary. It restores the old device or stream at "
        "the semicolon, before the work that it was meant for."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
void scale(at::Tensor x) {
  c10::cuda::CUDAGuard(x.device());
  launch_scale(x);
}
""",
            right="""\
void scale(at::Tensor x) {
  c10::cuda::CUDAGuard guard(x.device());
  launch_scale(x);
}
""",
        ),
    ),
    cpp=check_cpp,
)
