"""Times the linter against a bare parse: ./run bench lint_speed CHECKOUTS

CHECKOUTS is the folder that `lint_accuracy` takes. The repository's corpus commit is checked out
in a temporary folder. Each time is the best of several runs; the linter's include its start-up.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import tree_sitter_cuda
import tree_sitter_python
from tree_sitter import Language, Parser

from app.cli.lint_files import git, sources_in
from benchmarks.lint_accuracy import LABELS, clone_of

RUNS = 3
LAUNCH = "void f(float* x, cudaStream_t stream) { k<<<1, 1>>>(x); }\n"
BLOCK = "def f(x, s):\n    with torch.cuda.stream(s):\n        y = x @ x\n    return y.sum()\n"
COPY = "cudaMemcpyAsync(h, d, 4, cudaMemcpyDeviceToHost, stream); cudaMemset(d, 0, 4);\n"
TABLE = "int table[] = {\n" + "0x1f, 0x2e, 0x3d, 0x4c,\n" * 220_000 + "};"
BUSY = f"void f() {{ k<<<1, 1, 0, stream_>>>(x); k<<<1, 1>>>(x); {COPY} use(h[0]); }}\n"
HOSTILE = {
    "table.cu": LAUNCH + TABLE,
    "near_limit.cu": BUSY * 950 + TABLE,
    "near_limit.py": BLOCK * 1450,
    "one_line.cu": LAUNCH + "int table[] = {" + "1," * 2_600_000 + "};",
    "functions.cu": LAUNCH.replace("1, 1", "1, 1, 0, stream") * 72_000,
    "hits.cu": LAUNCH * 90_000,
    "one_function.cu": "void f(cudaStream_t stream) {\n" + COPY * 65_000 + "}",
    "brackets.cu": LAUNCH + "int x = " + "(" * 10_000 + "1" + ")" * 10_000 + ";",
    "latin1.cu": "// caf\xe9\n" + LAUNCH,
    "table.py": BLOCK + "TABLE = [\n" + "0x1f, 0x2e, 0x3d, 0x4c,\n" * 220_000 + "]",
    "functions.py": BLOCK * 65_000,
    "brackets.py": BLOCK + "x = " + "[" * 10_000 + "]" * 10_000,
}


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s ({self.cpu_seconds:.2f} s of CPU)"


def best(work: Callable[[], object], runs: int = RUNS) -> Timing:
    def once() -> Timing:
        start, cpu = time.perf_counter(), _cpu_seconds()
        work()
        return Timing(time.perf_counter() - start, _cpu_seconds() - cpu)

    return min(once() for _ in range(runs))


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def lint(path: Path) -> str:
    command = [sys.executable, "-m", "app", "lint", "--format", "json", str(path)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 2:
        return done.stderr.strip().rpartition(": ")[2]
    return f"{len(json.loads(done.stdout))} hits"


def compare_with_parser(tree: Path) -> None:
    files = {Path(name): Path(name).read_bytes() for name in sources_in(str(tree))}
    cuda = Parser(Language(tree_sitter_cuda.language()))
    python = Parser(Language(tree_sitter_python.language()))

    def parse() -> None:
        for path, data in files.items():
            (python if path.suffix == ".py" else cuda).parse(data)

    parsing, linting = best(parse), best(lambda: lint(tree))
    lines = sum(data.count(b"\n") for data in files.values())
    print(f"{len(files):,} files, {lines:,} lines")
    print(f"tree-sitter, one core {parsing}")
    ratio = linting.cpu_seconds / parsing.cpu_seconds
    print(f"warpwatch lint        {linting}: {ratio:.2f} of the parse's CPU time")
    kernels = sorted(
        (path for path in files if path.suffix == ".cu" and b"Stream" in files[path]),
        key=lambda path: len(files[path]),
    )
    if not kernels:
        return
    for label, path in (("median", kernels[len(kernels) // 2]), ("largest", kernels[-1])):
        timing = best(lambda path=path: lint(path), runs=5)  # type: ignore[misc]
        print(f"{label + ' .cu file':21} {timing}: {len(files[path].splitlines()):,} lines")


def try_hostile_file(path: Path, text: str) -> None:
    path.write_text(text, "latin-1")
    results: list[str] = []
    timing = best(lambda: results.append(lint(path)), runs=1)
    print(f"{path.name:15} {len(text) / 1e6:.1f} MB {timing}: {results[0]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--labels", type=Path, default=LABELS)
    parser.add_argument("--repo", default="pytorch/FBGEMM")
    args = parser.parse_args()
    clone = clone_of(args.checkouts, args.repo) or sys.exit(f"no clone of {args.repo}")
    trees = json.loads(args.labels.read_text())["clean"] if args.labels.exists() else []
    commit = next((tree["commit"] for tree in trees if tree["repo"] == args.repo), "HEAD")
    with TemporaryDirectory() as folder:
        git(folder, "clone", "--shared", "--no-checkout", str(clone.resolve()), "tree")
        git(Path(folder, "tree"), "checkout", "--detach", commit)
        compare_with_parser(Path(folder, "tree"))
        for name, text in HOSTILE.items():
            try_hostile_file(Path(folder, name), text)


if __name__ == "__main__":
    main()
