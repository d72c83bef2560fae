"""Adds probes to Python 3.11's bytecode. A probe sets an attribute of an object, when it is run.

A profiler halves the speed of that version, and `sys.monitoring` came only with the next.
Offsets and lengths are in code units, of two bytes each.
"""

from __future__ import annotations

import ctypes
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import accumulate
from opcode import hasjrel, opmap, opname
from types import CodeType
from typing import NamedTuple

_NOP, _LOAD_CONST, _STORE_ATTR = opmap["NOP"], opmap["LOAD_CONST"], opmap["STORE_ATTR"]
_EXTENDED_ARG, _RESUME, _FOR_ITER = opmap["EXTENDED_ARG"], opmap["RESUME"], opmap["FOR_ITER"]
_CAN_SUSPEND = 0x20 | 0x80 | 0x200  # CO_GENERATOR, CO_COROUTINE, CO_ASYNC_GENERATOR
_STORE_ATTR_CACHE = bytes(8)
_JUMP = re.compile(b"%b*[%b]" % (re.escape(bytes([_EXTENDED_ARG])), re.escape(bytes(hasjrel))))
_BACKWARD = {jump for jump in hasjrel if "BACKWARD" in opname[jump]}
# A generator that is resumed expects the instructions of an `await` side by side.
_IN_AWAIT = {opmap["SEND"], opmap["JUMP_BACKWARD_NO_INTERRUPT"]}
_LAST_IN_STATEMENT = bytes(
    opcode for name, opcode in opmap.items() if re.match("STORE_|DELETE_|POP_TOP|IMPORT_STAR", name)
)
_STATEMENT_END = re.compile(b"[%b]\0*" % re.escape(_LAST_IN_STATEMENT))  # with its cache
_LOCATION = re.compile(rb"[\x80-\xff][\x00-\x7f]*")
_NO_LOCATION, _SAME_LINE = b"\xf8", b"\xe8\0"  # of one unit


class _Jump(NamedTuple):
    start: int
    target: int


class _Block:
    """A stretch of the old code, which may get a probe before it and may end in a jump."""

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.probe = self.jump = b""
        self.jump_start, self.target = end, 0

    def length(self) -> int:
        return self.jump_start - self.start + (len(self.probe) + len(self.jump)) // 2


def at_start(code: CodeType, target: object, attribute: str) -> CodeType:
    blocks = _split(code, {_first_instruction(code)}, {})
    return _with_probes(code, blocks, target, {blocks[1]: attribute})


def at_branches(code: CodeType, target: object, name: Callable[[list[int]], str]) -> CodeType:
    """Probe each basic block. `name` gives the attribute for a block's lines."""
    jumps = _jumps(code)
    probed = _block_starts(code, jumps)
    if code.co_flags & _CAN_SUSPEND:
        # Another test may resume it. The argument of RESUME is 1 after a plain `yield`.
        units = enumerate(zip(code.co_code[::2], code.co_code[1::2]))
        probed.update(offset + 1 for offset, unit in units if unit == (_RESUME, 1))
    else:
        # For speed, the way into a `for` loop's body counts as a part of the block before it.
        for end in (end for end in jumps if code.co_code[2 * end - 2] == _FOR_ITER):
            probed -= {jumps[end].start, end}
    return _at(code, probed, jumps, target, name)


def at_statements(code: CodeType, target: object, name: Callable[[list[int]], str]) -> CodeType:
    ends = (found.end() for found in _STATEMENT_END.finditer(code.co_code[::2]))
    jumps = _jumps(code)
    return _at(code, _block_starts(code, jumps).union(ends), jumps, target, name)


def _block_starts(code: CodeType, jumps: dict[int, _Jump]) -> set[int]:
    starts = {_first_instruction(code), *_exception_numbers(code)[2::4]}
    for end, jump in jumps.items():
        if code.co_code[2 * end - 2] not in _IN_AWAIT:
            starts.update((end, jump.target))
    return starts


def _at(
    code: CodeType,
    probed: set[int],
    jumps: dict[int, _Jump],
    target: object,
    name: Callable[[list[int]], str],
) -> CodeType:
    blocks = _split(code, probed, jumps)
    leaders = [block for block in blocks if block.start in probed]
    lines, attributes = [position[0] for position in code.co_positions()], {}
    for block, end in zip(leaders, [*(block.start for block in leaders[1:]), len(lines)]):
        if found := list(filter(None, lines[block.start : end])):
            attributes[block] = name(found)
    return _with_probes(code, blocks, target, attributes)


def _first_instruction(code: CodeType) -> int:
    return code.co_code[::2].index(_RESUME) + 1


def _jumps(code: CodeType) -> dict[int, _Jump]:
    """Find the jumps, by the offset at which each ends."""
    opcodes, arguments, jumps = code.co_code[::2], code.co_code[1::2], {}
    for found in _JUMP.finditer(opcodes):
        start, end = found.span()
        distance = int.from_bytes(arguments[start:end], "big")
        target = end - distance if opcodes[end - 1] in _BACKWARD else end + distance
        jumps[end] = _Jump(start, target)
    return jumps


