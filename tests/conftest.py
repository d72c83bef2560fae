from pathlib import Path

pytest_plugins = [
    f"tests.support.{module.stem}" for module in sorted(Path(__file__).parent.glob("support/*.py"))
]
