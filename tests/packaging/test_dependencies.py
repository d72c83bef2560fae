"""The declared dependencies are what the code imports."""

import sys
import tomllib
from importlib.metadata import packages_distributions

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.inputs import ROOT

# The demo runs coverage as a program. The others are for githubkit and uvicorn.
NOT_IMPORTED = {"coverage", "githubkit-schemas", "hishel", "httptools", "sniffio"}


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("app", include_external_packages=True, cache_dir=None)


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def locked(file):
    return set((ROOT / file).read_text().splitlines())


def distributions(modules):
    packages = {module.partition(".")[0] for module in modules} - {"app", *sys.stdlib_module_names}
    installed = packages_distributions()
    return names(name for package in packages for name in installed.get(package, [package]))


def test_declared_dependencies_are_the_imported_ones(graph):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

    assert names(project["dependencies"]) == distributions(graph.modules) | NOT_IMPORTED


def test_pre_commit_hook_installs_all_that_lint_imports(graph):
    # The command and the rules are imported by name, which the graph cannot follow.
    waiting = {"app.cli.main", "app.cli.lint", *graph.find_children("app.analysis.streams.rules")}
    loaded = set()
    while waiting:
        loaded.add(module := waiting.pop())
        parent = module.rpartition(".")[0] or module
        waiting |= {parent, *graph.find_modules_directly_imported_by(module)} - loaded

    assert distributions(loaded) <= names(locked("requirements-lint.txt"))


def test_pre_commit_hook_installs_the_tested_versions():
    assert locked("requirements-lint.txt") <= locked("requirements.txt")
