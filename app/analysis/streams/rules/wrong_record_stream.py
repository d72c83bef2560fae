"""Finds `record_stream` calls that name the stream that allocated the tensor."""

from collections.abc import Iterator

from app.analysis.streams.python.analysis import Analysis, Use, analyse
from app.analysis.streams.python.order import Pending
from app.analysis.streams.python.source import PythonSource
from app.analysis.streams.python.steps import Action, Step
from app.analysis.streams.python.values import ANY, CURRENT, NEW
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule, quoted


def check_python(source: PythonSource) -> Iterator[Hit]:
    analysis = analyse(source)
    for use in analysis.all_steps(Action.RECORD_STREAM):
        summary, record = use
        if summary not in analysis.side_work or record.value.whole.origin not in NEW:
            continue
        history = summary.on(record.value)
        named = {step.other for step in history if step.action is Action.RECORD_STREAM}
        made = history[0]
        if named == {made.stream} and made.stream is not ANY and _is_exposed(analysis, use, made):
            problem = f"{quoted(record.value.name)} was made on this stream, so this does nothing."
            advice = "Record the other stream that uses it."
            other_end = OtherEnd(made.at, "It is made here.")
            yield Hit(record.at, f"{problem} {advice}", other_end=other_end, cause=summary)


def _is_exposed(analysis: Analysis, record: Use, made: Step) -> bool:
    """Whether the tensor needs the protection that it does not get. A spare call is harmless."""
    summary, order = record.summary, analysis.order[record.summary]
    if made.stream is not CURRENT:
        is_second = analysis.is_side(summary, made.stream)
        return is_second and not order.waits_first(made, Pending((CURRENT,)), made.stream)
    has_other_tensors = any(
        step.node == record.step.node and step.value is not record.step.value
        for step in summary.of(Action.RECORD_STREAM)
    )
    return not has_other_tensors and any(
        use.value.overlaps(made.value) and order.left_at_end(use, CURRENT)
        for use in analysis.side_work[summary]
    )


RULE = Rule(
    name="wrong-record-stream",
    summary="`record_stream` names the stream that allocated the tensor.",
    explanation=(
        "The caching allocator already knows the stream that a tensor was made on. "
        "`record_stream` has to name the other stream that uses it. Inside a stream's block, "
        "`current_stream()` is that side stream, so fetch the consumer's stream before the block."
    ),
    examples=(
        Example(
            "python",
            wrong="""\
def prefetch(self, batch):
    with torch.cuda.stream(self.side):
        self.next = batch.to("cuda", non_blocking=True)
        self.next.record_stream(torch.cuda.current_stream())
""",
            right="""\
def prefetch(self, batch):
    consumer = torch.cuda.current_stream()
    with torch.cuda.stream(self.side):
        self.next = batch.to("cuda", non_blocking=True)
        self.next.record_stream(consumer)
""",
        ),
    ),
    python=check_python,
)
