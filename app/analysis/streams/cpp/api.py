"""Patterns for the stream types and functions of CUDA, HIP and the libraries built on them."""

import re

STREAM_TYPE = (
    r"(?:(?:cuda|hip|gpu|musa)Stream_t|CUstream|(?:CUDA|HIP)Stream(?:MasqueradingAsCUDA)?"
    r"|cuda_stream_view|stream_ref)"
)
CURRENT_STREAM = re.compile(
    r"(?i:get_?current_?(?:cuda|hip|gpu)?_?stream\w*|current_?(?:cuda|hip)?_?stream)"
)
DEFAULT_STREAM = re.compile(r"getDefault(?:CUDA|HIP)Stream\w*")
BLOCKING_CALL = re.compile(
    r"(?:cuda|hip)(?:Memcpy(?:[23]D|Peer|ToSymbol|FromSymbol)?|Memset(?:[23]D)?)"
    r"|(?:cu|hip)(?:Memcpy[DH]to[DH]|MemsetD\d+)"
)
DEVICE_GUARD = r"(?:Optional)?(?:CUDA|HIP|Device)Guard(?:MasqueradingAsCUDA)?"
STREAM_GUARD = r"(?:Optional)?(?:CUDA|HIP)?(?:Multi)?StreamGuard(?:MasqueradingAsCUDA)?"

# Code that includes these runs on a stream that its caller chooses.
FRAMEWORK_HEADER = re.compile(
    r"[<\"](?:torch/|ATen/|c10/|THC/|tensorflow/core/|xla/ffi/|NvInfer|paddle/(?:phi|extension)"
    r"|core/providers/(?:cuda|rocm))",
    re.IGNORECASE,
)
FRAMEWORK_NAME = re.compile(r"(?:at|torch|c10)::(?:Tensor|cuda|hip)\b")

# Anything that makes the host wait: the runtime, RAFT, RMM, PyTorch and projects' own wrappers.
HOST_WAIT = re.compile(
    r"(?i:\w*(?<!a)sync(?!threads|warp)\w*)|(?:cuda|hip)(?:Memcpy|Free|\w+Query)|item|cpu|wait"
)

_NOT_CUDA = r"(?!\w*(?:[Ss]tring|[Ff]ile|[Bb]yte|[Ii]nput|[Oo]utput|[Uu]p|[Dd]own)_?[Ss]tream)"
STREAM_NAME = re.compile(
    rf"\b{_NOT_CUDA}(?![io]{{0,2}}f?stream\b(?<!\bstream))\w*?(?:[Ss]tream|STREAM)(?!ing|[Kk]|size|buf|ed)\w*"
)


def names_stream(expression: str) -> bool:
    return "tream" in expression.lower() and bool(STREAM_NAME.search(expression))
