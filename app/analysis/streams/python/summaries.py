"""Chooses the functions of a file that bear on streams, and summarises them."""

import re
from collections.abc import Hashable, Iterator

from app.analysis.streams.python.definitions import Definitions, Function, Triggers
from app.analysis.streams.python.facts import Facts
from app.analysis.streams.python.source import PythonSource
from app.analysis.streams.python.state import FileState, Frame, State
from app.analysis.streams.python.statements import Interpreter
from app.analysis.streams.python.steps import Action, Summary
from app.analysis.streams.python.values import ANY, CURRENT, HOST, Value

_GPU_LIBRARY = re.compile(r"torch|cupy|cuda|accelerator|wait_stream|blocking|\bcu[A-Z]")


def summarise(source: PythonSource) -> list[Summary]:
    """Summarise the functions that queue or wait, and the methods that share their attributes."""
    triggers = Triggers(source.text)
    if not triggers.queues(source.text) or not _GPU_LIBRARY.search(source.text):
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
    chosen = [method for method in methods if method.name == "__init__" or method.prepares]
    chosen += [*queueing, *callers, *definitions.waiting]
    summaries, done = list(_run(file, None, None, {})), set[Function]()
    while chosen:
        for function in dict.fromkeys(chosen):
            summaries += _run(file, function, None, {})
        done.update(chosen)
        shared = _attributes_in_flight(summaries)
        chosen = [
            method
            for method in methods
            if method not in done and not shared.isdisjoint(method.names)
        ]
    for summary in summaries:
        summary.has_caller = summary.node in file.called
    return summaries


def _attributes_in_flight(summaries: list[Summary]) -> set[str]:
    """Name the attributes that hold what a side stream or an asynchronous copy works on."""
    facts, steps = Facts(), [step for summary in summaries for step in summary.steps]
    busy = {
        step.value.whole
        for step in steps
        if (step.is_async and facts.is_on_host(step.value))
        or (step.stream is not CURRENT and step.action is Action.WRITE)
    }
    busy |= {step.stream for step in steps} - {CURRENT, HOST, ANY}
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
