"""Linters, formatters, documentation builders and the less common compilers and runners."""

import pytest

HOOK = "tidy.........Failed\n- hook id: tidy\n- exit code: 1\n\nFixing pad.py\n\nx.........Passed"
FINDINGS = {
    "pre-commit": (f"{HOOK}\nAll changes made by hooks:\ndiff --git a/x b/x", "Fixing pad.py"),
    "ruff format": ("unformatted: File would be reformatted\n --> pad.py:3:1", "pad.py:3:1"),
    "ty": ("error[one]: first\n --> a.py:1:1\nerror[two]: second\n --> a.py:2:1", "first"),
    "diff": ("--- pad.py\n+++ pad.py\n@@ -1,1 +1,1 @@\n-a=1\n+a = 1", "pad.py"),
    "black": ("error: cannot parse: pad.py:1:6\nParseError: bad input", "pad.py:1:6"),
    "codespell": ("a.md:1: teh ==> the\nlint: exit 65 (0.3 seconds)", "teh ==> the"),
    "Sphinx": (
        "a.rst:4: WARNING: no such label\ndone\nbuild finished with problems, 1 warning.",
        "no such label",
    ),
    "MkDocs": (
        "WARNING -  a.md links to b.md\nAborted with 1 warnings in strict mode!",
        "links to b.md",
    ),
    "bandit": (">> Issue: [B506:yaml_load] Unsafe load\nFiles skipped (0):", "B506"),
    "lintrunner": ("a.py:\n  Error (FLAKE8) B950\n    line too long", "line too long"),
    "Cython": ("pad.pyx:2:9: 'flot' is no type\nCompileError: pad.pyx", "is no type"),
    "Dart": ("lib/a.dart:1:2: Error: no pad\n* What went wrong:\nA task broke", "no pad"),
    "Next.js": ("Failed to compile.\nType error: no pad\nError: worker gave up", "no pad"),
    "MSBuild": ("a.csproj : error NU1101: no pad\nError: restore gave up", "no pad"),
    "javac": ("[WARNING] A.java:[1,1] old\n[ERROR] A.java:[2,1] no pad", "no pad"),
    "doctest": ("Failed example:\n    1 + 1\nExpected:\n    3\nGot:\n    2", "Expected: 3 Got: 2"),
    "C++ doctest": ("a.cc:1: ERROR: CHECK( a ) is NOT correct!\n[doctest] FAILURE!", "CHECK( a )"),
}


@pytest.mark.parametrize("tool", FINDINGS)
def test_finding_is_the_codes_fault(explain_step, tool):
    output, words = FINDINGS[tool]
    found = explain_step(output)
    assert words in found.headline
    assert found.fault == "code"


def test_failed_hook_cannot_clear_another(explain_step):
    assert explain_step(HOOK).signature == ""


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("ERROR: usage: pytest [options]\npytest: error: no option --gpu", "no option --gpu"),
        ("collected 4 items\n=== 4 deselected in 0.1s ===", "=== 4 deselected"),
        ("pad 1.0  CVE-2026-1234\n\nTo mend it,\nrun\nthis", "CVE-2026-1234"),
        ("Upload failed with status: 403\nundefined", "403"),
        ("Error: no pad\nBuild step 'Shell' marked build as failure\nERROR: no reports", "no pad"),
    ],
)
def test_cause_of_unknown_fault(explain_step, explain_log, output, words):
    found = (explain_log if "Build step" in output else explain_step)(output)
    assert words in found.headline
    assert found.fault == "unknown"


@pytest.mark.parametrize(
    ("output", "test"),
    [
        ("(pass) Pad > shrinks\n(fail) Pad > grows [3.00ms]", "Pad > grows"),
        ("F\n  1) a.spec.ts:4:5 › grows ───\n    Error: too small", "a.spec.ts:4:5 › grows"),
        ("**** TEST 'Ops :: pad.mlir' FAILED ****\nno match", "Ops :: pad.mlir"),
        ("=== FAIL: ops TestPad (0.00s)\n    a_test.go:9: got 2", "TestPad"),
        ("2026/01/05 10:00:00 --- FAIL: TestPad (0.00s)", "TestPad"),
        ("――― test_pad ―――\nE   assert 1 == 2", "test_pad"),
    ],
)
def test_failed_test_is_named(explain_step, output, test):
    assert explain_step(output).tests == (test,)
