"""Selection with real PyTorch, Triton, Numba and nvcc, on the CPU and where they are installed."""

import os
import shutil
from importlib.util import find_spec

import pytest

from tests.runner.test_selection import RECORD, commit, edit, git, selected, toolchain_path

pytestmark = pytest.mark.long

TORCH = {
    "model.py": """
        import torch

        SCALE = 2

        def activate(x):
            if x.dim() > 1:
                return x.relu()
            return x * SCALE

        class Net(torch.nn.Module):
            def forward(self, x):
                return x + 3

        @torch.compile(backend="aot_eager", fullgraph=True)
        def fused(x):
            return activate(x).sin()

        @torch.library.custom_op("demo::twice", mutates_args=())
        def twice(x: torch.Tensor) -> torch.Tensor:
            return x + x

        class Rows(torch.utils.data.Dataset):
            def __len__(self):
                return 2

            def __getitem__(self, index):
                return index + 10
    """,
    "test_model.py": """
        import torch
        import model

        x = torch.ones(2)

        def test_matrix(): assert model.activate(x[None]).sum() == 2
        def test_vector(): assert model.activate(x).sum() == 4
        def test_compiled_1(): assert model.fused(x).sum() > 1
        def test_compiled_2(): assert model.fused(x).sum() > 1
        def test_eager(): assert model.Net()(x).sum() == 8
        def test_script(): assert torch.jit.script(model.Net())(x).sum() == 8
        def test_operator(): assert torch.ops.demo.twice(x).sum() == 4
        def test_loader():
            assert list(torch.utils.data.DataLoader(model.Rows(), num_workers=1)) == [10, 11]
    """,
}
COMPILED = "compiled_1 compiled_2 "
TORCH_CHANGES = [
    ("model.py", "x.relu()", "x", COMPILED + "matrix"),
    ("model.py", "SCALE = 2", "SCALE = 3", COMPILED + "vector"),
    ("model.py", "x + 3", "x + 4", COMPILED + "eager script"),
    ("model.py", "x + x", "x", COMPILED + "operator"),
    ("model.py", "index + 10", "index", COMPILED + "loader"),
]

TRITON = {
    "kernels.py": """
        import triton
        import triton.language as tl

        BIAS = tl.constexpr(1)

        @triton.jit
        def biased(x):
            return x + BIAS

        @triton.jit
        def add_bias(pointer, BLOCK: tl.constexpr):
            offsets = pointer + tl.arange(0, BLOCK)
            tl.store(offsets, biased(tl.load(offsets)))

        @triton.jit
        def clear(pointer, BLOCK: tl.constexpr):
            tl.store(pointer + tl.arange(0, BLOCK), 0.0)

        def build(kernel):  # as a launch does, for a GPU that need not be there
            signature = {"pointer": "*fp32", "BLOCK": "constexpr"}
            source = triton.compiler.ASTSource(kernel, signature, {"BLOCK": 4})
            target = triton.backends.compiler.GPUTarget("cuda", 80, 32)
            return triton.compile(source, target=target).asm["ptx"]

        def launch():
            return build(add_bias)
    """,
    "test_kernels.py": """
        import kernels

        def test_bias_1(): assert kernels.launch()
        def test_bias_2(): assert "add" in kernels.launch()
        def test_clear(): assert kernels.build(kernels.clear)
        def test_neither(): pass
    """,
}
TRITON_CHANGES = [
    ("kernels.py", "x + BIAS", "x - BIAS", "bias_1 bias_2"),
    ("kernels.py", "constexpr(1)", "constexpr(2)", "bias_1 bias_2"),
    ("kernels.py", "0.0", "1.0", "clear"),
]

NUMBA = {
    "sums.py": """
        import numba

        STEP = 1

        @numba.njit
        def step(x):
            return x + STEP

        @numba.njit
        def total(n):
            result = 0
            for x in range(n):
                result += step(x) if x % 2 else 0
            return result

        def square(x):
            return x * x

        fast_square = numba.njit(square)
    """,
    "test_sums.py": """
        import sums

        def test_total_1(): assert sums.total(4) == 6
        def test_total_2(): assert sums.total(2) == 2
        def test_plain(): assert sums.square(3) == 9
        def test_fast(): assert sums.fast_square(3) == 9
    """,
}
NUMBA_CHANGES = [
    ("sums.py", "STEP = 1", "STEP = 2", "total_1 total_2"),
    ("sums.py", "x + STEP", "x", "total_1 total_2"),
    ("sums.py", "x * x", "x", "fast plain"),
]

