import gc
from pathlib import Path

import pytest
import uvloop
from hypothesis import HealthCheck, is_hypothesis_test, settings

from app.cli.serve import GC_THRESHOLD

# On a busy machine, timing would fail tests that are right.
settings.register_profile("untimed", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("untimed")

pytest_plugins = [
    f"tests.support.{module.stem}" for module in sorted(Path(__file__).parent.glob("support/*.py"))
]
pytest.register_assert_rewrite(*pytest_plugins)

# Each runs a server, a browser or another program, or reads the whole corpus.
SLOW_FIXTURES = {"postgres", "open_folder", "tab", "warpwatch", "actionlint", "venv", "corpus"}


def pytest_itemcollected(item):
    """Keep a test out of `./run test quick` if it generates its cases or needs a slow fixture."""
    if is_hypothesis_test(item.obj) or SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker("slow")


def pytest_collection_modifyitems(items):
    """Start the tests that mostly wait, so that no core is idle at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/server/"))


def pytest_collection_finish():
    """Collect garbage as the service does, which saves a tenth of the time."""
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)


def pytest_asyncio_loop_factories():
    """The loop that the service runs on."""
    return {"uvloop": uvloop.new_event_loop}


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and parallel workers must agree on every test's id."""
    return argname if isinstance(val, bytes) else None
