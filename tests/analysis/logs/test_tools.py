"""Each tool's failure. The samples are the real output of those tools."""

from pathlib import Path

import pytest

SAMPLES = Path(__file__).with_name("samples")
WIDTH = "tests/test_pad.py::TestPad::test_width[a - b]"
PYTEST_FAILURES = {WIDTH, "tests/test_pad.py::test_wraps", "tests/test_pad.py::test_needs_fixture"}
UNITTEST_FAILURES = {f"{n} (tests.test_unit.PadTest.{n})" for n in ("test_sum", "test_type")}

REAL = {
    "pytest": (f"{WIDTH}: AssertionError: wrong width", "test", PYTEST_FAILURES),
    "pytest-verbose": (f"{WIDTH}: AssertionError: wrong width", "test", PYTEST_FAILURES),
    "pytest-xdist": ("test_wraps: RecursionError", "test", PYTEST_FAILURES),
    "pytest-chained": (
        "RecursionError: maximum recursion depth exceeded → RuntimeError: Failed: float16 add cuda",
        "test",
        {"tests/test_pad.py::test_wraps"},
    ),
    "pytest-segfault": (
        "Segmentation fault (in test_crash.py::test_reads_null)",
        "crash",
        {"test_crash.py::test_wrong", "test_crash.py::test_reads_null"},
    ),
    "unittest": ("AssertionError: 4 != 5", "test", UNITTEST_FAILURES),
    "ctest": ("hangs: timed out", "timeout", {"hangs"}),
    "cargo-test": ("assertion `left == right` failed", "test", {"grows"}),
    "node-tap": ("pads left: Expected values to be strictly equal", "test", {"pads left"}),
    "node-spec": ("Expected values to be strictly equal", "test", {"pads left"}),
    "gcc": ("pad.c:2:10: error: ‘rows’ undeclared", "compile", set()),
    "ld": ("undefined reference to `pad'", "compile", set()),
    "nvcc": ('identifier "cudaErrorNoDevices" is undefined', "compile", set()),
    "ptxas": ("uses too much shared data", "compile", set()),
    "cmake": ('(find_package): By not providing "FindNccl.cmake"', "compile", set()),
    "rustc": ("mismatched types --> src/lib.rs:1:16", "compile", set()),
    "javac": ("Pad.java:1: error: cannot find symbol", "compile", set()),
    "java": ('For input string: "x" → Exception in thread "main"', "other", set()),
    "asan": ("heap-use-after-free", "crash", set()),
    "mypy": ("Incompatible types in assignment", "lint", set()),
}


@pytest.mark.parametrize("name", REAL)
def test_real_output(explain_anywhere, name):
    words, kind, tests = REAL[name]
    found = explain_anywhere((SAMPLES / f"{name}.txt").read_text(encoding="utf-8"))
    assert words in found.headline
    assert (found.kind, set(found.tests)) == (kind, tests)
    assert found.fault != "machine"


def test_ruff(explain_step):
    found = explain_step((SAMPLES / "ruff.txt").read_text(encoding="utf-8"))
    assert (found.kind, found.headline[:4]) == ("lint", "I001")


