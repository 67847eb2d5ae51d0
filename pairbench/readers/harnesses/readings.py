"""Collects the figures that one run of a harness reported."""

import collections
import statistics
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from pairbench.formats.contract import Figure
from pairbench.formats.metrics import Better, Unit
from pairbench.formats.report import LEAST_TIME
from pairbench.formats.run import Mishap

COUNTER_PREFIX = "counter "
"""The prefix for a counter whose name clashes with one of the harness's own measures."""
SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0}
RATE_ENDINGS = ("/s", "/sec", "_per_second", "_per_sec", "_per_s")
_MAX_VALUE = 1e18
MAX_FIGURES = 2000
_MAX_NAME_BYTES = 1000


class NoResultsError(Exception):
    """The error for a harness that ran, but measured no benchmark."""


@dataclass
class Readings:
    """The figures of one run, their values, and the benchmarks that failed or were skipped."""

    better: Mapping[str, Better] = field(default_factory=dict)
    """The suite's `better` table, which overrides the harness's direction for a measure."""
    figures: dict[str, Figure] = field(default_factory=dict)
    mishaps: dict[str, Mishap] = field(default_factory=dict)
    _values: dict[str, list[float]] = field(default_factory=lambda: collections.defaultdict(list))

    def add(self, figure: Figure, value: object, factor: float = 1) -> None:
        """Records `value * factor` for a figure. Anything but a finite number from 0 is ignored."""
        if not isinstance(value, int | float) or isinstance(value, bool):
            return
        if 0 <= (amount := value * factor) <= _MAX_VALUE:
            self._values[self._declare(figure)].append(amount if amount >= LEAST_TIME else 0.0)

    def add_counter(
        self, benchmark: Figure, measure: str, value: object, *, rate: bool = False
    ) -> None:
        """Records a benchmark's counter. A rate is better when higher; others have no direction."""
        unit: Unit = "count"
        if rate or measure.endswith(RATE_ENDINGS):
            unit = "bytes-per-second" if measure == "bytes_per_second" else "per-second"
        better: Better | None = None if unit == "count" else "higher"
        self.add(other_figure(benchmark, measure, unit, better), value)

    def add_mishap(self, benchmark: Figure, mishap: Mishap) -> None:
        """Records that a benchmark failed or was skipped. If it did both, it failed."""
        self._declare(benchmark)
        name = benchmark.full_name
        self.mishaps[name] = "failed" if self.mishaps.get(name) == "failed" else mishap

    def discard(self, figure: Figure) -> None:
        """Forgets the values that were recorded for a figure."""
        self._values.pop(figure.metric, None)

    def values(self) -> dict[str, float]:
        """Returns each figure's median by metric, except for failed and skipped benchmarks.

        Repetitions within one process are not independent, so together they are one sample.
        """
        return {
            metric: float(f"{statistics.median(values):.12g}")
            for metric, values in self._values.items()
            if self.figures[metric].full_name not in self.mishaps
        }

    def _declare(self, figure: Figure) -> str:
        """Adds the figure to `figures` if it is new, and returns its metric."""
        metric = figure.metric
        if len(metric.encode()) > _MAX_NAME_BYTES:
            raise ValueError(f"the name {figure.name[:40]!r} is too long, so shorten it")
        if figure.measure in self.better:
            figure = figure.model_copy(update={"better": self.better[figure.measure]})
        if self.figures.setdefault(metric, figure) != figure:
            raise ValueError(f"two different figures are both called {figure.label!r}")
        if len(self.figures) > MAX_FIGURES:
            raise ValueError(f"there are over {MAX_FIGURES:,} figures, so filter the benchmarks")
        return metric


def numbered(names: Iterable[str]) -> Iterator[str]:
    """Yields the names, with `#2`, `#3` and so on after one that came before."""
    seen = collections.Counter[str]()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"


def other_figure(
    benchmark: Figure, measure: str, unit: Unit, better: Better | None = "lower"
) -> Figure:
    """Returns the figure for another measure of a benchmark, such as its allocations."""
    measure = COUNTER_PREFIX + measure if measure == benchmark.measure else measure
    return benchmark.model_copy(update={"measure": measure, "unit": unit, "better": better})
