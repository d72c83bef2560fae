"""Opens the files that are named on the command line."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from app.model.errors import BadInput


@contextmanager
def opened(name: str) -> Iterator[BinaryIO]:
    """Yield a seekable file (`-` is standard input), and put its name on any error."""
    label = "standard input" if name == "-" else name
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as file:
            if file.seekable():
                yield file
                return
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                yield copy
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BadInput(f"{label}: {error.strerror or error}") from error
    except BadInput as error:
        raise BadInput(f"{label}: {error}") from error
