"""Exports hyperfine's JSON: one result for each side of each scenario, from its whole runs."""

import collections
import itertools
import json
import statistics
from collections.abc import Iterator, Sequence
from typing import Any

from pairbench.formats.contract import SIDES
from pairbench.formats.report import Report
from pairbench.formats.run import Usage
from pairbench.render.exports.rows import rows_of

# hyperfine 2's name and unit for each metric.
_MEASUREMENTS = {
    "elapsed": ("time_wall_clock", "second"),
    "cpu": ("time_cpu", "second"),
    "user_cpu": ("time_user", "second"),
    "system_cpu": ("time_system", "second"),
    "peak_rss": ("memory_peak_resident", "byte"),
}


def export(reports: Sequence[Report]) -> str:
    """Returns the reports as JSON with the keys of both hyperfine 1 and 2, for either's readers."""
    results = [result for report in reports for result in _results(report)]
    return json.dumps(
        {"schema_version": 2, "primary_metric": "time_wall_clock", "results": results}, indent=2
    )


def _results(report: Report) -> Iterator[dict[str, Any]]:
    samples = collections.defaultdict(list)
    for run in report.runs:
        if run.kind == "sample":
            samples[*run.key, run.side].append(run)
    has_suite = report.contract.versions.suite is not None
    for row, side in itertools.product(rows_of([report]), SIDES):
        name = f"{row.name} [{side}]" if has_suite else report.sides.of(side).label
        yield result_of(name, samples[row.workload.name, row.workload.fixture, side])


def result_of(name: str, runs: Sequence[Usage]) -> dict[str, Any]:
    summary = {
        name: {"unit": unit, **_summary([getattr(run, metric) for run in runs])}
        for metric, (name, unit) in _MEASUREMENTS.items()
    }
    return {
        "command": name,
        "name": name,
        **{k: summary["time_wall_clock"][k] for k in ("mean", "stddev", "median", "min", "max")},
        "user": summary["time_user"]["mean"],
        "system": summary["time_system"]["mean"],
        "times": [run.elapsed for run in runs],
        "memory_usage_byte": [run.peak_rss for run in runs],
        "exit_codes": [run.exit_code for run in runs],
        "measurements": list(map(_measurement, runs)),
        "summary": summary,
    }


def _measurement(run: Usage) -> dict[str, Any]:
    values = {
        name: {"value": getattr(run, metric), "unit": unit}
        for metric, (name, unit) in _MEASUREMENTS.items()
    }
    return {**values, "exit_code": run.exit_code}


def _summary(values: Sequence[float]) -> dict[str, Any]:
    return {
        "count": len(values),
        "mean": statistics.fmean(values),
        "stddev": statistics.stdev(values) if len(values) > 1 else None,
        "median": statistics.median(values),
        "min": min(values),
        "max": max(values),
    }
