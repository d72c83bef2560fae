"""Recording and selecting, with real pytest and git. Each seeded fault must select its tests."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import chdir
from functools import cache
from pathlib import Path

import pytest

from app.runner.impact.choosing import choose
from tests.runner.conftest import Host
from tests.support.programs import program

pytestmark = pytest.mark.slow

PROJECT = {
    "README.md": "Kernels\n",
    "notes.cfg": "unread\n",
    "conftest.py": """
        import pytest
        from lib import core

        @pytest.fixture(scope="session")
        def model():
            yield core.build_model()
            core.release()
    """,
    "compiler.py": """
        import inspect

        def jit(function):  # Like Triton's, it reads the source and never calls the function.
            source = inspect.getsource(function)
            return lambda: len(source)
    """,
    "data/table.txt": "3\n",
    "data/on_import.txt": "4\n",
    "data/cached.txt": "5\n",
    "data/cases/a.txt": "a\n",
    "lib/__init__.py": "",
    "lib/settings.py": "WIDTH = 8\nDEPTH = 2\n",
    "lib/lazy.py": "LATE = 6\ndef unused(x=0): pass\n",
    "lib/tool.py": """
        def main():
            return 'tool'

        def spare(): return 'spare'

        if __name__ == '__main__':
            print(main())
    """,
    "lib/kernels.py": """
        from compiler import jit

        BLOCK = 64

        @jit
        def inner():
            return BLOCK + 1

        @jit
        def outer():
            return inner() + 2

        @jit
        def other():
            return 33

        def launch():
            return outer()
    """,
    "lib/core.py": """
        import functools
        import os
        from dataclasses import dataclass
        from pathlib import Path

        from lib.settings import WIDTH as W

        os.environ["MODE"] = "fast"
        AREA = W * W
        ON_IMPORT = int(Path("data/on_import.txt").read_text())
        HANDLERS = {}
        _loaded = None

        def squares():
            return [n * n for n in range(3)]

        SQUARES = squares()

        def register(name):
            def add(function):
                HANDLERS[name] = function
                return function
            return add

        @register("relu")
        def relu():
            return "relu"

        def handlers():
            return sorted(HANDLERS)

        def add(a, b=10):
            try:
                return a + b
            except TypeError:
                return None

        def area():
            return AREA

        @dataclass
        class Shape:
            rank: int = 2

        class Base:
            def name(self):
                return "base"

        class Child(Base):
            pass

        def build_model():
            return "model"

        def release():
            return "released"

        def probe():
            return 70 + int(Path("data/cached.txt").read_text())

        @functools.lru_cache
        def capability():
            return probe()

        def load():
            return "weights"

        def weights():
            global _loaded
            if _loaded is None:
                _loaded = load()
            return _loaded

        def in_thread():
            return "thread"

        def in_fork():
            return "fork"
    """,
    "test_lib.py": """
        import multiprocessing, os, shutil, subprocess, sys
        from concurrent.futures import ThreadPoolExecutor
        from pathlib import Path
        import pytest
        from lib import core, kernels

        def test_add(): assert core.add(1) == 11 and core.add("") is None
        def test_area(): assert core.area() == 64
        def test_squares(): assert core.SQUARES == [0, 1, 4]
        def test_handlers(): assert core.handlers() == ["relu"]
        def test_shape(): assert core.Shape().rank == 2
        def test_child(): assert core.Child().name() == "base"
        def test_model_1(model): assert model
        def test_model_2(request): assert request.getfixturevalue("model")
        def test_table(): assert Path("data/table.txt").read_text() == "3\\n"
        def test_cases(): assert os.listdir("data/cases") == ["a.txt"]
        def test_on_import(): assert core.ON_IMPORT == 4
        def test_cached_1(): assert core.capability()
        def test_cached_2(): assert core.capability() == 75
        def test_weights_1(): assert core.weights()
        def test_weights_2(): assert core.weights() == "weights"
        def test_launch(): assert kernels.launch()
        def test_other(): assert kernels.other()
        def test_lazy_1(): import lib.lazy
        def test_lazy_2(): from lib.lazy import LATE; assert LATE == 6
        def test_thread(): assert ThreadPoolExecutor().submit(core.in_thread).result()
        def test_tool(): assert subprocess.check_output([sys.executable, "-m", "lib.tool"])
        def test_fork():
            process = multiprocessing.get_context("fork").Process(target=core.in_fork)
            process.start()
            process.join()
        @pytest.mark.skipif(False, reason="no GPU")
        def test_last(tmp_path):
            (tmp_path / "build").mkdir()
            shutil.rmtree(tmp_path)
    """,
    "lib/models.py": """
        import random

        MODELS = {}

        def seed():
            random.seed(1)

        SEEDED = seed()

        def __getattr__(name):
            raise AttributeError(name)

        class Model:
            layers = 1

            def __init_subclass__(cls):
                MODELS[cls.__name__] = cls

            def depth(self):
                return self.layers

        class Small(Model):
            layers = 2

        def tune():
            return 5

        class Device:
            def __init__(self):
                self._tuned = None

            def tuned(self):
                if self._tuned is None:
                    self._tuned = tune()
                return self._tuned

        DEVICE = Device()

        def doubled(function):
            def wrapper():
                return 2 * function()
            return wrapper

        @doubled
        def one():
            return 1

        class Plain:
            width = 3

            def describe(self):
                return "plain"
    """,
    "test_models.py": """
        from lib.models import DEVICE, MODELS, Model, Plain, one

        def test_registry(): assert MODELS["small".title()]().depth() == 2
        def test_tuned_1(): assert DEVICE.tuned()
        def test_tuned_2(): assert DEVICE.tuned() == 5
        def test_wrapped(): assert one() == 2
        def test_parent(): assert Model().depth() == 1
        def test_width(): assert Plain().width == 3
        def test_describe(): assert Plain().describe()
    """,
    "lib/_version.py": "__version__ = version = '1.0'\n__commit_id__ = commit_id = 'g1'\n",
    "lib/paths.py": """
        import contextlib

        from lib import _version

        LIMIT = 10
        assert LIMIT > 1

        def clamp(x):
            if x < 0:
                return 0
            try:
                x = min(x, 99)
            except TypeError:
                return None
            if x > 5:
                return x % LIMIT
            return x

        def scaled(factor):
            factor *= 2
            return lambda x: x * factor

        double = scaled(1)

        def remembered(function):
            results = {}
            def wrapper():
                if not results:
                    results[0] = function() + 100
                return results[0]
            return wrapper

        @remembered
        def answer():
            return 1

        def factory():
            from compiler import jit
            @jit
            def kernel():
                return LIMIT + 7
            return kernel

        def documented(size=3):
            '>>> clamp(-LIMIT)\\n0'
    """,
    "test_paths.py": """
        import inspect
        from lib import paths

        CHECKED = [paths.documented]

        def test_low(): assert paths.clamp(-1) == 0
        def test_middle(): assert paths.clamp(3) == 3
        def test_high(): assert paths.clamp(17) == 7
        def test_double(): assert paths.double(2) == 4
        def test_answer_1(): assert paths.answer()
        def test_answer_2(): assert paths.answer() == 101
        def test_factory(): assert paths.factory()()
        def test_inspected(): assert "=3" in str(inspect.signature(CHECKED[0]))
    """,
    "lib/plugins.py": """
        import collections.abc
        import functools

        class Registry:
            def __init__(self):
                self._entries = {}

            def enter(self, name, entry):
                self._entries[name] = entry

            def find(self, name):
                return self._entries[name]

        PLUGINS = Registry()
        SIZES = {}

        def plugin(name):
            def decorate(function):
                PLUGINS.enter(name, function)
                return function
            return decorate

        @plugin("zip")
        def compress(): pass

        def fill(table, size):
            table["block"] = size

        fill(SIZES, 16)

        class Printer:
            def visit(self, kind):
                return getattr(self, "visit_" + kind)()

            def visit_name(self):
                return "printed"

        @functools.cache
        def printed():
            return Printer().visit("na" + "me")

        class Token:
            weight = 1

        collections.abc.Sized.register(Token)
        ALIAS = SIZES
        ALIAS["grid"] = 4
        OFFSET = 5

        def shifted():
            return OFFSET

        shifted.__code__ = shifted.__code__.replace(co_name="renamed")

        class Style:
            def __init__(self):
                self._code = None

            def code(self):
                if self._code is None:
                    self._code = "bold"
                return self._code

        DEFAULT = Style()

        def template():
            import engine
            return engine.load("data/page.txt")

        def is_token(thing):
            return isinstance(thing, Token)
    """,
    "data/page.txt": "page",
    "site-packages/engine.py": "import functools\nload = functools.cache(lambda f: open(f).read())",
    "lib/other/__init__.py": "from .settings import WIDTH\n",
    "lib/other/page.py": "from . import WIDTH\nHALF = WIDTH // 2\n",
    "lib/other/settings.py": "WIDTH = 80\n",
    "test_plugins.py": """
        import sys
        from lib import plugins
        from lib.other import page, settings

        sys.path.append("site-packages")

        def test_plugin(): assert plugins.PLUGINS.find("zip")
        def test_sizes(): assert plugins.SIZES["block"] == 16
        def test_printed_1(): assert plugins.printed()
        def test_printed_2(): assert plugins.printed() == "printed"
        def test_token(): assert vars(plugins.Token)["wei" + "ght"] == 1
        def test_no_token(): assert not plugins.is_token(1)
        def test_shifted(): assert plugins.shifted() == 5
        def test_style_1(): assert plugins.DEFAULT.code()
        def test_style_2(): assert plugins.Style() and plugins.DEFAULT.code() == "bold"
        def test_page_1(): assert plugins.template()
        def test_page_2(): assert plugins.template() == "page"
        def test_half(): assert page.HALF == 40
        def test_namesake(): assert settings.WIDTH == 80
    """,
    "test_reflection.py": """
        from lib import settings

        def test_reflection(): assert getattr(settings, "depth".upper()) == 2
    """,
}
EVERYTHING = "everything"
CORE, PATHS, PLUGINS = "lib/core.py", "lib/paths.py", "lib/plugins.py"
CLAMPS = "high lib.paths.documented low middle"
# What is in brackets is selected only by the profiler, which sees neither lines nor statements.
CHANGES = [
    (CORE, "a + b", "a - b", "add"),
    (CORE, "b=10", "b=11", "add"),
    (CORE, "def area():", "# A comment\ndef area(  ):", ""),
    (CORE, "def area():", "def unused(): pass\ndef area():", ""),
    (CORE, "n * n", "n + n", "squares"),
    (CORE, '@register("relu")', '@register("gelu")', "handlers"),
    (CORE, "def handlers", '@register("new")\ndef new(): pass\ndef handlers', "handlers"),
    (CORE, "rank: int = 2", "rank: int = 3", "shape"),
    (CORE, "    pass", "    def name(self): pass", "child"),
    (CORE, '"model"', "None", "model_1 model_2"),
    (CORE, '"released"', "1 / 0", "model_1 model_2"),
    (CORE, "70 +", "80 +", "cached_1 cached_2"),
    (CORE, 'return "weights"', "return 1", "weights_1 weights_2"),
    (CORE, '"thread"', "None", "thread"),
    (CORE, '"fork"', "None", "fork"),
    (CORE, '"fast"', '"slow"', EVERYTHING),
    (CORE, "import functools", "from __future__ import annotations\nimport functools", EVERYTHING),
    (CORE, "def area():", "def area(:", EVERYTHING),
    ("lib/settings.py", "8", "9", "area reflection"),
    ("lib/settings.py", "2", "3", "reflection"),
    ("lib/_version.py", "'g1'", "'g2'", ""),
    (PATHS, "import contextlib", "", ""),
    (PATHS, "return 0", "return 1", "[high] lib.paths.documented low [middle]"),
    (PATHS, "x % LIMIT", "x", "high [lib.paths.documented] [low] [middle]"),
    (PATHS, "return None", "return -1", "high [lib.paths.documented] [low] middle"),
    (PATHS, "LIMIT = 10", "LIMIT = 9", "factory high lib.paths.documented [low] [middle]"),
    (PATHS, "return x % LIMIT", "yield x", CLAMPS),
    (PATHS, "return x % LIMIT", "min = 1", CLAMPS),
    (PATHS, "*= 2", "*= 3", "double"),
    (PATHS, "+ 100", "+ 200", "answer_1 answer_2"),
    (PATHS, "+ 7", "+ 8", "factory"),
    (PATHS, "size=3", "size=4", "inspected"),
    (PATHS, "n0", "n1", "inspected lib.paths.documented"),
    (PLUGINS, '"zip"', '"tar"', "plugin"),
    (PLUGINS, "16", "32", "sizes"),
    (PLUGINS, "= size", "= 0", "sizes"),
    (PLUGINS, '"printed"', "None", "printed_1 printed_2"),
    (PLUGINS, "weight = 1", "weight = 2", "token"),
    (PLUGINS, "class Token:", "class Token(int):", "no_token token"),
    (PLUGINS, '"grid"] = 4', '"block"] = 4', "sizes"),
    (CORE, "import os", "import os, atexit\natexit.register(print)", EVERYTHING),
    (PLUGINS, "OFFSET = 5", "OFFSET = 6", "shifted"),
    (PLUGINS, '"bold"', '"thin"', "style_1 style_2"),
    ("data/page.txt", "page", "other", "page_1 page_2"),
    ("lib/other/settings.py", "80", "81", "half namesake"),
    ("lib/models.py", "layers = 2", "layers = 3", "registry"),
    ("lib/models.py", "width = 3", "width = 4", "describe width"),
    ("lib/models.py", "seed(1)", "seed(2)", EVERYTHING),
    ("lib/models.py", "raise AttributeError", "raise KeyError", EVERYTHING),
    ("lib/models.py", "return 5", "return 6", "tuned_1 tuned_2"),
    ("lib/models.py", "2 * function", "3 * function", "wrapped"),
    ("lib/models.py", "@doubled", "", "wrapped"),
    ("lib/lazy.py", "6", "7", "lazy_1 lazy_2"),
    ("lib/lazy.py", "x=0", "x=UNDEFINED", "lazy_1"),
    ("lib/lazy.py", "pass", "nonlocal y", EVERYTHING),
    ("lib/tool.py", "'tool'", "1 / 0", "tool"),
    ("lib/tool.py", "'spare'", "None", ""),
    ("lib/tool.py", "print(main())", "pass", "tool"),
    ("lib/kernels.py", "+ 1", "+ 5", "launch"),
    ("lib/kernels.py", "64", "32", "launch"),
    ("lib/kernels.py", "33", "34", "other"),
    ("lib/new.py", "", "def new(): pass", ""),
    ("data/table.txt", "3", "4", "table"),
    ("data/on_import.txt", "4", "5", "on_import"),
    ("data/cached.txt", "5", "6", "cached_1 cached_2"),
    ("data/cases/b.txt", "", "b", "cases"),
    ("test_lib.py", "== 64", "== 65", "area"),
    ("test_lib.py", "skipif(False", "skipif(True", "last"),
    ("README.md", "Kernels", "Fast kernels", ""),
    ("notes.cfg", "unread", "edited", EVERYTHING),
    ("results.xml", "", "<testsuites/>", ""),
    ("pytest.log", "", "passed", ""),
    ("build/lib/lib/core.py", "", "print()", ""),
    ("weights.bin", "", "new", EVERYTHING),
    ("conftest.py", "import pytest", "import pytest, os", EVERYTHING),
    ("uv.lock", "", "version = 1", EVERYTHING),
    (".github/workflows/ci.yml", "", "on: push", EVERYTHING),
]


def git(host, *arguments):
    identity = "-c", "user.name=a", "-c", "user.email=a@example.com"
    subprocess.run(
        ["git", *identity, *arguments], cwd=host.project, check=True, capture_output=True
    )


def commit(host, files):
    for name, text in files.items():
        host.write(name, text)
    if not (host.project / ".git").exists():
        git(host, "init")
        (host.bin / "git").symlink_to(shutil.which("git"))
    git(host, "add", *files)
    git(host, "commit", "-m", "Change")


def edit(host, path, old, new):
    file = host.project / path
    text = file.read_text() if old else ""
    assert old in text
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text.replace(old, new, 1))


def selected(host, since="HEAD"):
    with chdir(host.project):
        choice = choose([Path("../map")], since, [])
    names = (
        test.rpartition("::")[2].removeprefix("test_").removesuffix("_value")
        for test in choice.reasons
    )
    assert "cannot be read" not in choice.everything
    return EVERYTHING if choice.everything else " ".join(sorted(names))


RECORD, SELECT = ["--record", "../map"], ["--select", "../map", "--since", "HEAD"]


def use_profiler(host):
    """Python 3.11 without ctypes records as 3.9 and 3.10 do."""
    (host.bin / "_ctypes.py").write_text("raise ImportError")
    host.env["PYTHONPATH"] = str(host.bin)
    return sys.version_info < (3, 12)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return cache(lambda recording: record(tmp_path_factory.mktemp("selection"), recording))


def record(folder, recording):
    host = Host(folder, None)
    del host.env["PYTHONPATH"]
    host.has_profiler = recording == "profiler" and use_profiler(host)
    commit(host, PROJECT)
    workers = ["-p", "xdist", "-n2", "--dist=loadfile"] * (recording == "workers")
    done = host.pytest(
        "--doctest-modules",
        *workers,
        "--ignore=lib/lazy.py",
        "--ignore=site-packages",
        options=RECORD,
    )
    assert done.returncode == 0, done.stdout
    return host


@pytest.fixture
def base(recorded, recording):
    yield (host := recorded(recording))
    git(host, "reset", "--hard")
    git(host, "clean", "-fd")


def recordings_and_changes():
    """With the profiler and with workers, CI tries only a sample of the changes."""
    for recording in "default", "profiler", "workers":
        for number, change in enumerate(CHANGES):
            is_sampled = recording == "default" or number % 6 == 0
            marks = () if is_sampled else pytest.mark.long
            yield pytest.param(recording, change, marks=marks, id=f"{recording}-{change[2]}")


@pytest.mark.parametrize(("recording", "change"), list(recordings_and_changes()))
def test_change_selects_the_tests_that_it_can_affect(base, change):
    path, old, new, expected = change
    edit(base, path, old, new)
    expected = re.sub(r"[][]" if base.has_profiler else r"\[.*?]", "", expected)
    assert selected(base).split() == expected.split()


@pytest.fixture
def small(host):
    del host.env["PYTHONPATH"]
    tests = "import lib\ndef test_{0}_value(): assert lib.{0}() == {1}\n"
    files = {"test_a.py": tests.format("a", 1), "test_b.py": tests.format("b", 2)}
    commit(host, {"lib.py": "def a():\n    return 1\ndef b():\n    return 2\n", **files})
    return host


def test_shards_maps_merge_and_the_new_test_runs_first(small):
    for shard in "12":
        small.pytest(options=["--record", f"../map{shard}", "--shard", f"{shard}/2"])
    assert small.runner("merge", "../map1", "../map2", "--output", "../map").returncode == 0
    recorded = (small.project / "../map").read_bytes()
    idle = small.pytest(options=SELECT)
    assert (idle.returncode, small.outcomes) == (0, {})
    assert "nothing to run" in idle.stdout

    edit(small, "lib.py", "return 2", "return 30")
    small.write("test_z.py", "def test_new(): pass")
    assert small.pytest(options=SELECT).returncode == 1
    assert list(small.outcomes.items()) == [("test_new", "passed"), ("test_b_value", "failed")]
    assert (small.project / "../map").read_bytes() == recorded
    explained = json.loads(small.runner("select", *SELECT, "--json").stdout)
    assert explained["selected"] == [
        {"test": "test_b.py::test_b_value", "reason": "it depends on lib.py"}
    ]

    shadow = small.pytest(options=[*SELECT, "--shadow"])
    assert len(small.outcomes) == 3
    assert "would have left out 1 of 3 tests" in shadow.stdout


def test_old_map_adds_later_commits_and_failures_on_base(small):
    commit(small, {"test_c.py": "def test_c(): assert False"})
    small.pytest(options=RECORD)
    commit(small, {"lib.py": "def a():\n    return 10\ndef b():\n    return 2\n"})
    assert selected(small) == "a c"
    edit(small, "lib.py", "10", "1")
    assert selected(small) == "a c"


def test_doubt_runs_everything(small, tmp_path):
    small.pytest(options=RECORD)
    assert selected(small, since="0" * 40) == EVERYTHING
    (tmp_path / "packages/triton-3.0.dist-info").mkdir(parents=True)
    small.env["PYTHONPATH"] = str(tmp_path / "packages")
    assert "triton-3.0" in small.pytest(options=SELECT).stdout
    assert len(small.outcomes) == 2

    whole = (tmp_path / "map").read_bytes()
    foreign = json.loads(gzip.decompress(whole)) | {"commit": "1" * 40}
    for content in (
        b"",
        whole[:-9],
        b"{}",
        *map(gzip.compress, (b"[]", json.dumps(foreign).encode())),
    ):
        (tmp_path / "map").write_bytes(content)
        assert selected(small) == EVERYTHING
    (tmp_path / "map").write_bytes(gzip.compress(json.dumps(foreign | {"format": 1}).encode()))
    assert "another version of warpwatch" in small.runner("select", *SELECT).stdout
    (tmp_path / "map").unlink()
    assert "running every test, because there is no map" in small.pytest(options=SELECT).stdout
    assert len(small.outcomes) == 2


def test_program_that_cannot_be_seen_into_always_runs(small):
    run = "import subprocess, sys\ndef test_blind(): subprocess.run([sys.executable, '-I', '-V'])"
    commit(small, {"test_c.py": run})
    small.pytest(options=RECORD)
    edit(small, "lib.py", "return 2", "return 3")
    assert selected(small) == "b blind"


@pytest.mark.parametrize("has_profiler", [False, True])
def test_recording_is_hidden_from_a_tests_own_profiler(small, has_profiler):
    profiled = """
        import sys, lib
        def test_profiled():
            calls, earlier = [], sys.getprofile()
            sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_name))
            lib.b()
            sys.setprofile(earlier)
            assert lib.a() and set(calls) == {"b", "test_profiled"}
    """
    commit(small, {"test_c.py": profiled})
    if has_profiler:
        use_profiler(small)
    assert small.pytest(options=RECORD).returncode == 0
    edit(small, "lib.py", "return 2", "return 3")
    assert selected(small) == "b profiled"


def test_server_counts_for_the_tests_that_it_outlives(small):
    server = """
        import subprocess, sys
        import pytest

        @pytest.fixture(scope="module")
        def server():
            code = "import sys, lib\\nfor line in sys.stdin: print(lib.b(), flush=True)"
            pipe = subprocess.PIPE
            with subprocess.Popen([sys.executable, "-c", code], stdin=pipe, stdout=pipe) as process:
                yield process

        @pytest.mark.parametrize("request_number", [1, 2])
        def test_served(server, request_number):
            server.stdin.write(b"\\n")
            server.stdin.flush()
            assert server.stdout.readline()
    """
    commit(small, {"test_a_server.py": server})
    assert small.pytest(options=RECORD).returncode == 0
    edit(small, "lib.py", "return 2", "return 3")
    assert selected(small) == "b served[1] served[2]"


def test_tests_that_share_state_run_together(small):
    steps = """
        import lib
        steps = []
        def test_train(): steps.append(1)
        def test_save(): assert steps and lib.b()
    """
    commit(small, {"test_c.py": steps})
    small.pytest(options=RECORD)
    edit(small, "lib.py", "return 2", "return 3")
    assert selected(small) == "b save train"


def test_recording_leaves_coverage_as_it_was(small):
    commit(small, {**PROJECT, ".coveragerc": "[run]\nbranch = true"})
    for name in ("test_a.py", "test_b.py", "lib.py"):
        (small.project / name).unlink()
    reports = []
    for options in ([], RECORD):
        assert small.pytest(options=options, coverage=True).returncode == 0
        reports.append((small.results / "coverage.xml").read_text().partition("<packages>")[2])
    assert reports[0] == reports[1] != ""


NATIVE = {
    ".gitignore": "build/\n",
    "pad.h": "#define PAD 1\n",
    "pad.cpp": '#include "pad.h"\nint pad() { return PAD; }\n',
    "sum.cpp": "int sum() { return 2; }\n",
    "pad_test.cpp": "int pad(); int main() { return pad() != 1; }\n",
    "sum_test.cpp": "int sum(); int main() { return sum() != 2; }\n",
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(kernels CXX)
        enable_testing()
        add_library(pad STATIC pad.cpp)
        add_library(sum SHARED sum.cpp)
        foreach(name pad sum)
          add_executable(${name}_test ${name}_test.cpp)
          target_link_libraries(${name}_test ${name})
          add_test(NAME ${name} COMMAND ${name}_test)
        endforeach()
    """,
}


