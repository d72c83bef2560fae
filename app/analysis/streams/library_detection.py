"""Decides whether a file is part of a library or of a standalone program, from nearby files.

A program may keep to the default stream. A library may not, as its caller can use another one.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Mapping

from app.analysis.files.text import decode

MAX_NEIGHBOURS = 8
MAX_MANIFESTS = 4
MAX_CONTEXT_FILE_BYTES = 2**20

MAIN = re.compile(r"(?:int|void|auto)\s+w?main\s*\(")

_TEST_PATH = re.compile(
    r"(?i)(?:^|[/_])(?:(?:unit)?tests?|testing|gtests?|bench(?:marks?)?)(?:/|_[^/]*$|\.\w+$)"
)
_EXAMPLE_PATH = re.compile(r"(?i)(?:^|/)(?:samples|examples?|demos?|tutorials?)/")
_COMPILED = (".cu", ".cpp", ".cc", ".cxx", ".c", ".hip")
_MANIFESTS = ("setup.py", "pyproject.toml", "requirements.txt", "cmakelists.txt")
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)(?:\*/|\Z)")
_BINDING = re.compile(
    r"#\s*include\s*[<\"](?:torch/|ATen/|c10/|tensorflow/|xla/|NvInfer|paddle/|raft/|rmm/)"
    r"|getCurrent(?:CUDA|HIP)Stream"
)
_STREAM = re.compile(r"(?:cuda|hip)Stream_t")
_FRAMEWORK = re.compile(
    r"(?<![a-z])(?:(?:py|lib)?torch|cupy|jax|tensorflow|tensorrt|onnxruntime|paddle|rmm)(?![a-z])",
    re.IGNORECASE,
)


def is_program_path(path: str) -> bool:
    """Whether a path is that of a test, benchmark or example, which owns its process."""
    return is_test_path(path) or bool(_EXAMPLE_PATH.search(path))


def is_test_path(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def context_files(folder: str, names_in: Callable[[str], Collection[str]]) -> list[str]:
    """Choose the nearby sources and build files that `is_library` should read for a folder.

    `names_in` lists a folder's files. The root is "".
    """
    parent = posixpath.dirname(folder)
    neighbours = _sources(folder, names_in)[:MAX_NEIGHBOURS]
    if folder:
        neighbours += [path for path in _sources(parent, names_in) if _is_entry_point(path)]
    manifests = []
    while True:
        names = sorted(name for name in names_in(folder) if name.lower() in _MANIFESTS)
        manifests += [posixpath.join(folder, name) for name in names]
        if not folder:
            return neighbours[: MAX_NEIGHBOURS + 1] + manifests[-MAX_MANIFESTS:]
        folder = posixpath.dirname(folder)


def is_library(files: Mapping[str, bytes]) -> bool:
    """Whether these files show a library. Sources outrank build files, and the default is no."""
    code = "\n".join(
        _COMMENT.sub("", decode(data)) for path, data in files.items() if _is_compiled(path)
    )
    if _BINDING.search(code):
        return True
    if MAIN.search(code):
        return False
    manifests = (decode(data) for path, data in files.items() if not _is_compiled(path))
    return bool(_STREAM.search(code)) or any(
        _FRAMEWORK.search(re.sub("#.*", "", text)) for text in manifests
    )


def _sources(folder: str, names_in: Callable[[str], Collection[str]]) -> list[str]:
    names = [name for name in names_in(folder) if _is_compiled(name) and not is_program_path(name)]
    paths = [posixpath.join(folder, name) for name in names]
    # Entry points and bindings are seldom in `.cu` files.
    return sorted(
        paths, key=lambda path: (not _is_entry_point(path), path.lower().endswith(".cu"), path)
    )


def _is_compiled(path: str) -> bool:
    return path.lower().endswith(_COMPILED)


def _is_entry_point(path: str) -> bool:
    return "main" in posixpath.basename(path).lower()