# These run their kernels on the CPU: Triton's rewritten by its interpreter, Numba's in threads.
SIMULATED = {
    "conftest.py": """
        import os
        os.environ.update(TRITON_INTERPRET="1", NUMBA_ENABLE_CUDASIM="1")
    """,
    "by_triton.py": TRITON["kernels.py"],
    "by_numba.py": """
        from numba import cuda

        @cuda.jit(device=True)
        def squared(x):
            return x * x

        @cuda.jit
        def square(values):
            values[cuda.grid(1)] = squared(values[cuda.grid(1)])
    """,
    "test_simulated.py": """
        import numpy, pytest, torch
        import by_numba, by_triton

        @pytest.mark.parametrize("run", [1, 2])
        def test_triton(run):
            by_triton.add_bias[(1,)](values := torch.zeros(4), BLOCK=4)
            assert values.sum() == 4

        @pytest.mark.parametrize("run", [1, 2])
        def test_numba(run):
            by_numba.square[1, 2](values := numpy.full(2, 3))
            assert values.sum() == 18
    """,
}
SIMULATED_CHANGES = [
    ("by_triton.py", "x + BIAS", "x", "triton[1] triton[2]"),
    ("by_triton.py", "constexpr(1)", "constexpr(2)", "triton[1] triton[2]"),
    ("by_numba.py", "x * x", "x", "numba[1] numba[2]"),
]

EXTENSION = {
    ".gitignore": "build/\n",
    "csrc/pad.h": "#define PAD 1\n",
    "csrc/pad.cpp": """
        #include <torch/library.h>
        #include "pad.h"
        TORCH_LIBRARY(demo, library) { library.def("pad", [](int64_t n) { return n + PAD; }); }
    """,
    "ops.py": """
        import os
        import torch
        from torch.utils.cpp_extension import load

        os.makedirs("build", exist_ok=True)
        load("pad", ["csrc/pad.cpp"], build_directory="build", is_python_module=False)

        def pad(n):
            return torch.ops.demo.pad(n)
    """,
    "test_ops.py": """
        import ops
        def test_pad(): assert ops.pad(1) == 2
        def test_neither(): pass
    """,
}
EXTENSION_CHANGES = [("csrc/pad.h", "1", "2", "pad"), ("csrc/pad.cpp", "n +", "n -", "pad")]


def check(host, changes):
    for path, old, new, expected in changes:
        git(host, "checkout", ".")
        edit(host, path, old, new)
        assert selected(host) == expected, (path, old)


@pytest.mark.parametrize(
    ("packages", "project", "changes"),
    [
        pytest.param(["torch"], TORCH, TORCH_CHANGES, id="torch"),
        pytest.param(["triton"], TRITON, TRITON_CHANGES, id="triton"),
        pytest.param(["numba"], NUMBA, NUMBA_CHANGES, id="numba"),
        pytest.param(["torch", "triton", "numba"], SIMULATED, SIMULATED_CHANGES, id="simulated"),
        pytest.param(["torch"], EXTENSION, EXTENSION_CHANGES, id="extension"),
    ],
)
def test_change_selects_the_tests_of_compiled_code(host, packages, project, changes):
    if not all(map(find_spec, packages)):
        pytest.skip(f"needs {' and '.join(packages)}")
    del host.env["PYTHONPATH"]
    commit(host, project)
    host.env |= {"PATH": toolchain_path(host, "ninja", "g++"), "HOME": str(host.bin)}
    done = host.pytest(options=RECORD)
    assert done.returncode == 0, done.stdout
    check(host, changes)


CUDA = {
    ".gitignore": "build/\n",
    "pad.cuh": "#define PAD 1\n",
    "pad.cu": '#include "pad.cuh"\n__global__ void k(int *x) { *x = PAD; }\nint main() {}\n',
    "sum.cu": "__global__ void k(int *x) { *x += 2; }\nint main() {}\n",
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        set(CMAKE_CUDA_ARCHITECTURES 80)
        set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
        project(kernels CUDA)
        enable_testing()
        foreach(name pad sum)
          add_executable(${name} ${name}.cu)
          add_test(NAME ${name} COMMAND ${name})
        endforeach()
    """,
}


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_cuda_change_leads_to_its_tests(host, generator):
    commit(host, CUDA)
    nvcc = os.path.dirname(os.path.realpath(shutil.which("nvcc")))
    host.env["PATH"] = nvcc + os.pathsep + toolchain_path(host, "cmake", "ninja", "make", "g++")
    for step in (["-G", generator, "-B", "build"], ["--build", "build"]):
        assert (done := host.start("cmake", *step)).returncode == 0, done.stdout
    for _ in "with depfiles", "with only compile_commands.json":
        git(host, "checkout", ".")
        assert host.runner("run", *RECORD, "--", "ctest", "--test-dir", "build").returncode == 0
        check(host, [("pad.cuh", "1", "2", "pad"), ("sum.cu", "2", "3", "sum")])
        for file in (*host.project.rglob("*.d"), *host.project.rglob(".ninja_deps")):
            file.unlink()
