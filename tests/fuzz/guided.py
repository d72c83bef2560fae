"""Coverage-guided fuzzing: python -m tests.fuzz.guided READER [libFuzzer options]"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["app"]):
    from tests.fuzz.readers import READERS, read, seeds_of

if __name__ == "__main__":
    if len(sys.argv) < 2 or (name := sys.argv[1]) not in READERS:
        sys.exit(f"{__doc__}\nThe readers: {', '.join(READERS)}")
    corpus = Path(tempfile.gettempdir(), f"warpwatch-fuzz-{name}")
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds_of(name)):
        (corpus / str(number)).write_bytes(seed)
    caps = ["-max_total_time=60", "-timeout=10", "-rss_limit_mb=1024"]
    atheris.Setup(
        [sys.argv[0], *caps, f"-artifact_prefix={corpus}-", *sys.argv[2:], str(corpus)],
        partial(read, name),
    )
    atheris.Fuzz()
