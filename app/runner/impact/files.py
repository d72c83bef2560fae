"""Tells the kinds of file apart by their paths."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

from . import maps


def _named(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{pattern})$")


# These decide how the project is built, installed or tested.
CONFIGURATION = _named(
    r"conftest\.py|setup\.(py|cfg)|pyproject\.toml|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py"
    r"|(site|user)customize\.py|MANIFEST\.in|[^/]*(requirements|constraints)[^/]*\.(txt|in)"
    r"|requirements/.*|[^/]*\.lock|[^/]*-lock\.\w+|pylock\.[^/]*|Pipfile|environment[^/]*\.ya?ml"
    r"|CMakeLists\.txt|CMake\w*Presets\.json|[^/]*\.(cmake|mk|bzl|bazel)|(GNUm|M|m)akefile"
    r"|meson\.build|BUILD|WORKSPACE|Cargo\.toml|Dockerfile[^/]*|\.gitmodules|\.gitattributes"
    r"|\.github/(workflows|actions)/.*|action\.ya?ml"
)
# Prose matters only to the tests that were seen to read it.
PROSE = re.compile(
    r"^(?!(.*/)?(tests?|testing|\w*data|fixtures|templates)/)(.*\.(md|rst|adoc)"
    r"|(.*/)?(LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE(S|LOG)|README|CODEOWNERS)(\.txt)?"
    r"|docs?/.*\.(png|jpe?g|gif|svg|ico|css))$"
)
NATIVE = _named(r"[^/]*\.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hxx|hip|inl|inc|ipp|tpp)")
IN_TEST_FOLDER = _named(r"(tests?|testing)/[^/]+/.*")
TEST_MODULE = _named(r"test_[^/]*\.py|[^/]*_test\.py")
_BY_PRODUCT = re.compile(
    r"(^|/)(__pycache__|\.\w+_cache|\.(hypothesis|benchmarks|eggs|tox|nox|idea|vscode)|htmlcov"
    r"|[^/]*\.egg-info|warpwatch-results|\.warpwatch-upload|build/(lib|temp|bdist)[^/]*)/"
    r"|(^|/)(\.coverage(\.[^/]*)?|\.testmondata[^/]*|compile_commands\.json|\.DS_Store)$"
    r"|(^|/)(coverage\.(xml|json|lcov)|junit[^/]*\.xml)$|^dist/[^/]*\.(whl|tar\.gz)$"
    r"|\.(pyc|o|d|a|so(\.\d+)*)$|^([^/]*\.(log|prof|swp)|nohup\.out)$"
)
_REPORT = re.compile(rb"<(testsuites?|coverage)\b")
_GENERATED_FOLDER_MARKS = (
    *("CMakeCache.txt", "build.ninja", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"),
    "warpwatch-manifest.json",
)


def is_by_product(root: Path, path: str, own: Collection[str] = ()) -> bool:
    """Whether an untracked file is a cache, a build's output, or one of the runner's `own`."""
    if _BY_PRODUCT.search(path) or any(f"{path}/".startswith(f"{name}/") for name in own):
        return True
    folders = list(Path(path).parents)[:-1]
    if any(_is_generated(root / folder) for folder in folders):
        return True
    is_report = path.endswith(".xml") and not IN_TEST_FOLDER.search(path)
    return bool(_REPORT.search(_start_of(root / path))) if is_report else maps.is_map(root / path)


@cache
def _is_generated(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in _GENERATED_FOLDER_MARKS)


def is_binary(file: Path) -> bool:
    return _start_of(file).startswith(b"\x7fELF")


def _start_of(file: Path) -> bytes:
    try:
        with open(file, "rb") as opened:
            return opened.read(256)
    except OSError:
        return b""
