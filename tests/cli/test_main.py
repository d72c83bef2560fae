"""The options of `warpwatch` itself."""

import tomllib
from pathlib import Path


def test_version_is_the_packages(warpwatch):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]

    assert warpwatch("--version").stdout == f"warpwatch {project['version']}\n"