def _split(code: CodeType, offsets: set[int], jumps: dict[int, _Jump]) -> list[_Block]:
    targets = (jump.target for jump in jumps.values())
    edges = sorted({0, len(code.co_code) // 2, *offsets, *jumps, *targets})
    blocks = list(map(_Block, edges, edges[1:]))
    for block in blocks:
        if block.end in jumps:
            block.jump_start, block.target = jumps[block.end]
            block.jump = code.co_code[2 * block.jump_start : 2 * block.end]
    return blocks


def _with_probes(
    code: CodeType, blocks: list[_Block], target: object, attributes: dict[_Block, str]
) -> CodeType:
    load = _instruction(_LOAD_CONST, len(code.co_consts))
    for index, block in enumerate(attributes, len(code.co_names)):
        block.probe = load * 2 + _instruction(_STORE_ATTR, index) + _STORE_ATTR_CACHE
    starts, old = _lay_out(blocks), code.co_code
    code = code.replace(
        co_code=b"".join(
            block.probe + old[2 * block.start : 2 * block.jump_start] + block.jump
            for block in blocks
        ),
        co_consts=(*code.co_consts, target),
        co_names=(*code.co_names, *attributes.values()),
        co_stacksize=code.co_stacksize + 2,
        co_linetable=_locations(code, blocks),
        co_exceptiontable=_exception_table(code, blocks, starts),
    )
    _hide_probes(code, blocks, starts)
    return code


def _lay_out(blocks: list[_Block]) -> list[int]:
    """Aim the jumps anew, and return where each block now starts."""
    numbers = {block.start: number for number, block in enumerate(blocks)}
    starts: list[int] = []
    # A longer jump may take more room, which moves the others again.
    while starts != (starts := list(accumulate(map(_Block.length, blocks), initial=0))):
        for block, end in zip(blocks, starts[1:]):
            if block.jump:
                distance = abs(starts[numbers[block.target]] - end)
                block.jump = _instruction(block.jump[-2], distance)
    return starts


def _instruction(opcode: int, argument: int) -> bytes:
    prefix = _instruction(_EXTENDED_ARG, argument >> 8) if argument > 255 else b""
    return prefix + bytes((opcode, argument & 255))


def _locations(code: CodeType, blocks: list[_Block]) -> bytes:
    """Put what was added on the line of its neighbour, so that a tracer sees no new line."""
    entries = _LOCATION.findall(code.co_linetable)
    starts = list(accumulate([(entry[0] & 7) + 1 for entry in entries], initial=0))

    def extend(offset: int, units: int) -> None:
        index = bisect_right(starts, offset) - 1
        has_line = entries[index][0] < _NO_LOCATION[0]
        entries[index] += (_SAME_LINE if has_line else _NO_LOCATION) * units

    for block in blocks:
        extend(block.start, len(block.probe) // 2)
        if growth := len(block.jump) // 2 - (block.end - block.jump_start):
            extend(block.jump_start, growth)
    return b"".join(entries)


def _exception_numbers(code: CodeType) -> list[int]:
    """Decode the exception table. Each entry is a start, a length, a target and a depth."""
    numbers, number = [], 0
    for byte in code.co_exceptiontable:
        number = number << 6 | byte & 63
        if not byte & 64:
            numbers.append(number)
            number = 0
    return numbers


def _exception_table(code: CodeType, blocks: list[_Block], starts: list[int]) -> bytes:
    if not code.co_exceptiontable:
        return b""
    ends, numbers, table = [block.end for block in blocks], _exception_numbers(code), bytearray()

    def moved(offset: int) -> int:
        index = bisect_left(ends, offset)
        block = blocks[index]
        if offset == block.end:
            return starts[index + 1]
        return starts[index] + len(block.probe) // 2 + offset - block.start

    for index in range(0, len(numbers), 4):
        start, length, target, depth = numbers[index : index + 4]
        first = len(table)
        for number in moved(start), moved(start + length) - moved(start), moved(target), depth:
            for shift in range(max(number.bit_length() - 1, 0) // 6 * 6, -1, -6):
                table.append(number >> shift & 63 | (64 if shift else 0))
        table[first] |= 128
    return bytes(table)


def _hide_probes(code: CodeType, blocks: list[_Block], starts: list[int]) -> None:
    """Show NOPs to whatever reads the bytecode, as `torch.compile` and Numba do.

    They would fail on a probe. `co_code` is a copy that Python keeps for readers and never runs.
    """
    shown = bytearray(code.co_code)
    for block, start in zip(blocks, starts):
        shown[2 * start : 2 * start + len(block.probe)] = bytes((_NOP, 0)) * (len(block.probe) // 2)
    ctypes.memmove(ctypes.c_char_p(code.co_code), bytes(shown), len(shown))
