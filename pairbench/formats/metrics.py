"""The metrics that every run has, and the names of those that a program reports."""

from collections.abc import Mapping
from typing import Literal

Metric = Literal[
    "elapsed", "first_stdout", "cpu", "user_cpu", "system_cpu", "peak_rss", "stdout_bytes"
]
Unit = Literal["seconds", "bytes", "count", "per-second", "bytes-per-second"]
Better = Literal["lower", "higher"]

UNITS: Mapping[Metric, Unit] = {
    "elapsed": "seconds",
    "first_stdout": "seconds",
    "cpu": "seconds",
    "user_cpu": "seconds",
    "system_cpu": "seconds",
    "peak_rss": "bytes",
    "stdout_bytes": "bytes",
}
JUDGED_BY_DEFAULT: tuple[Metric, ...] = ("elapsed", "first_stdout", "cpu", "peak_rss")

# The least absolute differences that count as a change.
# Two copies of one file differ by tens of microseconds through where their pages lie, and the
# kernel counts resident pages in batches of 128 KiB for each CPU.
DEFAULT_FLOORS: Mapping[Metric, float] = {
    **{metric: 0.0001 for metric, unit in UNITS.items() if unit == "seconds"},
    "peak_rss": 512 * 1024,
    "stdout_bytes": 0,
}

PHASE = "phase:"
PHASE_TOTAL = "phase_total"
BENCHMARK = "benchmark:"
BENCHMARK_TIME = "time"
BENCHMARK_CPU_TIME = "cpu_time"
WALL_CLOCK_HARNESSES = ("go",)
"""The harnesses that cannot tell a benchmark's CPU time."""


def is_phase(metric: str) -> bool:
    """Returns whether a metric is a phase, or the total of the phases."""
    return metric.startswith(PHASE) or metric == PHASE_TOTAL


def unit_of(metric: str) -> Unit:
    """Returns the unit of a metric. It is not for a benchmark's, whose figure has its unit."""
    return next((unit for name, unit in UNITS.items() if name == metric), "seconds")
