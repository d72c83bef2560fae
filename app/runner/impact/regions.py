"""Finds the parts of a function that an edit or a name is in.

A test that never reaches an edited statement runs the old function and the new one alike.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from .definitions import Definition
from .syntax import FUNCTIONS, first_line, local_names, own_nodes


class Region(NamedTuple):
    lines: range
    function: ast.AST  # the innermost one that it is in

    @classmethod
    def of(cls, statements: Sequence[ast.AST], function: ast.AST) -> Region:
        last = vars(statements[-1])["end_lineno"]
        return cls(range(first_line(statements[0]), last + 1), function)


def regions_at(line: int, function: ast.AST) -> list[Region]:
    """Find the innermost statement that has a line, and then the inner functions around that."""
    found, statement = [Region.of([function], function)], function
    while inner := [
        part
        for block in _blocks(statement)
        for part in block
        if first_line(part) <= line <= (part.end_lineno or line)
    ]:
        if statement is not function and isinstance(statement, FUNCTIONS):
            function, found = statement, [found[0], *found]
        found[0], statement = Region.of(inner, function), inner[0]
        if len(inner) > 1 or line == inner[0].lineno:  # Several can share a line.
            break
    return found


def closures(function: ast.AST) -> Iterator[Region]:
    for node in ast.walk(function):
        if node is not function and isinstance(node, (*FUNCTIONS, ast.Lambda)):
            yield Region.of(node.body if isinstance(node, FUNCTIONS) else [node], node)


def edited_regions(old: Definition, new: Definition) -> Iterator[list[Region]]:
    """List the edits to a function. Each is a region of the old one, and then those around it."""
    return _edits_in_function(old.node, new.node)


def _edits_in_function(old: ast.AST, new: ast.AST) -> Iterator[list[Region]]:
    whole = [Region.of(vars(old)["body"], old)]
    if _changes_scope(old, new):
        yield whole
    else:
        yield from _edits(vars(old)["body"], vars(new)["body"], whole)


def _edits(
    old: Sequence[ast.stmt], new: Sequence[ast.stmt], around: list[Region]
) -> Iterator[list[Region]]:
    function = around[0].function
    matcher = SequenceMatcher(None, list(map(ast.dump, old)), list(map(ast.dump, new)), False)
    for action, start, end, new_start, new_end in matcher.get_opcodes():
        if action == "equal":
            continue
        if not old:
            yield around
            return
        pairs = list(zip(old[start:end], new[new_start:new_end]))
        is_aligned = end - start == new_end - new_start
        if not (is_aligned and all(_heading(a) == _heading(b) for a, b in pairs)):
            # What is added at the end is reached through the last statement.
            yield [Region.of(old[min(start, len(old) - 1) :], function), *around]
            return
        for before, after in pairs:
            outer = [Region.of([before], function), *around]
            if isinstance(before, FUNCTIONS):
                yield from (inner + outer for inner in _edits_in_function(before, after))
            else:
                for blocks in zip(_blocks(before), _blocks(after)):
                    yield from _edits(*blocks, outer)


def _clauses(statement: ast.AST) -> list[ast.AST]:
    return [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]


def _blocks(statement: ast.AST) -> list[list[ast.stmt]]:
    """List the blocks in a statement. A class's body is none, since its lines are not recorded."""
    clauses = [] if isinstance(statement, ast.ClassDef) else _clauses(statement)
    names = "body", "orelse", "finalbody"
    return [vars(clause)[name] for clause in clauses for name in names if name in vars(clause)]


def _heading(statement: ast.stmt) -> list[object]:
    """Describe a statement without its blocks."""
    if not _blocks(statement):
        return [ast.dump(statement)]
    described: list[object] = [isinstance(statement, FUNCTIONS) and ast.get_docstring(statement)]
    for clause in _clauses(statement):
        described.append(type(clause))
        for name, value in ast.iter_fields(clause):
            if name not in ("body", "orelse", "finalbody", "handlers", "cases"):
                parts = value if isinstance(value, list) else [value]
                described.append([ast.dump(p) if isinstance(p, ast.AST) else p for p in parts])
    return described


def _changes_scope(old: ast.AST, new: ast.AST) -> bool:
    """Whether an edit acts where it does not run, as a first `yield` or a new local name does."""
    kinds = ast.Yield, ast.YieldFrom
    if len({any(isinstance(node, kinds) for node in own_nodes(side)) for side in (old, new)}) > 1:
        return True
    used = [{vars(node).get("id") for node in ast.walk(side)} for side in (old, new)]
    return bool((local_names(old) ^ local_names(new)) & used[0] & used[1])
