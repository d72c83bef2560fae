"""Finds `wait_stream` calls that name the wrong stream."""

from collections.abc import Iterator

from app.analysis.streams.python.analysis import Analysis, analyse
from app.analysis.streams.python.source import PythonSource
from app.analysis.streams.python.steps import Action, Step, Summary
from app.analysis.streams.python.values import ANY, CURRENT, HOST, Kind
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule, quoted


def check_python(source: PythonSource) -> Iterator[Hit]:
    analysis = analyse(source)
    for summary in analysis.summaries:
        for wait in summary.of(Action.WAIT):
            is_own = summary.node.start_byte <= wait.at < summary.node.end_byte
            if wait.is_presumed or not is_own:
                continue
            if wait.value is wait.stream is not ANY and "default_stream" not in source.code:
                stream = (
                    "The current stream" if wait.stream is CURRENT else quoted(wait.stream.name)
                )
                yield Hit(wait.at, f"{stream} waits for itself here, which orders nothing.")
            elif wait.stream in (CURRENT, HOST) and summary in analysis.side_work:
                yield from _check_wait_after_block(analysis, summary, wait)


def _check_wait_after_block(analysis: Analysis, summary: Summary, wait: Step) -> Iterator[Hit]:
    steps = analysis.side_work[summary]
    work = next((step for step in reversed(steps) if step.index < wait.index), None)
    if (
        not work
        or work.block.end_byte > wait.at
        or analysis.source.code[work.block.end_byte : wait.at].strip()
    ):
        return
    records = (step.stream for step in summary.on(wait.value) if step.action is Action.RECORD)
    awaited = next(records, wait.value)
    is_idle = analysis.streams.is_side(awaited) and all(
        step.stream is not awaited for step in steps
    )
    is_sibling = awaited.parent is not None and awaited.parent is work.stream.parent
    if (
        is_idle
        and is_sibling
        and analysis.facts.kind(awaited) is Kind.STREAM
        and analysis.order[summary].left_at_end(work, CURRENT)
    ):
        idle, busy = quoted(awaited.name), quoted(work.stream.name)
        problem = f"This waits for {idle}, but the work above is on {busy}."
        yield Hit(
            wait.at, problem, other_end=OtherEnd(work.block.start_byte, "The work is queued here.")
        )


RULE = Rule(
    name="wrong-stream-wait",
    summary="A wait names the wrong stream.",
    explanation=(
        "Inside `with torch.cuda.stream(s)`, the current stream is `s`, so "
        "`s.wait_stream(current_stream())` there waits for nothing. The rule also reports a block "
        "on one stream that is followed at once by a wait for another stream, which got no work."
    ),
    examples=(
        Example(
            "python",
            wrong="""\
def offload(self):
    with torch.cuda.stream(self.side):
        self.side.wait_stream(torch.cuda.current_stream())
        self.copy_out()
""",
            right="""\
def offload(self):
    self.side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(self.side):
        self.copy_out()
""",
        ),
    ),
    python=check_python,
)
