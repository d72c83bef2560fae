"""Installed outside the checkout, warpwatch plays its whole demo."""

import subprocess
import sys

import pytest

UV = [sys.executable, "-m", "uv", "--quiet"]


def as_wheel(source):
    subprocess.run([*UV, "build", "--wheel", "--python", sys.executable], cwd=source, check=True)
    return next(source.glob("dist/*.whl"))


def as_git_url(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        subprocess.run(["git", *identity, *command], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_demo(package, source, tmp_path):
    venv, locked = tmp_path / "venv", source / "requirements.txt"
    subprocess.run([*UV, "venv", "--python", sys.executable, venv], check=True)
    install = [*UV, "pip", "install", "--python", venv, "--constraints", locked, package(source)]
    subprocess.run(install, check=True)

    demo = [venv / "bin/warpwatch", "demo", "--once"]
    done = subprocess.run(demo, cwd=venv, capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
    first, second, merged = done.stdout.split("\n----- warpwatch's ")[1:4]
    assert "simulated" in done.stdout.splitlines()[0]
    for words in ("test_keeps_longer_input", "default-stream", "ECC", "is online", "changed lines"):
        assert words in first
    assert "default-stream" not in second
    assert "Merged as" in merged
    assert "test (rocm)" in merged
