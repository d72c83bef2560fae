"""Finds the files that each library and program is built from, in the build's own records."""

from __future__ import annotations

import json
import mmap
import os
import re
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from .files import is_binary
from .maps import BACKEND, OPERATORS

MAX_PREPROCESSED_SOURCES = 200
MAX_TOOL_SECONDS = 120
_NOT_SEARCHED = {".git", "site-packages", "node_modules", "__pycache__"}
_UNKNOWN_HEADERS = "?"
_TORCH_REGISTRATION = (b"torch7Library", b"aoti_torch_library_")


class Build:
    """A graph from each output of a build to its inputs. Paths are absolute."""

    def __init__(self, root: Path, binaries: Collection[str]) -> None:
        self._root = root
        self._inputs: dict[str, set[str]] = defaultdict(set)
        self._linked: set[str] = set()  # the outputs whose command or rule is known
        self._binaries = {str(root / path) for path in binaries}
        outside = {top for path in self._binaries if (top := _cmake_folder(Path(path)))}
        tops = [root, *(top for top in outside if not top.is_relative_to(root))]
        databases = [file for top in tops for file in self._read_folder(top)]
        for database in databases:
            with suppress(OSError, ValueError, KeyError, TypeError):
                self._read_compile_commands(database)
        self._binaries |= {path for path in self._linked if is_binary(Path(path))}
        self._mentions: dict[str, set[str]] = {}

    def made(self, binary: str) -> bool:
        """Whether a binary elsewhere may be a copy of one that this build linked."""
        return any(Path(output).name == Path(binary).name for output in self._linked)

    def loaded_by(self, binary: str) -> set[str]:
        """List a binary, and those that it names and so may link, load or start."""
        found = [str(self._root / binary)]
        for file in found:
            if file not in self._mentions:
                self._mentions[file] = _named_in(file, self._binaries - {file})
            found += self._mentions[file].difference(found)
        return set(found)

    def sources_of(self, binary: str) -> list[str] | None:
        """List the project's files that a binary holds, or return None if that is not known."""
        pending = []
        for file in self.loaded_by(binary):
            # An installed library is a copy of the one that was linked.
            name = os.path.basename(file)
            linked = [output for output in self._linked if os.path.basename(output) == name]
            if not (outputs := linked or self._objects_by_symbols(file)):
                return None
            pending += outputs
        found = set(pending)
        for file in pending:
            pending += (more := self._inputs.get(file, set()) - found)
            found |= more
        lacks_inputs = any(file.endswith((".o", ".rsp")) for file in found - self._inputs.keys())
        if _UNKNOWN_HEADERS in found or lacks_inputs:
            return None
        inside = (Path(file) for file in found if Path(file).is_relative_to(self._root))
        return sorted(str(file.relative_to(self._root)) for file in inside)

    def torch_role(self, binary: str) -> str:
        """Say what a library, with those that it loads, registers with PyTorch, if anything."""
        files = [file for file in self.loaded_by(binary) if _holds(file, _TORCH_REGISTRATION)]
        if any(_holds(file, [b"\0aten\0"]) for file in files):
            return BACKEND
        return OPERATORS if files else ""

    def _objects_by_symbols(self, binary: str) -> list[str]:
        """Without a link command, use the names of source files that an unstripped binary has."""
        if not _named_in(binary, {"crtstuff.c"}) or _named_in(binary, {"<artificial>"}):
            return []
        compiled = {
            source
            for inputs in self._inputs.values()
            for source in inputs
            if re.search(r"\.(c|cc|cpp|cxx|cu|hip)$", source)
        }
        named = _named_in(binary, compiled)
        return [output for output, inputs in self._inputs.items() if inputs & named]

    def _read_folder(self, top: Path) -> Iterator[Path]:
        """Read the build files under a folder, and yield its compilation databases."""
        for name, folders, files in os.walk(top):
            folders[:] = set(folders) - _NOT_SEARCHED
            for file in (Path(name, file) for file in files):
                with suppress(OSError, ValueError):
                    if file.name == "compile_commands.json":
                        yield file
                    elif file.name == "build.ninja":
                        self._read_ninja(file.parent)
                    elif file.name == "link.txt" and file.parent.suffix == ".dir":
                        self._read_link_commands(file)
                    elif file.suffix == ".d":
                        self._read_depfile(os.fsdecode(file.read_bytes()), list(file.parents))

    def _read_depfile(self, text: str, folders: Sequence[Path]) -> None:
        """Read a Make rule. Its paths are relative to the first folder that has all its inputs."""
        target, _, rest = text.replace("\\\n", " ").partition("\n")[0].partition(": ")
        inputs = [word.replace("\\ ", " ") for word in re.findall(r"(?:\\ |\S)+", rest)]
        relative = [path for path in inputs if not os.path.isabs(path)]
        target = target.strip().replace("\\ ", " ")
        for wanted in ([target, *relative], relative):
            for folder in folders:
                if inputs and all((folder / path).exists() for path in wanted):
                    self._add(folder, target, inputs)
                    if is_binary(folder / target) and not target.endswith(".o"):
                        self._binaries.add(os.path.realpath(folder / target))
                    return

    def _read_link_commands(self, file: Path) -> None:
        folder = file.parents[2]  # of CMakeFiles/TARGET.dir/link.txt
        for words in map(shlex.split, os.fsdecode(file.read_bytes()).splitlines()):
            for listing in [word[1:] for word in words if word.startswith("@")]:
                words += shlex.split(os.fsdecode((folder / listing).read_bytes()))
            files = [word for word in words[1:] if re.search(r"^[^-].*\.(o|a|so[.\d]*)$", word)]
            if outputs := words[words.index("-o") + 1 :] if "-o" in words else files:
                self._linked.add(self._add(folder, outputs[0], files))

    def _read_ninja(self, folder: Path) -> None:
        rules = os.fsdecode((folder / "build.ninja").read_bytes()).replace("$\n", "")
        for outputs, inputs in re.findall(r"^build ((?:\$.|[^:])+): \S+(.*)", rules, re.MULTILINE):
            for output in _ninja_paths(outputs):
                paths = _ninja_paths(inputs.partition("||")[0])
                if output.endswith(".o"):  # Its headers are not in the rule.
                    paths.append(_UNKNOWN_HEADERS)
                self._linked.add(self._add(folder, output, paths))
        for block in _output_of(["ninja", "-t", "deps"], folder).split("\n\n"):
            heading, *lines = block.strip().split("\n")
            if heading.endswith("(VALID)"):
                output = self._add(folder, heading.rpartition(": #")[0], map(str.strip, lines))
                self._inputs[output].discard(_UNKNOWN_HEADERS)

    def _read_compile_commands(self, database: Path) -> None:
        """Ask the compiler for the headers of each source that has no depfile."""
        budget = MAX_PREPROCESSED_SOURCES
        for entry in json.loads(database.read_bytes()):
            folder = database.parent / entry["directory"]
            words = entry.get("arguments") or shlex.split(entry["command"])
            output = entry["file"] + ".o"
            if "-o" in words:
                output = words.pop(words.index("-o") + 1)
                words.remove("-o")
            known = self._inputs[self._add(folder, output, [])]
            if known and _UNKNOWN_HEADERS not in known:
                continue
            budget -= 1
            asks = [*words, "-MM", "-MF", "/dev/stdout", "-MT", output]
            known.clear()
            self._read_depfile(_output_of(asks, folder) if budget >= 0 else "", [folder])
            self._add(folder, output, [entry["file"], *[_UNKNOWN_HEADERS] * (not known)])

    def _add(self, folder: Path, output: str, inputs: Iterable[str]) -> str:
        output = os.path.realpath(folder / output)
        self._inputs[output].update(
            path if path == _UNKNOWN_HEADERS else os.path.realpath(folder / path)
            for path in inputs
            if not path.startswith("/usr/include/")
        )
        return output


def _cmake_folder(binary: Path) -> Path | None:
    return next((folder for folder in binary.parents if (folder / "CMakeCache.txt").exists()), None)


def _ninja_paths(text: str) -> list[str]:
    words = re.findall(r"(?:\$.|[^\s$])+", text)
    return [re.sub(r"\$(.)", r"\1", word) for word in words if word != "|"]


def _named_in(binary: str, files: Iterable[str]) -> set[str]:
    """Find the files whose names are in a binary. A library's version does not count."""
    found = set()
    for path in files:
        name = re.sub(r"(?<=\.so)[.\d]+$", "", Path(path).name)
        # A program's bare name may also be a function's, so only a path to it counts.
        wanted = [name] if "." in name else [f"/{name}\0", f"/{name} "]
        if _holds(binary, map(os.fsencode, wanted)):
            found.add(path)
    return found


def _holds(binary: str, texts: Iterable[bytes]) -> bool:
    try:
        with open(binary, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            return any(data.find(text) >= 0 for text in texts)
    except (OSError, ValueError):
        return False


def _output_of(command: Sequence[str], folder: Path) -> str:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=MAX_TOOL_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout)