@pytest.mark.parametrize(("generator", "build"), [("Unix Makefiles", "build"), ("Ninja", "../out")])
def test_native_change_leads_to_its_ctest_tests(host, generator, build):
    commit(host, NATIVE)
    host.env["PATH"] = toolchain_path(host, "cmake", "ninja", "make", "g++")
    for step in (["-G", generator, "-B", build], ["--build", build]):
        assert host.start("cmake", *step).returncode == 0
    ctest = "--", "ctest", "--test-dir", build
    assert host.runner("run", *RECORD, *ctest).returncode == 0
    for path, expected in ("pad.h", "pad"), ("sum.cpp", "sum"), ("CMakeLists.txt", EVERYTHING):
        git(host, "checkout", ".")
        edit(host, path, "\n", "\n\n")
        assert selected(host) == expected
    git(host, "checkout", ".")
    edit(host, "pad.h", "1", "2")
    host.start("cmake", "--build", build)
    done = host.runner("run", *SELECT, *ctest)
    assert (done.returncode, "sum" in done.stdout) == (1, False)


EXTENSION = """
    #include <Python.h>
    #include "NAME.h"
    static PyObject *value(PyObject *, PyObject *) { return PyLong_FromLong(VALUE); }
    static PyMethodDef methods[] = {{"value", value, METH_NOARGS, ""}, {}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "NAME", "", -1, methods};
    PyMODINIT_FUNC PyInit_NAME() { return PyModule_Create(&module); }
"""


