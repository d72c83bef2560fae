"""Chooses what to read of a step that is too large to read whole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from app.analysis.logs.lines import GAP, Line, read_lines
from app.analysis.logs.page import sign_of
from app.analysis.logs.patterns import search_bytes
from app.analysis.logs.runners import MARKS, Event
from app.analysis.logs.scanner import Scanner
from app.analysis.logs.signs import Sign, Weight
from app.analysis.logs.source import Source

READ_WHOLE = 3 << 20
MAX_LINES = 60_000
MAX_RESULTS = 10_000

_TAIL = 192 << 10
_BEFORE, _AFTER = 2 << 10, 4 << 10
_HITS_PER_BLOCK = 64
_MAX_WINDOWS = 60
_WINDOWS_PER_SIGN = 6
# New shapes of line that each trigger may bring up: at first, and then for every block.
_SHAPES_AT_FIRST, _SHAPES_PER_BLOCK = 200, 4
# Reports of the first failed tests are read in full; of the rest, only the names.
_FULL_REPORTS = 20

# Colour codes may stand between words, so each trigger is a short run of characters.
_RESULTS = (
    rb"FAIL|ERROR[ :\x1b]|ERROR\r?\n|RERUN|not ok |\*\*\*[A-Z]|_ (test|Test|ERROR)|stdout ----"
    rb"|\xe2\x97\x8f |\xe2\x9c\x96 |Retrying| failing|Failures:|= (PASSES|short test|warnings s)"
)
_TROUBLE = (
    rb"error[:\[\]]|error [A-Z#]|error +:|rror\x1b",
    rb"Error[: \r\n]",
    rb"Exception|panic|terminate called|Assertion|: Failure|went wrong",
    rb"[Ff]atal|FATAL|CONFLICT|E: [A-Z]",
    rb"Sanitizer|DATA RACE|========= [A-Z]|a leak|[Ll]eaked|definitely lost|== Invalid",
    rb"undefined reference|Undefined symbols|multiple definition|No rule to make|cannot find -l",
    rb"Segmentation|SIG[ABFIKS][A-Z]{2}|Killed|Aborted|Bus error|Illegal instr|double free",
    rb"Xid|ECC|NVLink|off the bus|device handle|NVML|NVIDIA-SMI has|No devices|/dev/kfd",
    rb"CUDA.(error|ERROR|out|driver)|cudaError|hipError|HIP error|_STATUS_|-capable|NCCL error",
    rb"GPU Hang|access fault|illegal memory|misaligned|kernel image|Watchdog|not yet init",
    rb"ut of memory|oom-kill|bad_alloc|allocate memory|pace left on|quota exceeded",
    rb"timed out|Timeout [+(>]|took >|maximum execution|shutdown signal|was canceled",
    rb"not found|No such file|ermission denied|ould not (resolve|find)|oo Many Req|Bad Gateway",
    rb"\d: [A-Z]{1,3}\d{3}|ould reformat|\.go:\d",
)
_SCANNER = Scanner([_RESULTS, *_TROUBLE])
_DIGITS = b"0123456789"
_NOTEWORTHY = (Event.FAILED, Event.REPORTED, Event.LISTED, Event.WILL_RETRY, Event.HEADING)

Span = tuple[int, int]


def read_step(source: Source, start: int, end: int, custom: Sequence[Sign]) -> list[Line]:
    if end - start <= READ_WHOLE:
        data = source.read(start, end)
        if data.count(b"\n") + data.count(b"\r") // 2 <= MAX_LINES:
            return list(read_lines(data, start))
    lines: list[Line] = []
    for first, last in _merged([*_Survey(custom).spans(source, start, end), (end - _TAIL, end)]):
        first, last = max(first, start), min(last, end)
        lines.append(Line(first, GAP, ""))
        lines += _whole_lines(source, first, last, start, end)
    return lines


class _Survey:
    def __init__(self, custom: Sequence[Sign]) -> None:
        self._custom = custom
        self._results: list[Span] = []
        self._results_left = 4 * MAX_RESULTS
        self._reports = 0
        # Lines that differ only in their digits are judged once.
        self._signs: dict[bytes, Sign | None] = {}
        self._allowance = [_SHAPES_AT_FIRST] * (1 + len(_TROUBLE))
        self._places: dict[Sign, list[Span]] = defaultdict(list)

    def spans(self, source: Source, start: int, end: int) -> list[Span]:
        for offset, block in source.blocks(start, end):
            self._allowance = [left + _SHAPES_PER_BLOCK for left in self._allowance]
            most = [max(self._results_left, _HITS_PER_BLOCK), *[_HITS_PER_BLOCK] * len(_TROUBLE)]
            for trigger, first, last in _SCANNER.hits(block, most):
                self._consider(trigger, block[first:last], (offset + first, offset + last))
            for sign in self._custom:
                if match := search_bytes(sign.regex, block):
                    self._places[sign].append((offset + match.start(), offset + match.end()))
        return self._results + self._windows()

    def _consider(self, trigger: int, raw: bytes, span: Span) -> None:
        may_be_result = trigger == 0 and len(self._results) < MAX_RESULTS
        self._results_left -= trigger == 0
        shape = raw.translate(None, _DIGITS)[:300]
        if shape not in self._signs:
            line = None
            if may_be_result or self._allowance[trigger] > 0:
                line = next(read_lines(raw, span[0]), None)
            if line is None or (may_be_result and self._is_result(line, span)):
                return
            self._allowance[trigger] -= 1
            self._signs[shape] = sign_of(line)
        sign = self._signs[shape]
        if sign and sign.weight >= Weight.COMPLAINT:
            self._places[sign].append(span)

    def _is_result(self, line: Line, span: Span) -> bool:
        mark = MARKS.first(line.text)
        if mark is None or mark.event not in (*_NOTEWORTHY, Event.SECTION, Event.RETRYING):
            return False
        first, last = span
        if mark.event in _NOTEWORTHY and self._reports < _FULL_REPORTS:
            self._reports += 1
            first, last = first - _BEFORE, last + 4 * _AFTER
        elif mark.event is Event.HEADING and len(self._results) < 200:
            last += _AFTER
        if not self._results or self._results[-1] != (first, last):
            self._results.append((first, last))
        return True

    def _windows(self) -> list[Span]:
        half = _WINDOWS_PER_SIGN // 2
        by_weight = sorted(self._places.items(), key=lambda item: -item[0].weight)
        places = [place for _, found in by_weight for place in {*found[:half], *found[-half:]}]
        return [(first - _BEFORE, last + _AFTER) for first, last in places[:_MAX_WINDOWS]]


def _merged(spans: list[Span]) -> Iterator[Span]:
    spans.sort()
    start, end = spans[0]
    for first, last in spans[1:]:
        if first > end:
            yield start, end
            start = first
        end = max(end, last)
    yield start, end


def _whole_lines(source: Source, first: int, last: int, start: int, end: int) -> Iterator[Line]:
    """Read a span without the broken lines at its edges, unless those are all that it has."""
    lead = 1 if first > start else 0
    data = source.read(first - lead, last)
    head = data.find(b"\n") + 1 if lead else 0
    tail = data.rfind(b"\n") + 1 if last < end else len(data)
    if head > _BEFORE + 1_000 or head >= tail:
        # Inside one huge line. Start between words, so that no half token escapes masking.
        head, tail = data.find(b" ") + 1, len(data)
    return read_lines(data[head:tail], first - lead + head)
