"""The part of GitHub's API that warpwatch uses. Each module adds its routes."""

from importlib import import_module
from pkgutil import iter_modules

from app.sandbox.api.routing import ROUTES

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["ROUTES"]
