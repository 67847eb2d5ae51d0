"""The headings and rows of the tables that the views share."""

from collections.abc import Iterator, Sequence

from pairbench.analysis.outcomes import has_benchmarks, is_notable, median_share, repeats_elapsed
from pairbench.formats.contract import SIDES, Scenario
from pairbench.formats.metrics import (
    JUDGED_BY_DEFAULT,
    PHASE,
    PHASE_TOTAL,
    is_phase,
)
from pairbench.formats.outcome import Cell, Distribution, WorkloadResult
from pairbench.render import numbers, wording

COMPARISON = ("metric", "base", "head", "change", "interval", "verdict")
STATISTICS = ("metric", "side", "n", "median", "min", "max", "stdev")
OBSERVED = ("observed", "base", "head")
PHASES = ("phase", "base", "head", "difference", "verdict")
COUNTS = ("count", "base", "head")
LEFT_ALIGNED = (
    "workload",
    "metric",
    "side",
    "observed",
    "phase",
    "count",
    "verdict",
    "elapsed",
    "contestant",
    "results",
)
OVERLAP_MARK = "†"


def all_cells(workload: WorkloadResult) -> list[Cell]:
    """Returns every cell, for a view that leaves nothing out."""
    return workload.cells


def main_cells(workload: WorkloadResult) -> list[Cell]:
    """Returns the cells of the main table: those judged, and those most readers look for.

    Phases are left out, since they have a table of their own.
    """
    cells = (
        cell
        for cell in workload.cells
        if not (is_phase(cell.metric) or repeats_elapsed(workload, cell))
    )
    if has_benchmarks(workload):
        return [c for c in cells if (is_notable(c) if c.absence else c.verdict or c.measure)]
    return [cell for cell in cells if cell.verdict or cell.metric in JUDGED_BY_DEFAULT]


def phase_cells(workload: WorkloadResult) -> list[Cell]:
    """Returns the cells of the phases, and of their total."""
    return [cell for cell in workload.cells if is_phase(cell.metric)]


def phase_name(cell: Cell) -> str:
    """Returns a phase's name as the program reports it, or "total"."""
    return "total" if cell.metric == PHASE_TOTAL else cell.metric.removeprefix(PHASE)


def comparison_row(cell: Cell) -> list[str]:
    """Returns a cell's row under the headings `COMPARISON`."""
    return [
        cell.name,
        *numbers.medians(cell),
        numbers.change(cell),
        numbers.interval(cell),
        wording.verdict(cell),
    ]


def statistics_rows(workload: WorkloadResult) -> Iterator[list[str]]:
    """Yields two rows for each cell, under the headings `STATISTICS`."""
    for cell in workload.cells:
        yield [cell.name, "base", *numbers.statistics(cell.base, cell.unit)]
        yield ["", "head", *numbers.statistics(cell.head, cell.unit)]


def observed_rows(workload: WorkloadResult) -> Iterator[list[str]]:
    """Yields the rows of what `--observe` measured, under the headings `OBSERVED`."""
    if workload.observed is None:
        return
    sides = [workload.observed.of(side) for side in SIDES]
    yield ["bytes read", *(numbers.amount(side.read_bytes, "bytes") for side in sides)]
    calls = (numbers.ABSENT if s.read_calls is None else f"{s.read_calls:,}" for s in sides)
    yield ["read calls", *calls]
    yield ["tree memory", *(numbers.amount(side.tree_peak_memory, "bytes") for side in sides)]


def phases_and_counts(
    scenario: Scenario, workload: WorkloadResult
) -> dict[Sequence[str], list[list[str]]]:
    """Returns the rows of the program's own phases and counts, if any, by their headings."""
    rows = {PHASES: list(_phase_rows(workload, scenario)), COUNTS: list(_count_rows(workload))}
    return {headings: some for headings, some in rows.items() if some}


def _phase_rows(workload: WorkloadResult, scenario: Scenario) -> Iterator[list[str]]:
    overlapping = [PHASE + name for name in scenario.phases.overlapping] if scenario.phases else []
    for cell in phase_cells(workload):
        base, head = numbers.medians(cell)
        change = f" {numbers.change(cell):>6}" if cell.ratio is not None else ""
        yield [
            phase_name(cell) + (f" {OVERLAP_MARK}" if cell.metric in overlapping else ""),
            base + _share(cell.base),
            head + _share(cell.head),
            numbers.difference(cell) + change,
            wording.verdict(cell),
        ]


def _count_rows(workload: WorkloadResult) -> Iterator[list[str]]:
    if counts := workload.same_work.counts:
        for name in counts.base | counts.head:
            values = (counts.of(side).get(name) for side in SIDES)
            yield [name, *(numbers.ABSENT if value is None else f"{value:,}" for value in values)]


def _share(side: Distribution | None) -> str:
    share = median_share(side)
    return "" if share is None else f" {f'({share:.0%})':>6}"
