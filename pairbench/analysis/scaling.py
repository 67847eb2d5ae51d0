"""Finds how each side's time grows with a workload's parameter."""

import math
from typing import NamedTuple

from pairbench.analysis import outcomes
from pairbench.formats.contract import Parameter
from pairbench.formats.metrics import BENCHMARK_TIME
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Report


class Series(NamedTuple):
    """The cells of one metric of one workload, at each value of its parameter."""

    title: str
    parameters: list[Parameter]
    cells: list[Cell]

    @property
    def sizes(self) -> list[float] | None:
        """Returns the parameter's values, or None unless they are distinct positive numbers."""
        sizes = [parameter.size for parameter in self.parameters if parameter.size]
        return sizes if len(set(sizes)) == len(self.parameters) else None

    @property
    def medians(self) -> tuple[list[float], list[float]]:
        """Returns base's medians, and head's."""
        return (
            [cell.base.median for cell in self.cells if cell.base],
            [cell.head.median for cell in self.cells if cell.head],
        )

    @property
    def exponents(self) -> list[float] | None:
        """Returns the power of the size at which base's time grows, and head's.

        They come from the two largest sizes, where the cost of starting matters least. Without
        sizes there are none.
        """
        if not (sizes := self.sizes):
            return None
        return [math.log(m[-1] / m[-2], sizes[-1] / sizes[-2]) for m in self.medians]


def series_of(report: Report) -> list[Series]:
    """Returns the report's series of times that have two points or more, sorted by size."""
    found: dict[tuple[str, str], list[tuple[Parameter, Cell]]] = {}
    for scenario, result in outcomes.results(report):
        if parameter := scenario.parameter:
            for cell in outcomes.overview_cells(result):
                if cell.base and cell.head and min(cell.base.median, cell.head.median) > 0:
                    found.setdefault((parameter.series, cell.name), []).append((parameter, cell))
    series = []
    for (name, metric), points in found.items():
        points.sort(key=lambda point: point[0].size or 0)
        if len(points) > 1 and (metric == "elapsed" or points[0][1].measure == BENCHMARK_TIME):
            title = name if metric == "elapsed" else f"{name}, {metric}"
            series.append(Series(title, [p for p, _ in points], [cell for _, cell in points]))
    return series
