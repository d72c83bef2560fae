"""Small bugs with their fixes, in the shapes of public bug reports.

In the files under `fixes`, a case starts with `=== title: rules`. Lines that start with `-` are
only in the bug, and those with `+` only in the fix. A case with no rule is correct code.
"""

import re
from pathlib import Path

import pytest

from app.analysis.streams import lint

LANGUAGES = {"python": ("src/op.py", "import torch\n"), "cuda": ("src/op.cu", "")}


def cases():
    for language, (path, imports) in LANGUAGES.items():
        text = (Path(__file__).parent / "fixes" / f"{language}.txt").read_text()
        for title, rules, code in re.findall(r"(?ms)^=== (.*?):(.*?)\n(.*?)(?=^===|\Z)", text):
            yield pytest.param(path, imports + code, rules.split(), id=f"{language}, {title}")


def hazards(path, code, without):
    kept = re.sub(rf"(?m)^[{without}].*\n", "", code)
    return lint(path, re.sub(r"(?m)^[-+]", "", kept).encode())


@pytest.mark.parametrize(("path", "code", "rules"), list(cases()))
def test_bug_is_found_and_its_fix_is_clean(path, code, rules):
    found = hazards(path, code, without="+")

    assert sorted({hazard.rule for hazard in found}) == rules
    assert hazards(path, code, without="-") == []
