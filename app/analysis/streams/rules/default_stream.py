"""Work on the default stream does not wait for the stream that the caller has chosen.

Bad:  kernel<<<grid, block, 0, at::cuda::getDefaultCUDAStream()>>>(x);
Good: kernel<<<grid, block, 0, at::cuda::getCurrentCUDAStream()>>>(x);
"""

from collections.abc import Iterator

from app.analysis.streams.source import Source, line_of, text_of
from app.model.hazard import Hazard

_GETTERS = ("getDefaultCUDAStream", "getDefaultHIPStream")


def check(source: Source) -> Iterator[Hazard]:
    for function in source.find("(call_expression function: (_) @found)"):
        name = text_of(function)
        if name.rpartition("::")[2].strip() in _GETTERS:
            yield Hazard(
                "default-stream",
                source.path,
                line_of(function),
                "Work on the default stream does not wait for the caller's stream.",
                fix=name.replace("getDefault", "getCurrent") + "()",
            )
