"""`warpwatch lint`: find CUDA stream misuse in files and folders."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from app.analysis.streams import MAX_SOURCE_BYTES, is_lintable, lint
from app.cli.inputs import opened
from app.model.hazard import Hazard


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a source file or a folder")
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(args: argparse.Namespace) -> int:
    hazards = [hazard for name in _files(args.paths) for hazard in _lint_file(name)]
    if args.format == "json":
        print(json.dumps([asdict(hazard) for hazard in hazards]))
    else:
        for hazard in hazards:
            advice = f" Use {hazard.fix}." if hazard.fix else ""
            print(f"{hazard.path}:{hazard.line}: {hazard.rule}: {hazard.message}{advice}")
    return 1 if hazards else 0


def _files(names: list[str]) -> Iterator[str]:
    for name in names:
        if Path(name).is_dir():
            found = sorted(Path(name).rglob("*"))
            yield from (str(path) for path in found if is_lintable(path.name) and path.is_file())
        else:
            yield name


def _lint_file(name: str) -> list[Hazard]:
    with opened(name) as file:
        return lint(name, file.read(MAX_SOURCE_BYTES + 1))
