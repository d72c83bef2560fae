"""Finds pinned buffers that go out of scope while an upload may still be reading them."""

import re
from collections.abc import Iterator

from app.analysis.streams.cpp.copies import Copy, copies_with_origin, next_wait
from app.analysis.streams.cpp.source import CppSource
from app.analysis.streams.python.analysis import analyse
from app.analysis.streams.python.source import PythonSource
from app.analysis.streams.python.steps import Action
from app.analysis.streams.python.values import ANY, HOST, Kind, Origin
from app.analysis.streams.rule import Example, Hit, OtherEnd, Rule, quoted

_PINNED = re.compile(r"(?i)pinned(?!_memory\(false)|pin_memory")
_ALIAS = re.compile(r"\busing\s+(\w+)\s*=([^;]*);|\btypedef\b([^;]*)\b(\w+)\s*;")
_NOT_AN_OWNER = re.compile(r"\b(?:static|thread_local|return)\b|[*&]\s*$|span|view|(?<!unique)_ptr")
_MAKES_OWNER = re.compile(r"\b(?:make_|empty|zeros|full|tensor)\w*\s*[(<]|pin_memory\(|>\s*[({]")


def _hit(copy: int, buffer: str, end: int) -> Hit:
    problem = f"{quoted(buffer)} is freed while this copy may still read it."
    other_end = OtherEnd(end, "It is freed here.")
    return Hit(copy, f"{problem} Wait for the copy first, or keep the buffer.", other_end=other_end)


def check_cpp(source: CppSource) -> Iterator[Hit]:
    for copy in copies_with_origin(source) if _PINNED.search(source.code) else ():
        if (declared := _pinned_local(source, copy)) is None:
            continue
        start, end = copy.call.closing, source.block_end(declared)
        name, rest = re.escape(copy.buffer), source.code[start:end]
        is_kept = re.search(
            rf"(?:[(,{{=]|return)\s*{name}\s*[,;)}}]|EventRecord|record_event", rest
        )
        if start < end and not is_kept and next_wait(source, start, end) == end:
            yield _hit(copy.call.start, copy.buffer, end)


def _pinned_local(source: CppSource, copy: Copy) -> int | None:
    """Find the declaration of a copy's source, if it is a local that owns pinned memory."""
    declaration = re.compile(rf"(?<=[\w>*&])\s+{re.escape(copy.buffer)}\s*([=({{;][^;]*)")
    *_, found = None, *declaration.finditer(source.code, copy.function.body, copy.call.start)
    if not found or _NOT_AN_OWNER.search(declared := source.statement_before(found.start())):
        return None
    is_alias = not source.cached(_pinned_aliases).isdisjoint(re.findall(r"\w+", declared))
    options = re.findall(r"(\w+)\s*=[^;]*pinned_memory\(true", copy.function.text)
    is_pinned = _PINNED.search(found[1]) or any(
        re.search(rf"\b{name}\b", found[1]) for name in options
    )
    is_made = (
        is_pinned and re.search("auto|Tensor|vector", declared) and _MAKES_OWNER.search(found[1])
    )
    return found.start() if _PINNED.search(declared) or is_alias or is_made else None


def _pinned_aliases(source: CppSource) -> set[str]:
    aliases: set[str] = set()
    for using, value, aliased, typedef in _ALIAS.findall(source.code):
        meaning = value + aliased
        is_pinned = _PINNED.search(meaning) or not aliases.isdisjoint(re.findall(r"\w+", meaning))
        if is_pinned and not _NOT_AN_OWNER.search(meaning):
            aliases.add(using + typedef)
    return aliases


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
            yield _hit(read.at, buffer.name, release.at)
        elif is_owned and summary.name and not summary.has_caller and order.left_at_end(read, HOST):
            yield _hit(read.at, buffer.name, summary.end)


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
