"""Deletes each wait from real Python code: ./run bench lint_deleted_waits FOLDER...

Each FOLDER is a checkout or an unpacked wheel. Tests, examples and benchmarks in it are left out.
A wait is a statement that calls `wait_stream` or `wait_event`, or that synchronises a stream or an
event. Each is replaced with `pass` in turn, and is caught if the file then gets a new hit.

Not every deletion is a bug, so the measure is taken on a labelled sample. `--sample N` draws one
and prints it, without the linter's answers. `--labels FILE` then scores the deletions that the file
labels as bugs. With neither, every wait is tried, and the hits in the unchanged code are listed.
`lint_deleted_waits.json` holds such labels, and the commits that they are for.
"""

import argparse
import ast
import json
import random
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from app.analysis.streams import lint
from app.analysis.streams.library_detection import is_program_path
from app.model.errors import BadInput

WAIT = re.compile(r"\.wait_(?:stream|event)$|(?i:stream|event)\w*(?:\(.*\)|\[.*\])?\.synchronize$")
MAY_HAVE_WAIT = re.compile(r"\.wait_(?:stream|event)\(|\.synchronize\(")


class Wait(NamedTuple):
    folder: Path
    path: str
    statement: ast.Expr

    @property
    def place(self) -> str:
        return f"{self.folder.name}/{self.path}:{self.statement.lineno}"


def sources(folder: Path) -> Iterator[str]:
    files = (file for file in sorted(folder.rglob("*.py")) if file.is_file())
    paths = (file.relative_to(folder).as_posix() for file in files)
    return (path for path in paths if not is_program_path(path))


def read(folder: Path, path: str) -> str:
    return (folder / path).read_text(errors="replace")


def waits_in(folder: Path, path: str) -> Iterator[Wait]:
    text = read(folder, path)
    try:
        nodes = ast.walk(ast.parse(text)) if MAY_HAVE_WAIT.search(text) else ()
    except SyntaxError:
        return
    for node in nodes:
        match node:
            case ast.Expr(value=ast.Call(func=function)) if WAIT.search(ast.unparse(function)):
                yield Wait(folder, path, node)


def without(text: str, statement: ast.Expr) -> str:
    """Replace a statement with `pass`, and keep every other line's number."""
    lines = text.split("\n")
    first, last = statement.lineno - 1, statement.end_lineno or statement.lineno
    lines[first:last] = [lines[first][: statement.col_offset] + "pass", *[""] * (last - first - 1)]
    return "\n".join(lines)


def hits(path: str, text: str) -> set[tuple[str, int]]:
    try:
        return {(hazard.rule, hazard.line) for hazard in lint(path, text.encode())}
    except BadInput:
        return set()


@cache
def hits_before(folder: Path, path: str) -> set[tuple[str, int]]:
    return hits(path, read(folder, path))


def is_caught(wait: Wait) -> bool:
    broken = without(read(wait.folder, wait.path), wait.statement)
    return bool(hits(wait.path, broken) - hits_before(wait.folder, wait.path))


def list_hits(folder: Path) -> None:
    lines = found = 0
    for path in sources(folder):
        lines += read(folder, path).count("\n")
        for rule, line in sorted(hits_before(folder, path)):
            found += 1
            print(f"hit     {folder.name}/{path}:{line} {rule}")
    print(f"{folder.name}: {found} hits in {lines:,} unchanged lines")


def score(waits: list[Wait]) -> None:
    outcomes = [is_caught(wait) for wait in waits]
    for wait, outcome in zip(waits, outcomes, strict=True):
        print(f"{'caught' if outcome else 'missed'}  {wait.place}")
    print(f"Caught {sum(outcomes)} of {len(waits)} deleted waits.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--sample", type=int, metavar="N")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--labels", type=Path, metavar="FILE")
    args = parser.parse_args()
    folders = sorted(args.folders, key=lambda folder: folder.name)
    waits = [
        wait for folder in folders for path in sources(folder) for wait in waits_in(folder, path)
    ]
    if args.sample:
        for wait in random.Random(args.seed).sample(waits, min(args.sample, len(waits))):
            print(wait.place)
    elif args.labels:
        labels = json.loads(args.labels.read_text())["waits"]
        score([wait for wait in waits if labels.get(wait.place) == "bug"])
    else:
        for folder in folders:
            list_hits(folder)
        score(waits)


if __name__ == "__main__":
    main()
