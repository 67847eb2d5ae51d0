"""The metrics that every run has, and the names of those that a program reports."""

from collections.abc import Mapping
from typing import Final, Literal

Metric = Literal[
    "elapsed",
    "first_stdout",
    "cpu",
    "user_cpu",
    "system_cpu",
    "peak_rss",
    "stdout_bytes",
    "service_cpu",
    "service_peak_rss",
    "instructions",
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
SERVICE_UNITS: Mapping[Metric, Unit] = {"service_cpu": "seconds", "service_peak_rss": "bytes"}
"""The metrics that only a workload with a service has."""
INSTRUCTIONS: Final = "instructions"
"""The metric that only a workload which lists it has. It comes from runs of its own."""
ALL_UNITS: Mapping[Metric, Unit] = {**UNITS, **SERVICE_UNITS, INSTRUCTIONS: "count"}
MAIN_TIMES: tuple[Metric, ...] = ("elapsed", "cpu", "service_cpu")
PEAK_MEMORY: tuple[Metric, ...] = ("peak_rss", "service_peak_rss")
JUDGED_BY_DEFAULT: tuple[Metric, ...] = ("elapsed", "first_stdout", "cpu", "peak_rss")
JUDGED_WITH_A_SERVICE: tuple[Metric, ...] = ("elapsed", *SERVICE_UNITS)

# The least absolute differences that count as a change.
# Two copies of one file differ by tens of microseconds through where their pages lie, and the
# kernel counts resident pages in batches of 128 KiB for each CPU. The spelling of a path can cost a
# few thousand instructions.
DEFAULT_FLOORS: Mapping[Metric, float] = {
    **{metric: 0.0001 for metric, unit in ALL_UNITS.items() if unit == "seconds"},
    **dict.fromkeys(PEAK_MEMORY, 512 * 1024),
    "stdout_bytes": 0,
    INSTRUCTIONS: 10_000,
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
    return next((unit for name, unit in ALL_UNITS.items() if name == metric), "seconds")
