"""Keeps the tests that this process is to run."""

from __future__ import annotations

import os
from collections.abc import Generator
from dataclasses import asdict, dataclass
from pathlib import Path

import pytest

from ..journal import Collection, Orders, note
from ..names import matching, may_be_in
from ..split import plan


@dataclass(eq=False)
class Selection:
    folder: Path
    orders: Orders

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if self.orders.only and collection_path.is_file() and collection_path.stem != "__init__":
            return None if may_be_in(self.orders.only, collection_path.stem) else True
        return None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield  # -k, -m and the project's own hooks choose first.
        chosen = self.orders.remaining
        keep = set(self._choose(config, items) if chosen is None else chosen)
        if others := [item for item in items if item.nodeid not in keep]:
            config.hook.pytest_deselected(items=others)
            items[:] = [item for item in items if item.nodeid in keep]

    def _choose(self, config: pytest.Config, items: list[pytest.Item]) -> list[str]:
        tests = [item.nodeid for item in items]
        if self.orders.only:
            tests = matching(self.orders.only, tests)
        split = plan(tests, self.orders.shards, self.orders.durations)
        own = split.shards[self.orders.shard - 1]
        junit_file = config.getoption("xmlpath", None)
        collection = Collection(
            [] if config.getoption("collectonly") else own,
            len(tests),
            split.hash,
            config.getoption("maxfail") or 0,
            os.path.abspath(junit_file) if junit_file else "",
        )
        note(self.folder, "collected", **asdict(collection))
        return own
