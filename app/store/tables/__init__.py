"""The schema. A change here needs a migration; a test compares the two."""

from importlib import import_module
from pkgutil import iter_modules

from app.store.tables.columns import metadata

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["metadata"]
