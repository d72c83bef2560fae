import re
from collections.abc import Iterator

from app.analysis.streams.cpp.source import CppSource, Function
from app.analysis.streams.cpp.stray import Need, is_program, need_at, stray
from app.analysis.streams.rule import Example, Hit, Rule, quoted

_CREATE = re.compile(
    r"((?:cu|hip)(?:blas|sparse|solver(?:Dn|Sp))|cudnn|miopen)Create(?:_v2)?"
    r"|((?:cu|hip)fft)(?:Create|Plan(?:[123]d|Many))|(rocblas)_create_handle"
)


def check_cpp(source: CppSource) -> Iterator[Hit]:
    for call in source.calls(_CREATE):
        function, found = call.function, _CREATE.fullmatch(call.name)
        if not function or not found or not call.inside.strip().startswith("&"):
            continue
        library, handle = found[found.lastindex or 1], call.arguments[0].text.lstrip("& ")
        if re.search(rf"(?i){library}_?set_?stream|(?<!\w)set_?\w*stream\s*\(", source.code):
            continue
        name = re.escape(handle)
        is_used = re.search(
            rf"{library}(?!_?[Dd]estroy|_?[SsGg]et)\w+\s*\(\s*{name}\s*,", source.code
        )
        has_stream = need_at(source, call.start) == Need.FUNCTION or "StreamCreate" in function.text
        problem = f"{quoted(handle)} is never bound to a stream, so it works on the default one."
        if (
            has_stream
            and not re.search(rf"return\s+{name}\b", function.text)
            and (is_used or _is_own(source, function))
        ):
            yield Hit(call.start, f"{problem} Set its stream.")
        elif is_used:
            yield from stray(source, call.start, problem)


def _is_own(source: CppSource, function: Function) -> bool:
    """Nothing outside a program's file can bind the handles that it makes."""
    return is_program(source) and "StreamCreate" in function.text


RULE = Rule(
    name="unbound-handle",
    summary="A cuBLAS, cuDNN, cuSPARSE, cuSOLVER or cuFFT handle is never bound to a stream.",
    explanation=(
        "A new handle works on the default stream until its library's `SetStream` is called. "
        "Handles that a framework hands out are bound already, and one that is returned or passed "
        "in is its owner's to bind."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
void multiply(float* x, int n, float* alpha, cudaStream_t stream) {
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSscal(handle, n, alpha, x, 1);
}
""",
            right="""\
void multiply(float* x, int n, float* alpha, cudaStream_t stream) {
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSetStream(handle, stream);
  cublasSscal(handle, n, alpha, x, 1);
}
""",
        ),
    ),
    cpp=check_cpp,
)
