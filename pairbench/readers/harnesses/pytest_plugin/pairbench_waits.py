"""A pytest plugin that notes how often each benchmark waited, and what other threads used.

It runs in the measured project's Python, which may be old, so it needs only the standard library.
"""

from __future__ import annotations

import resource
import time
from typing import Any

_at_start: list[float] = []


def _counters() -> list[float]:
    waits = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
    return [waits, time.process_time(), time.thread_time()]


def pytest_runtest_logreport(report: Any) -> None:
    """Reads the counters once a test's fixtures are ready."""
    if report.when == "setup":
        _at_start[:] = _counters()


def pytest_runtest_makereport(item: Any, call: Any) -> None:
    """Puts what the test added to the counters into its benchmark's `extra_info`."""
    benchmark = getattr(item, "funcargs", {}).get("benchmark") if call.when == "call" else None
    if benchmark is not None:
        waits, process, thread = (now - _at_start[i] for i, now in enumerate(_counters()))
        others = 1 - thread / process if process else 0
        benchmark.extra_info["pairbench"] = {"waits": waits, "other_threads": others}
