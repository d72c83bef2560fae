"""Chooses the functions of a file that bear on streams, and summarises them."""

from collections.abc import Hashable, Iterator

from app.analysis.streams.python.definitions import Definitions, Function
from app.analysis.streams.python.facts import Facts
from app.analysis.streams.python.source import PythonSource
from app.analysis.streams.python.state import FileState, Frame, State
from app.analysis.streams.python.statements import Interpreter
from app.analysis.streams.python.steps import Action, Step, Summary
from app.analysis.streams.python.triggers import Triggers
from app.analysis.streams.python.values import ANY, CURRENT, HOST, Kind, Origin, Value

_GPU_WORDS = (
    "torch",
    "cupy",
    "cuda",
    "accelerator",
    "wait_stream",
    "blocking",
    "cuMem",
    "cuLaunch",
)


def summarise(source: PythonSource) -> list[Summary]:
    """Summarise the functions that queue or wait, and the methods that share their attributes."""
    if not any(word in source.text for word in _GPU_WORDS):
        return []
    triggers = Triggers(source.text)
    if not triggers.queues(source.text) or not triggers.queues(source.code):
        return []
    file = FileState(source, definitions := Definitions(source, triggers))
    queueing = definitions.queueing
    callers = [caller for function in queueing for caller in definitions.callers(function)]
    owners = {function.owner.instance for function in queueing + callers if function.owner}
    methods = [
        function
        for function in definitions.functions
        if function.owner and function.owner.instance in owners
    ]
    # These come first, to show the other methods what the attributes are.
    setup = [method for method in methods if method.name == "__init__" or method.prepares]
    summaries = list(_run(file, None, None, {}))
    done: set[Function] = set()
    chosen = [*setup, *queueing]
    while chosen:
        for function in dict.fromkeys(chosen):
            summaries += _run(file, function, None, {})
        done.update(chosen)
        if not (busy := _in_flight(summaries)):
            break
        shared = _attributes_holding(busy, summaries)
        sharing = [method for method in methods if not shared.isdisjoint(method.names)]
        wanted = (*_callers_that_matter(file, summaries), *definitions.waiting, *sharing)
        chosen = [function for function in wanted if function not in done]
    for summary in summaries:
        summary.has_caller = summary.node in file.called
    return summaries


def _callers_that_matter(file: FileState, summaries: list[Summary]) -> Iterator[Function]:
    """Yield the callers of the functions that turned out to start work that can race."""
    by_node = {summary.node: summary for summary in summaries}
    for function in file.definitions.queueing:
        if _in_flight([by_node[function.node]]):
            yield from file.definitions.callers(function)


def _in_flight(summaries: list[Summary]) -> set[Value]:
    """Return the side streams, what they write, and the host's buffers that copies work on."""
    facts, busy = Facts(), set[Value]()
    for step in (step for summary in summaries for step in summary.steps):
        is_on_side = step.stream not in (CURRENT, HOST, ANY)
        if is_on_side:
            busy.add(step.stream)
        if (is_on_side and step.action is Action.WRITE) or _may_share_with_host(facts, step):
            busy.add(step.value.whole)
    return busy


def _may_share_with_host(facts: Facts, step: Step) -> bool:
    """Whether a copy works on a buffer that the host may touch meanwhile."""
    if not step.is_async:
        return False
    if step.value.origin is Origin.ARGUMENT or step.action is Action.WRITE:
        return step.value.origin is Origin.ARGUMENT or facts.is_on_host(step.value)
    return facts.kind(step.value) is Kind.PINNED


def _attributes_holding(busy: set[Value], summaries: list[Summary]) -> set[str]:
    facts, steps = Facts(), [step for summary in summaries for step in summary.steps]
    held = {source.whole for value in busy for source in facts.sources(value)}
    places = [
        step.other
        for step in steps
        if step.action is Action.KEEP and step.other and step.value.whole in held
    ]
    return {str(value.whole.key) for value in (*busy, *places) if value.is_lasting}


def _run(
    file: FileState, function: Function | None, outer: Frame | None, seen: dict[Hashable, Value]
) -> Iterator[Summary]:
    """Summarise a function or the module, and then the functions inside it."""
    owner = function.owner.instance if function and function.owner else None
    summary = Summary(
        function.node if function else file.source.root, function.name if function else "", owner
    )
    state = State(file, summary, frame := Frame(function, outer))
    state.bindings = seen
    Interpreter(state).run(summary.node)
    yield summary
    inner = {
        closure.function.node: closure.function
        for closure in state.closures
        if closure.frame is frame
    }
    variables: dict[Hashable, Value] = {
        key: value for key, value in state.bindings.items() if isinstance(key, tuple)
    }
    for closure in inner.values():
        if closure.queues or closure.waits:
            yield from _run(file, closure, frame, dict(variables))
