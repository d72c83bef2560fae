import re
from collections.abc import Iterator
from itertools import chain

from tree_sitter import Node

from app.analysis.streams.python.source import PythonSource, Scope, reaches
from app.analysis.streams.python.tensors import device_inputs, in_place_writes, is_on_host, is_read
from app.analysis.streams.python.timeline import (
    CALLER,
    Block,
    Timeline,
    is_ordered_elsewhere,
    side_blocks,
)
from app.analysis.streams.rule import Example, Hit, Rule, quoted


def check_python(source: PythonSource) -> Iterator[Hit]:
    for timeline, block in side_blocks(source):
        for name, use, made in chain(device_inputs(timeline, block), _changed(timeline, block)):
            if _is_unordered(timeline, block, use, made):
                problem = f"{quoted(block.stream)} may read {quoted(name)} before it is computed."
                yield Hit(block.start, f"{problem} Call `wait_stream` first.")
                break


def _changed(timeline: Timeline, block: Block) -> Iterator[tuple[str, Node, int | None]]:
    """Tensors that the current stream changes in place before the block reads them."""
    scope = timeline.scope
    for name, call in in_place_writes(timeline):
        is_before = call.end <= block.start and timeline.stream_at(call.start) == CALLER
        if is_before and not is_on_host(scope, name, call.start):
            uses = filter(is_read, scope.uses(name, block.body, block.end))
            yield from ((name, use, call.end - 1) for use in uses)


def _is_unordered(timeline: Timeline, block: Block, use: Node, made: int | None) -> bool:
    scope = timeline.scope
    if made is None:
        if is_ordered_elsewhere(timeline, block.stream, as_waiter=True):
            return False
    elif re.match(r"\w+\.empty", _value_made(scope, made)) or not reaches(
        scope, made, use.start_byte
    ):
        return False
    return not timeline.is_ordered(block.stream, CALLER, made or 0, use.start_byte)


def _value_made(scope: Scope, at: int) -> str:
    return next((each.value for each in scope.assignments if each.end - 1 == at), "")


RULE = Rule(
    name="no-wait-before-side-stream",
    summary="A side stream starts without waiting for its inputs.",
    explanation=(
        "Entering a stream does not order it after the current one. A tensor that the current "
        "stream is still computing can be read half done. Uploads from the host need no wait, and "
        "a wait in another method of the file is trusted for arguments."
    ),
    examples=(
        Example(
            "python",
            wrong="""\
def project(x, weight, side):
    hidden = torch.relu(x)
    with torch.cuda.stream(side):
        out = hidden @ weight
    torch.cuda.synchronize()
    return out
""",
            right="""\
def project(x, weight, side):
    hidden = torch.relu(x)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        out = hidden @ weight
    torch.cuda.synchronize()
    return out
""",
        ),
    ),
    python=check_python,
)
