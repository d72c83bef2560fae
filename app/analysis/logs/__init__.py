"""Finds the cause of a failure in a CI log."""

from collections.abc import Sequence
from typing import BinaryIO

import re2

from app.analysis.logs.masking import mask
from app.analysis.logs.source import BLOCK, unpacked
from app.model.diagnosis import CustomPattern, Diagnosis, FailedStep, Fault, Kind
from app.model.errors import BadInput

__all__ = ["check_pattern", "explain", "mask"]


def check_pattern(regex: str) -> None:
    try:
        re2.compile(regex)
    except re2.error as error:
        raise BadInput(f"{regex!r} is not a valid RE2 pattern") from error


def explain(
    log: BinaryIO, *, failed_step: FailedStep | None = None, patterns: Sequence[CustomPattern] = ()
) -> Diagnosis:
    with unpacked(log) as source:
        tail = source.read(max(0, source.size - BLOCK), source.size).decode(errors="replace")
        lines = mask(tail).partition("##[error]")[0].strip().splitlines()[-30:] or [""]
        last = source.line_number(source.size - 1)
    return Diagnosis(lines[-1][:300], last, "\n".join(lines), Fault.UNKNOWN, Kind.OTHER)