def test_native_change_leads_to_the_users_of_its_extension(host):
    tests = """
        import _pad
        from _sum import value
        def test_pad(): assert _pad.value()
        def test_sum(): assert value()
        def test_neither(): pass
    """
    sources = {f"{name}.cpp": EXTENSION.replace("NAME", name) for name in ("_pad", "_sum")}
    headers = dict.fromkeys(("_pad.h", "_sum.h"), "#define VALUE 1\n")
    commit(host, {"test_ops.py": tests, **sources, **headers})
    host.env["PATH"] = toolchain_path(host, "g++")
    compiler = "g++", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}"
    host.start(*compiler, "-MMD", "_pad.cpp", "-o", "_pad.so")
    host.start(*(command := [*compiler, "_sum.cpp", "-o", "_sum.so"]))
    entry = {"directory": str(host.project), "file": "_sum.cpp", "arguments": command}
    host.write("compile_commands.json", json.dumps([entry]))
    assert host.pytest(options=RECORD).returncode == 0
    for path, expected in ("_pad.h", "pad"), ("_sum.h", "sum"), ("_sum.cpp", "sum"):
        git(host, "checkout", ".")
        edit(host, path, "\n", "\n\n")
        assert selected(host) == expected


def toolchain_path(host, *names):
    return os.pathsep.join([*(str(Path(program(name)).parent) for name in names), os.defpath])
