"""Probes in Python 3.11's bytecode change nothing that a program or a tracer can see."""

import dis
import sys
from types import FunctionType, SimpleNamespace

import pytest

if sys.version_info[:2] != (3, 11):
    pytest.skip("only Python 3.11 gets probes", allow_module_level=True)

from app.runner.tracing.probes import at_branches

SOURCES = {
    "loop": """
def f(n):
    total = 0
    while n:
        n -= 1
        if n % 2 and n > 2:
            continue
        total += n
    else:
        total = -total
    return [total]
""",
    "nested": """
def f(n):
    found = []
    for x in range(n) if n else [7]:
        for y in range(x):
            if y > 2:
                break
            found.append(y)
        else:
            continue
        found.append(None)
    return found
""",
    "handlers": """
def f(n):
    try:
        with memoryview(b""):
            yield 6 // (n - 1)
    except ZeroDivisionError:
        yield from range(2)
    else:
        yield "fine"
    finally:
        yield "done"
""",
    # Its jumps, names and constants need EXTENDED_ARG only once it has probes.
    "long": "def f(n):\n    for x in range(n):\n"
    + "".join(f"        if x == {case}:\n            yield {case}\n" for case in range(18)),
    "longer": "def f(n):\n    for x in range(n):\n"
    + "".join(f"        if x == {case}:\n            yield {case}\n" for case in range(300)),
}


def traced(code, argument):
    lines, earlier = [], sys.gettrace()

    def trace(frame, event, _):
        lines.extend([frame.f_lineno] * (event == "line" and frame.f_code is code))
        return trace

    sys.settrace(trace)
    try:
        return list(FunctionType(code, {})(argument)), lines
    finally:
        sys.settrace(earlier)


@pytest.mark.parametrize("argument", [0, 1, 5])
@pytest.mark.parametrize("name", SOURCES)
def test_probes_see_each_line_and_change_nothing(name, argument):
    code, seen = compile(SOURCES[name], name, "exec").co_consts[0], SimpleNamespace()
    probed = at_branches(code, seen, lambda lines: " ".join(map(str, lines)))

    result, lines = traced(code, argument)
    assert traced(probed, argument) == (result, lines)
    reported = {int(line) for block in vars(seen) for line in block.split()}
    assert set(lines) <= reported < set(range(1, SOURCES[name].count("\n") + 1))
    assert "STORE_ATTR" not in {found.opname for found in dis.get_instructions(probed)}
