"""Exports the Bencher Metric Format: head's values, and their paired ratios to base."""

import json
from collections.abc import Sequence

from pairbench.formats.metrics import ALL_UNITS, Unit
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Report
from pairbench.render.exports.rows import rows_of

_MEASURES: dict[Unit, str] = {
    "seconds": "latency",
    "per-second": "throughput",
    "bytes-per-second": "bytes-per-second",
    "bytes": "bytes",
    "count": "count",
}
_NANOSECONDS = 1e9


def export(reports: Sequence[Report]) -> str:
    """Returns the reports as Bencher's JSON, with times in nanoseconds.

    Each phase, and each benchmark of a harness, becomes a benchmark of its own.
    """
    benchmarks: dict[str, dict[str, dict[str, float]]] = {}
    for row in rows_of(reports):
        for cell in row.workload.cells:
            name, measure = f"{row.name}: {cell.name}", _MEASURES[cell.unit]
            if cell.metric in ALL_UNITS:
                name = row.name
                measure = measure if cell.metric == "elapsed" else cell.metric.replace("_", "-")
            if cell.head:
                benchmarks.setdefault(name, {}).update(_metrics(measure, cell))
    return json.dumps(benchmarks, indent=2)


def _metrics(measure: str, cell: Cell) -> dict[str, dict[str, float]]:
    assert cell.head
    factor = _NANOSECONDS if cell.unit == "seconds" else 1
    metrics = {
        measure: _metric(*(v * factor for v in (cell.head.median, cell.head.min, cell.head.max)))
    }
    if cell.ratio is not None and cell.judged_on:
        metrics[f"{measure}-ratio"] = _metric(cell.ratio, *(cell.interval or ()))
    return metrics


def _metric(*values: float) -> dict[str, float]:
    return dict(zip(("value", "lower_value", "upper_value"), values, strict=False))
