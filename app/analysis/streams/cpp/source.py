"""Reads a CUDA, HIP or C++ file as functions, calls and branches.

The file is parsed only when a rule needs its syntax tree. Inside macros, and where the tree has
errors, bracket matching is used instead.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

from app.analysis.streams.cpp.brackets import TEMPLATE_ARGUMENTS, pair_brackets, split_at_commas
from app.analysis.streams.cpp.preprocess import Macro, preprocess
from app.analysis.streams.lines import LineIndex
from app.analysis.streams.options import Helpers
from app.analysis.streams.prefilter import limit_cpp_function, limit_cpp_sites

T = TypeVar("T")

# The brackets of a launch are no template arguments, and the calls inside them count.
_CALL = re.compile(rf"\b([A-Za-z_]\w*+)\s*+(?:(?!<<){TEMPLATE_ARGUMENTS}\s*+)?\(")
_QUALIFIER = re.compile(r"(?<!\w)(?:\w++(?:\(\))?\s*+(?:::|\.|->)\s*+)++$|(?:\.|->)\s*$")
_LAUNCH = re.compile(r"<< ?<(?!<)([^;]{1,2000}?)>> ?>(?=\s*\()")
_BODY = re.compile(r"\)(?:\s|const|noexcept|override|final)*+(?:->[^;{}()]{1,200})?\{")
_NOT_A_NAME = re.compile(r"__\w+__|decltype|alignas|sizeof|requires|[A-Z_]+_BOUNDS")
_NOT_A_FUNCTION = re.compile(r"(?:^|>)\s*(?:namespace|class|struct)\b[^()]*__\w+\(")


@dataclass(frozen=True)
class Argument:
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class CppCall:
    """A call, a declaration that looks like one, or a kernel launch's `<<<…>>>`."""

    name: str
    start: int
    opening: int
    closing: int
    source: "CppSource" = field(repr=False, compare=False)

    @cached_property
    def arguments(self) -> list[Argument]:
        return self.source.arguments_between(self.opening, self.closing)

    @cached_property
    def qualifier(self) -> str:
        """The text before the name, such as `cub::DeviceScan::` or `handle.`."""
        found = _QUALIFIER.search(self.source.code[max(0, self.start - 120) : self.start])
        return "".join(found[0].split()) if found else ""

    @property
    def inside(self) -> str:
        return self.source.code[self.opening + 1 : self.closing]

    @property
    def function(self) -> "Function | None":
        """The function whose body holds this call."""
        return self.source.function_at(self.start)


@dataclass(frozen=True, eq=False)
class Function:
    """A function with its lambdas, or a macro."""

    name: str
    start: int
    body: int
    end: int
    header: str
    text: str  # of the body
    is_macro: bool = False

    @property
    def runs_on_device(self) -> bool:
        return "__global__" in self.header or "__device__" in self.header


class _CallSite(NamedTuple):
    start: int
    opening: int
    name: str


