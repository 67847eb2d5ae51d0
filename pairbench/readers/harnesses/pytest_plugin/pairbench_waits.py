"""A pytest plugin for shared runs, which keeps both sides in step.

It also notes how often each benchmark waited, and what other threads used.

It runs in the measured project's Python, which may be old, so it needs only the standard library.
"""

from __future__ import annotations

import itertools
import os
import resource
import time
from typing import Any

_ARRIVALS = os.environ["PAIRBENCH_ARRIVALS"]
"""A file to which each side adds a byte when it reaches a benchmark."""
_ALL_ARRIVED = 1 << 20
_POLL_SECONDS = 0.001

_reached = itertools.count(1)
_at_start: list[float] = []


def _counters() -> list[float]:
    waits = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
    return [waits, time.process_time(), time.thread_time()]


def pytest_runtest_call(item: Any) -> None:
    """Holds a benchmark until the other side reaches one too, so that both meet the same noise."""
    if "benchmark" in getattr(item, "funcargs", {}):
        with open(_ARRIVALS, "ab") as file:
            file.write(b".")
        both = 2 * next(_reached)
        while os.path.getsize(_ARRIVALS) < both:
            time.sleep(_POLL_SECONDS)
        _at_start[:] = _counters()


def pytest_sessionfinish() -> None:
    """Lets the other side run any benchmarks that this one lacks."""
    os.truncate(_ARRIVALS, _ALL_ARRIVED)


def pytest_runtest_makereport(item: Any, call: Any) -> None:
    """Puts what the test added to the counters into its benchmark's `extra_info`."""
    benchmark = getattr(item, "funcargs", {}).get("benchmark") if call.when == "call" else None
    if benchmark is not None:
        waits, process, thread = (now - _at_start[i] for i, now in enumerate(_counters()))
        others = 1 - thread / process if process else 0
        benchmark.extra_info["pairbench"] = {"waits": waits, "other_threads": others}
