"""The rows that the terminal and Markdown views share."""

from collections.abc import Iterator

from pairbench.formats.contract import SIDES
from pairbench.formats.metrics import JUDGED_BY_DEFAULT
from pairbench.formats.outcome import SIGNALS, Cell, WorkloadResult
from pairbench.render import figures, wording

COMPARISON = ("metric", "base", "head", "change", "interval", "verdict")
STATISTICS = ("metric", "side", "n", "median", "min", "max", "stdev")
OBSERVED = ("observed", "base", "head")


def main_cells(workload: WorkloadResult) -> list[Cell]:
    """The judged cells, and those that most readers look for."""
    return [c for c in workload.cells if c.verdict or c.metric in JUDGED_BY_DEFAULT]


def overview_cells(workload: WorkloadResult) -> list[Cell]:
    """For one workload among many: its elapsed time, and any other cell that signals."""
    return [c for c in workload.cells if c.metric == "elapsed" or c.verdict in SIGNALS]


def comparison_row(cell: Cell) -> list[str]:
    """Under the headings `COMPARISON`."""
    return [
        cell.metric,
        *figures.medians(cell),
        figures.change(cell),
        figures.interval(cell),
        wording.verdict(cell),
    ]


def statistics_rows(workload: WorkloadResult) -> Iterator[list[str]]:
    """Under the headings `STATISTICS`."""
    for cell in workload.cells:
        yield [cell.metric, "base", *figures.statistics(cell.base, cell.unit)]
        yield ["", "head", *figures.statistics(cell.head, cell.unit)]


def observed_rows(workload: WorkloadResult) -> Iterator[list[str]]:
    """Under the headings `OBSERVED`."""
    if workload.observed is None:
        return
    sides = [workload.observed.of(side) for side in SIDES]
    yield ["bytes read", *(figures.amount(side.read_bytes, "bytes") for side in sides)]
    calls = (figures.ABSENT if s.read_calls is None else f"{s.read_calls:,}" for s in sides)
    yield ["read calls", *calls]
    yield ["tree memory", *(figures.amount(side.tree_peak_memory, "bytes") for side in sides)]
