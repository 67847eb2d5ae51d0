"""A pytest plugin that runs only the test whose node ID is in PAIRBENCH_TEST."""

from __future__ import annotations

import os
from typing import Any


def pytest_collection_modifyitems(items: list[Any]) -> None:
    """Drops all other tests. Unlike `-k` and `--deselect`, it matches the whole ID."""
    items[:] = [item for item in items if item.nodeid == os.environ["PAIRBENCH_TEST"]]
