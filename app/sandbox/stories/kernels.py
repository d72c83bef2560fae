"""The small project that the stories take place in: Python tests, and one CUDA file."""

from app.sandbox.workflows import HOSTED, JobSpec, Runner, Workflow

CUDA = ("self-hosted", "a100")
ROCM = ("self-hosted", "rocm")

PAD_CU = """\
#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContext.h>

__global__ void pad_kernel(const float* in, float* out, int n, int width, float fill) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < width) out[i] = i < n ? in[i] : fill;
}

at::Tensor pad(const at::Tensor& in, int width, float fill) {
  auto out = at::empty({width}, in.options());
  pad_kernel<<<(width + 255) / 256, 256, 0, at::cuda::getCurrentCUDAStream()>>>(
      in.data_ptr<float>(), out.data_ptr<float>(), in.numel(), width, fill);
  return out;
}
"""

PAD_PY = """\
def pad(values, width, fill=0):
    missing = width - len(values)
    return [*values, *[fill] * missing]
"""

FILES = {
    "csrc/pad.cu": PAD_CU,
    "kernels/__init__.py": "",
    "kernels/pad.py": PAD_PY,
    "kernels/scan.py": """\
def scan(values):
    total, totals = 0, []
    for value in values:
        total += value
        totals.append(total)
    return totals
""",
    "kernels/wavefront.py": """\
def wavefronts(threads, size=64):
    if size not in (32, 64):
        raise ValueError("a wavefront has 32 or 64 threads")
    whole, rest = divmod(threads, size)
    return whole + (rest > 0)
""",
    "tests/test_pad.py": """\
from kernels.pad import pad


def test_pads_to_width():
    assert pad([1, 2], 4) == [1, 2, 0, 0]


def test_keeps_longer_input():
    assert pad([1, 2, 3], 2) == [1, 2, 3]
""",
    "tests/test_scan.py": """\
from kernels.scan import scan


def test_running_totals():
    assert scan([1, 2, 3]) == [1, 3, 6]
""",
    "tests/test_wavefront.py": """\
from kernels.wavefront import wavefronts


def test_rounds_up():
    assert wavefronts(65) == 2
""",
}


def pytest_job(
    name: str, tests: str, runs_on: tuple[str, ...], artifact: str, source: str = "kernels"
) -> JobSpec:
    command = (
        f"python -m coverage run --source={source} -m pytest -q --junitxml=junit.xml {tests}"
        " || status=$?\n"
        "python -m coverage xml -q\n"
        "exit $status"
    )
    return JobSpec(name, command, runs_on, {artifact: "coverage.xml junit.xml"}, minutes=4)


def workflows() -> list[Workflow]:
    cuda = (
        JobSpec("lint", "python -m compileall -q kernels", HOSTED),
        pytest_job("test (cuda, 1/2)", "tests/test_pad.py", CUDA, "coverage-cuda-1-of-2"),
        pytest_job("test (cuda, 2/2)", "tests/test_scan.py", CUDA, "coverage-cuda-2-of-2"),
    )
    rocm = pytest_job("test (rocm)", "tests/test_wavefront.py", ROCM, "coverage-rocm")
    return [Workflow("CUDA", cuda), Workflow("ROCm", (rocm,))]


def runners() -> list[Runner]:
    return [*(Runner(f"a100-0{n}", [*CUDA]) for n in range(1, 6)), Runner("mi300-01", [*ROCM])]
