"""What one process of a harness reported."""

import collections
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field

from pairbench.formats.contract import Figure
from pairbench.formats.metrics import Better, Unit
from pairbench.formats.report import LEAST_TIME
from pairbench.formats.run import Mishap

COUNTER = "counter "
"""Goes before a measure that has the name of one of the harness's own."""
SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0}
RATE_ENDINGS = ("/s", "/sec", "_per_second", "_per_sec", "_per_s")
_MOST = 1e18
_MAX_FIGURES = 2000
_MAX_NAME_BYTES = 1000


class NoResultsError(Exception):
    """The harness ran, and gave nothing to measure."""


@dataclass
class Readings:
    """Repetitions within a process are not independent, so a figure is their median."""

    better: Mapping[str, Better] = field(default_factory=dict)
    """The suite's word on measures, which goes before the harness's."""
    figures: dict[str, Figure] = field(default_factory=dict)
    mishaps: dict[str, Mishap] = field(default_factory=dict)
    _values: dict[str, list[float]] = field(default_factory=lambda: collections.defaultdict(list))

    def add(self, figure: Figure, value: object, factor: float = 1) -> None:
        """A value that is negative or no finite number is none. `factor` converts its unit."""
        if not isinstance(value, int | float) or isinstance(value, bool):
            return
        if 0 <= (amount := value * factor) <= _MOST:
            self._values[self._declare(figure)].append(amount if amount >= LEAST_TIME else 0.0)

    def add_counter(
        self, benchmark: Figure, measure: str, value: object, *, rate: bool = False
    ) -> None:
        """A rate is better when higher. Of any other counter, nothing is known."""
        unit: Unit = "count"
        if rate or measure.endswith(RATE_ENDINGS):
            unit = "bytes-per-second" if measure == "bytes_per_second" else "per-second"
        self.add(measured(benchmark, measure, unit, None if unit == "count" else "higher"), value)

    def add_mishap(self, benchmark: Figure, mishap: Mishap) -> None:
        """A failure outweighs a skip."""
        self._declare(benchmark)
        name = benchmark.full_name
        self.mishaps[name] = "failed" if self.mishaps.get(name) == "failed" else mishap

    def values(self) -> dict[str, float]:
        """By metric. What a benchmark measured before it failed does not count."""
        return {
            metric: float(f"{statistics.median(values):.12g}")
            for metric, values in self._values.items()
            if self.figures[metric].full_name not in self.mishaps
        }

    def _declare(self, figure: Figure) -> str:
        metric = figure.metric
        if len(metric.encode()) > _MAX_NAME_BYTES:
            raise ValueError(f"the name {figure.name[:40]!r} is too long")
        if figure.measure in self.better:
            figure = figure.model_copy(update={"better": self.better[figure.measure]})
        if self.figures.setdefault(metric, figure) != figure:
            raise ValueError(f"two different figures are both called {figure.label!r}")
        if len(self.figures) > _MAX_FIGURES:
            raise ValueError(f"there are over {_MAX_FIGURES:,} figures, so filter the benchmarks")
        return metric


def measured(
    benchmark: Figure, measure: str, unit: Unit, better: Better | None = "lower"
) -> Figure:
    """Another figure of the same benchmark."""
    measure = COUNTER + measure if measure == benchmark.measure else measure
    return benchmark.model_copy(update={"measure": measure, "unit": unit, "better": better})
