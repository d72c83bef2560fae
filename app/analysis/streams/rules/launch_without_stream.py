"""A launch that names no stream runs on the default one, and races with work on any other.

A file that uses neither streams nor PyTorch has no other stream to race with, and is left alone.

Bad:  kernel<<<grid, block>>>(x);
Good: kernel<<<grid, block, 0, stream>>>(x);
"""

import re
from collections.abc import Iterator

from app.analysis.streams.source import Source, line_of, text_of
from app.model.hazard import Hazard

_USES_TORCH = re.compile(r"\b(?:at|c10|torch)::|#\s*include\s*[<\"](?:ATen|c10|torch)/")
_USES_STREAMS = re.compile(r"\b(?:cuda|hip)Stream(?:_t|Create)")
_NULL_STREAMS = ("0", "NULL", "nullptr")


def check(source: Source) -> Iterator[Hazard]:
    uses_torch = _USES_TORCH.search(source.text)
    if not uses_torch and not _USES_STREAMS.search(source.text):
        return
    for launch in source.find("(kernel_call_syntax) @found"):
        settings = [text_of(node) for node in launch.named_children if node.type != "comment"]
        if len(settings) < 4 or settings[3] in _NULL_STREAMS:
            yield Hazard(
                "launch-without-stream",
                source.path,
                line_of(launch),
                "This launch names no stream, so it does not wait for the caller's stream.",
                fix="at::cuda::getCurrentCUDAStream()" if uses_torch else None,
            )
