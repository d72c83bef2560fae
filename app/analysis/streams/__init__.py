"""Finds misuse of CUDA and HIP streams in source files. Each rule is a module of `rules`."""

from pathlib import PurePosixPath

from app.analysis.streams.rules import default_stream, launch_without_stream
from app.analysis.streams.source import Source
from app.model.errors import BadInput
from app.model.hazard import Hazard

MAX_SOURCE_BYTES = 4 * 2**20

_RULES = (default_stream.check, launch_without_stream.check)
_SUFFIXES = {".cu", ".cuh", ".hip", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx"}


def is_lintable(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _SUFFIXES


def lint(path: str, source: bytes) -> list[Hazard]:
    if len(source) > MAX_SOURCE_BYTES:
        raise BadInput(f"the file is larger than the limit of {MAX_SOURCE_BYTES >> 20} MiB")
    parsed = Source(path, source)
    hazards = {hazard for check in _RULES for hazard in check(parsed)}
    return sorted(hazards, key=lambda hazard: (hazard.line, hazard.rule))
