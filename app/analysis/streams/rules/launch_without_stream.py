import re
from collections.abc import Iterator

from app.analysis.streams.cpp.source import Call, CppSource
from app.analysis.streams.cpp.stray import check_slot, stray
from app.analysis.streams.cpp.streams import is_stream
from app.analysis.streams.rule import Example, Hit, Replacement, Rule, quoted

_STREAM_SLOTS = {
    re.compile(r"(?:cuda|hip)Launch(?:Cooperative)?Kernel"): 5,
    re.compile(r"hip(?:Ext)?LaunchKernelGGL|FBGEMM_LAUNCH_(?:DSA_|COOPERATIVE_)?KERNEL"): 4,
    re.compile(r"(?:cu|hipModule)Launch(?:Cooperative)?Kernel"): 8,
    re.compile(r"(?:cuda|hip|cu)GraphLaunch"): 1,
}
_CONFIG = re.compile(
    r"(?:(?:cuda|hip)LaunchConfig_t|CUlaunchConfig)\s+(\w+)\s*(?:=\s*)?(?:\{0?\})?;"
)
_CUTLASS_ALIAS = re.compile(r"using\s+(\w+)\s*=\s*(?:typename\s+)?cutlass::\w+::device::")


def check_cpp(source: CppSource) -> Iterator[Hit]:
    for launch in source.launches:
        yield from _check_launch(source, launch)
    for names, slot in _STREAM_SLOTS.items():
        for call in source.calls(names):
            if call.function:
                yield from check_slot(call, slot, "This launch")
    yield from _check_configurations(source)
    if "cutlass" in source.code:
        yield from _check_cutlass(source)


def _check_launch(source: CppSource, launch: Call) -> Iterator[Hit]:
    values = launch.arguments
    if len(values) == 3 and _is_surely_stream(source, values[2].text, launch.start):
        fix = Replacement(values[2].start, values[2].start, "0, ")
        problem = f"{quoted(values[2].text)} is in the place of the shared memory size."
        yield Hit(launch.start, f"{problem} The stream comes fourth.", (fix,))
    elif len(values) >= 2:
        yield from check_slot(launch, 3, "This launch", filler="0")


def _is_surely_stream(source: CppSource, value: str, at: int) -> bool:
    return is_stream(source, value, at) and not re.search(r"(?i)size|bytes|mem|\*", value)


def _check_configurations(source: CppSource) -> Iterator[Hit]:
    for config in _CONFIG.finditer(source.code):
        name, rest = config[1], source.code[config.end() : source.block_end(config.start())]
        is_launched = re.search(rf"LaunchKernelExC?\s*\(\s*&{name}\b", rest)
        if (
            is_launched
            and f"{name}.gridDim" in rest
            and not re.search(rf"{name}\.h?[sS]tream", rest)
        ):
            problem = f"`{name}.stream` is never set, so the kernel runs on the default stream."
            yield from stray(source, config.start(), problem)


def _check_cutlass(source: CppSource) -> Iterator[Hit]:
    types = "|".join([r"\w*Gemm\w*", *_CUTLASS_ALIAS.findall(source.code)])
    declaration = rf"\b(?:{types}|cutlass::\w+::device::\w+<[^;]*>)\s+(\w+);"
    for operator in re.finditer(declaration, source.code):
        if not source.function_at(operator.start()):
            continue
        for call in source.calls_between(operator.end(), source.block_end(operator.start())):
            runs = call.qualifier + call.name in (operator[1], f"{operator[1]}.run")
            if runs and not any(is_stream(source, it.text, call.start) for it in call.arguments):
                problem = "This CUTLASS operator gets no stream, so it runs on the default one."
                yield from stray(source, call.start, problem)


RULE = Rule(
    name="launch-without-stream",
    summary="A kernel is launched with no stream, a null one, or one in the wrong place.",
    explanation=(
        "The stream is the fourth value in `<<<grid, block, shared_bytes, stream>>>`. Without it "
        "the kernel runs on the default stream, which does not wait for non-blocking streams such "
        "as PyTorch's, and cannot be captured in a graph. The rule also knows `cudaLaunchKernel` "
        "and its relatives, `hipLaunchKernelGGL`, FBGEMM's launch macros, launch configurations "
        "and CUTLASS operators."
    ),
    examples=(
        Example(
            "cuda",
            wrong="""\
void scale(float* x, int n, cudaStream_t stream) {
  scale_kernel<<<grid, block>>>(x, n);
}
""",
            right="""\
void scale(float* x, int n, cudaStream_t stream) {
  scale_kernel<<<grid, block, 0, stream>>>(x, n);
}
""",
        ),
    ),
    cpp=check_cpp,
)
