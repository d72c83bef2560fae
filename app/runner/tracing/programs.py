"""Says what a child process may read that the recorder cannot see."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence

from .dependencies import ANY_DATA, ANY_FILE, ANY_NATIVE, FILE, PARENT_VARIABLE

STARTUP_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")

_COMPILERS = ("cc", "c++", "gcc", "g++", "clang", "clang++", "nvcc", "hipcc", "ninja", "ld")
# These read no file of the project but those that they are given.
_TOOLS = (
    *("nvidia-smi", "amd-smi", "rocm-smi", "rocminfo", "ptxas", "cuobjdump", "nvdisasm"),
    *("uname", "ldconfig", "lscpu", "file", "which", "objdump", "cat", "echo", "sleep", "true"),
    *("false", "head", "tail", "wc", "cmp", "date", "hostname", "nproc", "getconf", "whoami"),
)


def dependencies_of(
    words: Sequence[str], folder: str, variables: Mapping[str, str], locate: Callable[[str], str]
) -> Iterator[str]:
    """List a command's dependencies. `locate` gives a file's path in the project, if it has one."""
    program = _find(words[0], folder, variables)
    name, start = os.path.basename(program), _first_line(program)
    if name.startswith("python") or (start.startswith(b"#!") and b"python" in start):
        flags = words[1:] if name.startswith("python") else os.fsdecode(start).split()[1:]
        if not _is_recorded(flags, variables):
            yield ANY_FILE
        return
    for word in (program, *words[1:]):
        file = os.path.join(folder, word.rpartition("=")[2])
        if os.path.isfile(file) and (path := locate(file)):
            yield FILE + path
    if start.startswith(b"\x7fELF") and locate(program):
        yield ANY_DATA
    elif name in _COMPILERS:
        yield ANY_NATIVE
    elif name not in _TOOLS:
        yield ANY_FILE


def _is_recorded(arguments: Sequence[str], variables: Mapping[str, str]) -> bool:
    """Whether a Python that starts with these loads our `sitecustomize`."""
    for previous, word in zip(["", *arguments], arguments):
        if word in ("-c", "-m") or not (word.startswith("-") or previous in ("-W", "-X")):
            break
        if word[:2] not in ("-W", "-X") and word.startswith("-") and set(word) & set("IES"):
            return False
    path = variables.get("PYTHONPATH", "").split(os.pathsep)
    return PARENT_VARIABLE in variables and STARTUP_FOLDER in path


def _find(program: str, folder: str, variables: Mapping[str, str]) -> str:
    if os.sep in program:
        return os.path.join(folder, program)
    found = (os.path.join(entry, program) for entry in os.get_exec_path(variables))
    return next(filter(os.path.isfile, found), program)


def _first_line(program: str) -> bytes:
    try:
        with open(program, "rb") as file:
            return file.readline(256)
    except OSError:
        return b""
