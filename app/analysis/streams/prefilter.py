"""Skips files that no rule could match, and refuses files with too many GPU calls to check."""

import re

from app.model.errors import BadInput

MAX_CPP_SITES = 5000
MAX_PYTHON_SITES = 1500
# A rule may read a function once for each site in it.
MAX_SITES_TIMES_LENGTH = 10**8

# No rule can hit a file without one of these, and most files have none.
_CPP_WORDS = (
    *("<<<", "<< <", "LaunchKernel", "LaunchCooperative", "GraphLaunch", "FBGEMM_LAUNCH_"),
    *(
        "Stream",
        "_stream",
        "currentstream",
        "Memcpy",
        "Memset",
        "Async",
        "_async",
        "Guard",
        "EventRecord",
    ),
    *("cub::", "namespace cub", "thrust::", "raft::", "nccl", "update_host", "updateHost", "kCPU,"),
    *("cutlass::", "cutlass/gemm/device", "can_implement", "blasLtMatmul", "rocblas_", "fftPlan"),
    *(f"{library}Create" for library in ("blas", "sparse", "Dn", "Sp", "cudnn", "miopen", "fft")),
)
_PYTHON_WORDS = (
    *("_stream(", ".stream(", " stream(", "Stream(", "StreamContext", ".cuda_stream", "blocking="),
    *(
        "blocking =",
        "emcpy",
        "emset",
        "StreamCreate",
        "BeginCapture",
        "execute_async",
        "_host_async",
        "cupyx",
    ),
)
_CPP_SITES = re.compile(
    r"<< ?<|Mem(?:cpy|set)|Stream\w*\s*\(|Stream_t\s+\w+\s*[=;]|Guard|Launch|LAUNCH_|cub::|thrust::"
    r"|copy\(|update_?[hH]ost|Create\("
)


def may_hit_cpp(text: str) -> bool:
    return any(word in text for word in _CPP_WORDS)


def may_hit_python(text: str) -> bool:
    has_stem = any(stem in text for stem in ("tream", "blocking", "emcpy", "emset"))
    return has_stem and any(word in text for word in _PYTHON_WORDS)


def limit_cpp_sites(code: str) -> None:
    if len(code) > 10 * MAX_CPP_SITES:
        _limit_sites(len(_CPP_SITES.findall(code)), MAX_CPP_SITES)


def limit_python_sites(text: str) -> None:
    _limit_sites(sum(map(text.count, _PYTHON_WORDS)), MAX_PYTHON_SITES)


def limit_cpp_function(name: str, code: str) -> None:
    if len(code) ** 2 > MAX_SITES_TIMES_LENGTH:
        _limit_function(name, len(_CPP_SITES.findall(code)), len(code))


def _limit_sites(sites: int, limit: int) -> None:
    if sites > limit:
        raise BadInput(f"it looks generated: {sites:,} GPU calls are over the limit of {limit:,}")


def _limit_function(name: str, sites: int, length: int) -> None:
    if sites * length > MAX_SITES_TIMES_LENGTH:
        where = f"`{name}`" if name else "one block"
        raise BadInput(f"it looks generated: {where} is too long for its {sites:,} GPU calls")
