"""Tells from its words alone whether code can start a race, so that most code is never run."""

import re
from collections.abc import Callable


def _any_of(*patterns: str) -> Callable[[str], bool]:
    """Make a search for several patterns. One at a time is far quicker than their union."""
    compiled = list(map(re.compile, patterns))
    return lambda code: any(pattern.search(code) for pattern in compiled)


_has_second_stream = _any_of(
    r"with [^:]{0,120}[sS]tream(?!ing)",
    "wait_stream",
    "set_stream",
    r"Stream\((?<!lStream\()",
    "StreamCreate",
    r"create_stream\(",
    r"\.cuda_stream(?<!\)\.cuda_stream)",
    r"stream\.ptr\b",
)
_has_raw_api = _any_of("emcpy", "emset", "execute_async", "copy_(?:to|from)_host", "cupyx")
_has_raw_work = _any_of(r"Async\b", r"_async(?:_v\d)?\(", "copy_to_host", r"\.set\(")
_has_capture = _any_of("BeginCapture", "begin_capture", "capture_begin", r"cuda\.graph\(")
_has_async_copy = _any_of("blocking ?= ?(?!None)", r"\.(?:to|copy_)\([^=\n]{0,80}, True\)")
_has_download = _any_of(
    r"cpu[^(]{0,80}(?:blocking|True)",
    r"CPU[^(]{0,80}blocking",
    r"offload_device, ",
    "blocking=False",
)
_has_host_buffer = _any_of("cpu", "host", "pin", "numpy")
has_wait = _any_of("ynchronize", r"\.wait(?:_stream|_event)?\(", r"\.query\(")
_KEPT_STREAM = re.compile(r"((?:^|self\.)\w+) = [\w.]+(?:[sS]tream\(|\.cuda_stream$)")
_USES_OF_STREAM = ("with ", "stream=", "launch(")


class Triggers:
    """Tells from its words alone whether a piece of a file can start a race."""

    def __init__(self, text: str) -> None:
        self._has_pinned = "pin_memory" in text or "pinned" in text
        self._has_raw_api = _has_raw_api(text)
        # An attribute or a global can hold a stream, or its handle, under any name.
        lines = (line for line in text.splitlines() if "tream" in line and " = " in line)
        kept = {found[1]: found[0] for line in lines if (found := _KEPT_STREAM.search(line))}
        self._uses = [
            before + name
            for name, made in kept.items()
            for before in (_USES_OF_STREAM if made.endswith("(") else ("",))
        ]

    def queues(self, code: str) -> bool:
        """Whether code may use a second stream, or copy to or from a buffer of the host's."""
        if ("tream" in code and _has_second_stream(code)) or any(use in code for use in self._uses):
            return True
        if self._has_raw_api and (_has_raw_work(code) or _has_capture(code)):
            return True
        if "pin_memory" in code and "data_ptr" in code and "tream" in code:
            return True
        if not _has_async_copy(code):
            return False
        is_into_host = ".copy_(" in code and _has_host_buffer(code)
        return self._has_pinned or is_into_host or _has_download(code)
