"""Finds pinned buffers that go out of scope while an upload may still be reading them."""

import re
from collections.abc import Hashable, Iterator

from app.analysis.streams.cpp.copies import Copy, is_in_flight, mentions, uploads
from app.analysis.streams.cpp.pinned import has_pinned_memory, is_pinned, owner_of
from app.analysis.streams.cpp.source import CppSource
from app.analysis.streams.python.analysis import analyse
from app.analysis.streams.python.source import PythonSource
from app.analysis.streams.python.steps import Action
from app.analysis.streams.python.values import ANY, HOST, Kind, Origin
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule, quoted

_FREES = re.compile(r"(?:FreeHost|HostFree|HostUnregister|\b(?i:deallocate|release|free))\s*\(\s*$")
_RETURN = re.compile(r"\breturn\s*(?:0|true|\w*Success)?;")


def _hit(copy: int, buffer: str, end: int, cause: Hashable) -> Hit:
    problem = f"{quoted(buffer)} is freed while this copy may still read it."
    other_end = OtherEnd(end, "It is freed here.")
    return Hit(
        copy,
        f"{problem} Wait for the copy first, or keep the buffer.",
        other_end=other_end,
        cause=cause,
    )


def check_cpp(source: CppSource) -> Iterator[Hit]:
    for copy in uploads(source) if has_pinned_memory(source) else ():
        buffer = copy.origin or ""
        ends = [*_releases(source, copy, buffer), *_scope_ends(source, copy, buffer)]
        if end := next((end for end in sorted(ends) if is_in_flight(copy, end)), None):
            yield _hit(copy.call.start, buffer, end, end)


def _releases(source: CppSource, copy: Copy, buffer: str) -> Iterator[int]:
    """Yield the places after a copy that free its source, or give it back to a pool."""
    for use in mentions(source, buffer, copy.call.closing, copy.function.end):
        is_freed = _FREES.search(source.statement_before(use.start()))
        if is_freed and is_pinned(source, copy.function, buffer, copy.call.start):
            yield use.start()


def _scope_ends(source: CppSource, copy: Copy, buffer: str) -> Iterator[int]:
    """Yield the places after a copy where the local that owns its source is destroyed."""
    if not (owner := owner_of(source, copy.function, buffer, copy.call.start)):
        return
    start, end = copy.call.closing, source.block_end(owner.at)
    rest = source.code[start:end]
    if start < end and not re.search(
        rf"(?:[(,{{=]|return)\s*{owner.name}\s*(?:[,;)}}]|\.release\()|record_event", rest
    ):
        # A `return` in a lambda, or one that reports an error, is not the usual way out.
        exits = () if re.search(r"\]\s*(?:\(|__device__)", rest) else _RETURN.finditer(rest)
        yield from (start + found.end() - 1 for found in exits)
        yield end


def check_python(source: PythonSource) -> Iterator[Hit]:
    analysis = analyse(source)
    for summary, read in analysis.all_steps(Action.READ):
        buffer, order = read.value.whole, analysis.order[summary]
        if not read.is_raw or read.stream is ANY or analysis.facts.kind(buffer) is not Kind.PINNED:
            continue
        is_owned = buffer.origin is Origin.MADE and not summary.lets_out(buffer)
        releases = (Action.FREE, Action.DROP) if is_owned else (Action.FREE,)
        release = next((step for step in summary.after(read) if step.action in releases), None)
        if release and not order.is_before(read, release, HOST):
            yield _hit(read.at, buffer.name, release.at, summary)
        elif is_owned and summary.name and not summary.has_caller and order.left_at_end(read, HOST):
            yield _hit(read.at, buffer.name, summary.end, summary)


RULE = Rule(
    name="pinned-source-freed",
    summary="The pinned source of an upload is freed before the upload ends.",
    explanation=(
        "An asynchronous copy from pinned memory reads its source when the stream gets to it. A "
        "local buffer is gone by then, and its memory may hold something else. PyTorch protects "
        "the source of its own `non_blocking` copies, but not of one that is given a pointer."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
void upload(int* sizes, int n, cudaStream_t stream) {
  pinned_vector<int> staging(n, 1);
  cudaMemcpyAsync(sizes, staging.data(), n * sizeof(int), cudaMemcpyHostToDevice, stream);
}
""",
            right="""\
void upload(int* sizes, int n, cudaStream_t stream) {
  pinned_vector<int> staging(n, 1);
  cudaMemcpyAsync(sizes, staging.data(), n * sizeof(int), cudaMemcpyHostToDevice, stream);
  cudaStreamSynchronize(stream);
}
""",
        ),
        Example(
            "python",
            wrong="""\
def upload(target, sizes, stream):
    staging = torch.tensor(sizes, pin_memory=True)
    cuMemcpyHtoDAsync(target, staging.data_ptr(), staging.nbytes, stream.cuda_stream)
""",
            right="""\
def upload(target, sizes, stream):
    staging = torch.tensor(sizes, pin_memory=True)
    cuMemcpyHtoDAsync(target, staging.data_ptr(), staging.nbytes, stream.cuda_stream)
    stream.synchronize()
""",
        ),
    ),
    cpp=check_cpp,
    python=check_python,
)