class CppSource:
    """A source file, with the queries that rules make about it. Positions are text offsets."""

    def __init__(self, path: str, text: str, helpers: Helpers) -> None:
        self.path = path
        self.lines = LineIndex(text)
        self.helpers = helpers
        self._file = preprocess(text)
        self.code = self._file.code
        limit_cpp_sites(self.code)
        self.includes = self._file.includes
        self.comments = self._file.comments
        self.macros = {macro.name: macro for macro in self._file.macros}
        self._cache: dict[tuple[Any, ...], Any] = {}

    def cached(self, find: Callable[..., T], *arguments: object) -> T:
        """Return `find(self, *about)`, computed once however many rules ask."""
        if (key := (find, *arguments)) not in self._cache:
            self._cache[key] = find(self, *arguments)
        fact: T = self._cache[key]
        return fact

    def calls(self, pattern: re.Pattern[str], also: Collection[str] = ()) -> list[CppCall]:
        """List, in order, the calls whose unqualified name matches `pattern` or is in `also`."""
        names = {*filter(pattern.fullmatch, self._call_sites), *(self._call_sites.keys() & also)}
        sites = sorted(site for name in names for site in self._call_sites[name])
        return [call for site in sites if (call := self._call(*site))]

    def calls_between(self, start: int, end: int) -> list[CppCall]:
        found = _CALL.finditer(self.code, start, end)
        return [
            call
            for match in found
            if (call := self._call(match.start(), match.end() - 1, match[1]))
        ]

    def calls_around(self, offsets: list[int]) -> list[CppCall]:
        """List the calls whose brackets hold any of these offsets, which must be sorted."""
        sites = (
            (site for of_name in self._call_sites.values() for site in of_name) if offsets else ()
        )
        return [
            call
            for site in sites
            if bisect_left(offsets, site.opening)
            < bisect_left(offsets, self.pairs.get(site.opening, 0))
            if (call := self._call(*site))
        ]

    @cached_property
    def launches(self) -> list[CppCall]:
        found = _LAUNCH.finditer(self.code)
        return [
            CppCall("<<<", match.start(), match.start(1) - 1, match.end(1), self) for match in found
        ]

    def arguments_between(self, opening: int, closing: int) -> list[Argument]:
        spans = split_at_commas(self.code, opening + 1, closing, self.pairs)
        # Only the grammar can tell `f(a<b, c>d)` from two comparisons.
        if any(self.code.count("<", *span) > self.code.count(">", *span) for span in spans):
            node = self._node_at(opening).parent
            if node and node.type in ("argument_list", "kernel_call_syntax") and not node.has_error:
                spans = [child.byte_range for child in node.named_children]
        return [Argument(self.code[start:end], start, end) for start, end in spans]

    def function_at(self, offset: int) -> Function | None:
        for functions in (self._macro_bodies, self._definitions):
            index = bisect_right(functions, offset, key=lambda function: function.body)
            if index and offset < functions[index - 1].end:
                return functions[index - 1]
        return None

    @property
    def functions(self) -> list[Function]:
        return self._definitions

    def macro_text(self, name: str) -> str | None:
        macro = self.macros.get(name)
        return self.code[macro.body : macro.end].strip() if macro else None

    def statement_start(self, offset: int) -> int:
        floor = max(0, offset - 4000)
        return max(floor, *(self.code.rfind(mark, floor, offset) + 1 for mark in ";{}"))

    def statement_before(self, offset: int) -> str:
        return self.code[self.statement_start(offset) : offset]

    def block_end(self, offset: int) -> int:
        """Return the offset at which the innermost braces around an offset close."""
        for index in reversed(range(bisect_left(self._braces, offset))):
            if (end := self.pairs[self._braces[index]]) > offset:
                return end
        return len(self.code)

    def reaches(self, first: int, second: int) -> bool:
        """Whether `second` can run after `first`: no `else` or `return` parts them."""
        for node in self._ancestors(first):
            if node.end_byte > second:
                other = node.child_by_field_name("alternative")
                return not (other and first < other.start_byte <= second)
            is_block = node.type in ("compound_statement", "case_statement")
            last = node.named_children[-1].type if is_block and node.named_child_count else ""
            if last in ("return_statement", "throw_statement"):
                return False
            if node.type == "case_statement" and node.parent and node.parent.end_byte > second:
                return False
        return True

    def loop_around(self, offset: int) -> range | None:
        loops = ("for_statement", "for_range_loop", "while_statement", "do_statement")
        return next(
            (range(*node.byte_range) for node in self._ancestors(offset) if node.type in loops),
            None,
        )

    @cached_property
    def pairs(self) -> dict[int, int]:
        pairs = pair_brackets(self._file.structure, 0, len(self.code))
        for macro in self._file.macros:
            pairs |= pair_brackets(self.code, macro.body, macro.end)
        return pairs

    def _call(self, start: int, opening: int, name: str) -> CppCall | None:
        closing = self.pairs.get(opening)
        return None if closing is None else CppCall(name, start, opening, closing, self)

    def _node_at(self, offset: int) -> Node:
        return self._root.descendant_for_byte_range(offset, offset + 1) or self._root

    def _ancestors(self, offset: int) -> Iterator[Node]:
        """List the nodes around an offset, innermost first. `Node.parent` would be slower."""
        leaf, path = self._node_at(offset), [self._root]
        while path[-1] != leaf and (child := path[-1].child_with_descendant(leaf)):
            path.append(child)
        return reversed(path)

    @cached_property
    def _root(self) -> Node:
        # The grammar does not know this mark on a lambda.
        structure = re.sub(r"(?<=\] )__device__", " " * 10, self._file.structure)
        return _parser().parse(structure.encode()).root_node

    @cached_property
    def _braces(self) -> list[int]:
        return sorted(offset for offset in self.pairs if self.code[offset] == "{")

    @cached_property
    def _call_sites(self) -> dict[str, list[_CallSite]]:
        """Index the calls by name. Those in kernels are most of a file, and queue nothing."""
        sites = defaultdict(list)
        kernels = [function for function in self._definitions if _is_plain_kernel(function)]
        starts = [0, *(kernel.end for kernel in kernels)]
        ends = [*(kernel.body for kernel in kernels), len(self.code)]
        for start, end in zip(starts, ends, strict=True):
            for found in _CALL.finditer(self.code, start, end):
                sites[found[1]].append(_CallSite(found.start(), found.end() - 1, found[1]))
        return sites

    @cached_property
    def _macro_bodies(self) -> list[Function]:
        return [self._as_function(macro) for macro in self._file.macros]

    def _as_function(self, macro: Macro) -> Function:
        header, text = ", ".join(macro.parameters), self.code[macro.body : macro.end]
        return Function(macro.name, macro.start, macro.body, macro.end, header, text, True)

    @cached_property
    def _definitions(self) -> list[Function]:
        functions, structure, position = [], self._file.structure, 0
        while found := _BODY.search(structure, position):
            body, position = found.end() - 1, found.end()
            start = self._header_start(found.start())
            header = structure[start:body]
            if body in self.pairs and not _NOT_A_FUNCTION.search(header):
                position = self.pairs[body]
                names = (name for name in _CALL.findall(header) if not _NOT_A_NAME.fullmatch(name))
                text = self.code[body:position]
                functions.append(Function(next(names, ""), start, body, position, header, text))
                limit_cpp_function(functions[-1].name, text)
        return functions

    def _header_start(self, closing: int) -> int:
        """Find where a function's header starts, ignoring braces such as `Options o = {}`."""
        return self.statement_start(self._openings.get(closing, closing))

    @cached_property
    def _openings(self) -> dict[int, int]:
        return {closing: opening for opening, closing in self.pairs.items()}


def _is_plain_kernel(function: Function) -> bool:
    is_device_only = function.runs_on_device and "__host__" not in function.header
    return is_device_only and "tream" not in function.text


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_cuda.language()))
