"""Lists the faults that can be seeded in a project, each as a small edit of one file."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

# Each with its weight. Most real edits are to a function's body.
KINDS = {
    "function": 3,
    "constant": 1,
    "class attribute": 1,
    "default": 1,
    "decorator": 1,
    "data": 1,
    "fixture": 1,
}
_DATA = (".toml", ".json", ".html", ".txt", ".sql", ".csv", ".xml", ".yaml", ".yml")
_OPPOSITES = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Fault:
    kind: str
    path: str
    line: int
    column: int  # in bytes, as is `end`
    end: int
    text: str

    def seed(self, root: Path) -> None:
        lines = (root / self.path).read_bytes().splitlines(keepends=True)
        old = lines[self.line - 1]
        lines[self.line - 1] = old[: self.column] + self.text.encode() + old[self.end :]
        (root / self.path).write_bytes(b"".join(lines))


def in_file(root, path):
    # A changed conftest.py runs everything by design.
    if path.endswith("conftest.py") or path.startswith(("doc", "examples", "bench", ".")):
        return ()
    if path.endswith(_DATA) and "/" in path and "requirements" not in path:
        return _in_data(root, path)
    return _in_source(root, path) if path.endswith(".py") else ()


def _in_source(root, path):
    is_test = "test" in path
    for kind, node in _places(ast.parse((root / path).read_bytes()).body, "constant"):
        if is_test and kind != "fixture":
            continue
        if kind == "decorator":
            yield Fault(kind, path, node.lineno, node.col_offset - 1, node.end_col_offset, "")
            continue
        for part in ast.walk(node):
            if (text := _mutated(part)) and part.lineno == part.end_lineno:
                yield _replacing(kind, path, part, text)


def _in_data(root, path):
    for number, line in enumerate((root / path).read_bytes().splitlines()[:20], 1):
        if word := re.search(rb"\w(?=\W*$)", line):
            yield Fault("data", path, number, word.start(), word.end(), "77")


def _places(statements, kind):
    for node in statements:
        if isinstance(node, _FUNCTIONS):
            is_fixture = any("fixture" in ast.unparse(part) for part in node.decorator_list)
            body = node.body[ast.get_docstring(node) is not None :]
            yield from (("fixture" if is_fixture else "function", part) for part in body)
            defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
            yield from (("default", part) for part in defaults)
        elif isinstance(node, ast.ClassDef):
            yield from _places(node.body, "class attribute")
        elif _is_assignment(node):
            yield kind, node.value
        for decorator in getattr(node, "decorator_list", ()):
            is_one_line = decorator.lineno == decorator.end_lineno
            if is_one_line and "overload" not in ast.unparse(decorator):
                yield "decorator", decorator


def _is_assignment(node):
    has_value = isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value
    return has_value and not ast.unparse(node).startswith("__all__")


def _mutated(node):
    if isinstance(node, (ast.Compare, ast.BoolOp)):
        return f"(not ({ast.unparse(node)}))"
    if isinstance(node, ast.BinOp) and type(node.op) in _OPPOSITES:
        return f"({ast.unparse(ast.BinOp(node.left, _OPPOSITES[type(node.op)](), node.right))})"
    if isinstance(node, ast.Return) and isinstance(node.value, (ast.Call, ast.Name)):
        return "return None"
    value = node.value if isinstance(node, ast.Constant) else None
    if isinstance(value, bool):
        return repr(not value)
    if isinstance(value, (int, str)):
        return repr(value + (1 if isinstance(value, int) else "x"))
    return ""


def _replacing(kind, path, node, text):
    return Fault(kind, path, node.lineno, node.col_offset, node.end_col_offset, text)
