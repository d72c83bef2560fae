from pathlib import Path

import pytest
import uvloop

pytest_plugins = [
    f"tests.support.{module.stem}" for module in sorted(Path(__file__).parent.glob("support/*.py"))
]
pytest.register_assert_rewrite(*pytest_plugins)


def pytest_asyncio_loop_factories():
    """The loop that the service runs on."""
    return {"uvloop": uvloop.new_event_loop}