RUNNERS = {
    "GoogleTest": (
        """
        [ RUN      ] Pad/Sizes.Grows/2
        pad_test.cu:9: Failure
        Expected equality of these values:
          rows
        [  FAILED  ] Pad/Sizes.Grows/2, where GetParam() = 8 (1 ms)
        [  FAILED  ] 1 test, listed below:
        """,
        "Pad/Sizes.Grows/2",
        "Expected equality",
    ),
    "Bazel": (
        """
        ==================== Test output for //ops:pad_test:
        pad_test.cc:9] Check failed: rows > 0
        ================================================================================
        //ops:pad_test      FAILED in 1.2s
        """,
        "//ops:pad_test",
        "Check failed: rows > 0",
    ),
    "Go": (
        "--- FAIL: TestPad (0.00s)\n    pad_test.go:9: got 2, want 3\nFAIL\nFAIL\tx.io/ops\t0.1s",
        "x.io/ops.TestPad",
        "got 2, want 3",
    ),
    "Surefire": (
        """
        [ERROR] io.ops.PadTest.grows -- Time elapsed: 0.01 s <<< FAILURE!
        org.opentest4j.AssertionFailedError: expected: <3> but was: <2>
        \tat io.ops.PadTest.grows(PadTest.java:9)
        """,
        "io.ops.PadTest.grows",
        "expected: <3> but was: <2>",
    ),
    "Gradle": (
        "PadTest > grows() FAILED\n    java.lang.AssertionError at PadTest.java:9",
        "PadTest > grows()",
        "AssertionError at PadTest.java:9",
    ),
    "RSpec": (
        "Failures:\n\n  1) Pad grows\n     Failure/Error: expect(rows).to eq 3\n\nFinished in 1s",
        "Pad grows",
        "expect(rows).to eq 3",
    ),
    "Minitest": (
        "Failure:\nPadTest#test_grows [test/pad_test.rb:9]:\nExpected: 3\n  Actual: 2",
        "PadTest#test_grows",
        "Expected: 3 Actual: 2",
    ),
    "Jest": (
        "  ● Pad › grows\n\n    expect(received).toBe(expected)\n\n    Expected: 3",
        "Pad › grows",
        "toBe(expected) Expected: 3",
    ),
    "Vitest": (
        " FAIL  pad.test.ts > Pad > grows\nAssertionError: expected 2 to be 3\n ❯ pad.test.ts:9:1",
        "pad.test.ts > Pad > grows",
        "expected 2 to be 3",
    ),
    "Mocha": (
        "  1 failing\n\n  1) Pad\n       grows:\n     Error: too small\n      at pad.js:9:1",
        "Pad grows",
        "Error: too small",
    ),
}


@pytest.mark.parametrize("name", RUNNERS)
def test_runner(explain_step, name):
    output, test, words = RUNNERS[name]
    found = explain_step(output)
    assert found.tests == (test,)
    assert test in found.headline
    assert words in found.headline
    assert (found.kind, found.fault) == ("test", "code")


@pytest.mark.parametrize(
    ("cause", "wrapper", "kind", "fault"),
    [
        ("pad.hip:4:2: error: unknown type name", "1 error generated.", "compile", "code"),
        ("pad.cpp(4): error C2065: 'n': undeclared", "ninja: build stopped.", "compile", "code"),
        ("nvcc fatal   : Unsupported gpu", "make: *** [all] Error 1", "compile", "code"),
        ("pad.obj : error LNK2019: unresolved symbol", "Build FAILED.", "compile", "code"),
        (
            "ERROR: Could not find a version that satisfies the requirement torch==9",
            "ERROR: No matching distribution found for torch==9",
            "setup",
            "unknown",
        ),
        ("PackagesNotFoundError: not available", "exit code: 1", "setup", "unknown"),
        ("E: Unable to locate package cuda-99", "exit code: 100", "setup", "unknown"),
        ("docker: manifest unknown: not found", "exit code: 125", "setup", "unknown"),
        ("curl: (6) Could not resolve host: x.example", "exit code: 6", "setup", "machine"),
        ("a.cu:1:1: fatal error: No space left on device", "exit code: 1", "setup", "machine"),
        ("sh: 1: pnpm: not found", "make: *** [lint] Error 127", "setup", "unknown"),
        ("ci.sh: line 4: 812 Killed python train.py", "exit code: 137", "out_of_memory", "unknown"),
        ("ci.sh: line 4: 812 Segmentation fault ./pad", "exit code: 139", "crash", "code"),
        ("==1==ERROR: LeakSanitizer: detected memory leaks", "", "leak", "code"),
    ],
)  # fmt: skip
def test_cause_above_its_wrapper(explain_anywhere, cause, wrapper, kind, fault):
    found = explain_anywhere(f"{cause}\n{wrapper}")
    assert " ".join(cause.split()) in found.headline
    assert (found.kind, found.fault) == (kind, fault)


def test_unknown_tool_is_quoted_by_its_last_paragraph(explain_step):
    found = explain_step("one\n\ntwo\n\nThe bundle is 12 kB too large.\nSplit it,\nor ask.")
    assert found.headline == "The bundle is 12 kB too large. Split it, or ask."
    assert (found.fault, found.signature) == ("unknown", "")


def test_eslint_finding_gets_its_file(explain_step):
    found = explain_step(
        "src/pad.js\n  4:2  error  'n' is not defined  no-undef\n\n✖ 1 problem (1 error)"
    )
    assert found.headline == "src/pad.js 4:2 error 'n' is not defined no-undef"
