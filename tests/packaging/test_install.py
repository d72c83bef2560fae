"""Installed outside the checkout, warpwatch plays its whole demo."""

import subprocess
import sys

import pytest

from tests.support.inputs import ROOT

pytestmark = pytest.mark.xdist_group("installed")

UV = [sys.executable, "-m", "uv", "--quiet"]


def as_wheel(source):
    subprocess.run([*UV, "build", "--wheel", "--python", sys.executable], cwd=source, check=True)
    return next(source.glob("dist/*.whl"))


def as_git_url(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        subprocess.run(["git", *identity, *command], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Shared, so that the dependencies are compiled once."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([*UV, "venv", "--python", sys.executable, folder], check=True)
    return folder


def demo(venv, package, *options):
    locked = ["--constraints", ROOT / "requirements.txt", "--reinstall-package", "warpwatch"]
    subprocess.run([*UV, "pip", "install", "--python", venv, *locked, package], check=True)
    command = [venv / "bin/warpwatch", "demo", "--once", *options]
    done = subprocess.run(command, cwd=venv, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.long
def test_git_url_plays_the_stack_story(venv, source):
    printed = demo(venv, as_git_url(source), "--story", "stack")

    assert "Merged" in printed
    assert "Waived" in printed


def test_wheel_plays_the_default_story(venv, source):
    printed = demo(venv, as_wheel(source))

    first, second, _, merged = printed.split("\n----- warpwatch's ")[1:5]
    assert "simulated" in printed.splitlines()[0]
    for words in ("test_keeps_longer_input", "default-stream", "ECC", "is online", "changed lines"):
        assert words in first
    assert "default-stream" not in second
    assert "Merged as" in merged
    assert "test (rocm)" in merged
