"""Fixtures for the public corpus and for running the command as a user does."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CORPUS = ROOT.parent / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the corpus of public inputs is not beside this checkout")
    return CORPUS


@pytest.fixture
def warpwatch():
    def run(*arguments, stdin=b"", **options):
        command = [sys.executable, "-m", "app", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=120, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    return run
