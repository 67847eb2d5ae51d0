"""The notes around a view's table. They hold users' text, not yet escaped."""

import collections
from collections.abc import Callable, Iterator

from pairbench.formats.contract import Scenario, title
from pairbench.formats.metrics import BENCHMARK_TIME, PHASE, is_phase
from pairbench.formats.model import listed
from pairbench.formats.outcome import SIGNALS, Cell, Note, Summarized, WorkloadResult
from pairbench.formats.report import Report
from pairbench.render import figures, scaling, tables, wording

Shown = Callable[[WorkloadResult], list[Cell]]
"""Picks the cells that a view shows."""

_MOST_NAMES = 3
_QUALIFYING = ("abba-bound", "build-change-accepted")


def beside_headline(outcome: Summarized) -> list[Note]:
    """The notes without which the headline would claim too much."""
    return [note for note in outcome.notes if note.code in _QUALIFYING]


def below_table(report: Report, outcome: Summarized, shown: Shown) -> list[Note]:
    """The table's legend, then the warnings, then the other notes."""
    notes = [
        *_workload_notes(outcome),
        *(note for note in outcome.notes if note.code not in _QUALIFYING),
    ]
    notes.sort(key=lambda note: not note.warning)
    return [*_legend(report, outcome, shown), *scaling.growth_notes(report), *notes]


def time_to_decide(outcome: Summarized) -> list[Note]:
    """At most one note, however many workloads are open. One that has signalled is not open."""
    quiet = [w for w in outcome.workloads if not any(c.verdict in SIGNALS for c in w.cells)]
    waits = {_title(w): wait for w in quiet if (wait := _wait(w))}
    if not waits:
        return []
    if len(outcome.workloads) == 1:
        return [Note(code="undecided", text=wording.time_to_decide(quiet[0]))]
    length = wording.span(*(figures.duration(pick(waits.values())) for pick in (min, max)))
    about = next(iter(waits)) if len(waits) == 1 else f"each of {len(waits)} workloads"
    return [Note(code="undecided", text=f"Deciding would take about {length} more for {about}.")]


def _wait(workload: WorkloadResult) -> float:
    """For the elapsed time, or once that is decided, for the slowest other cell."""
    waits = {c.metric: c.seconds_to_decide for c in workload.cells if c.seconds_to_decide}
    return waits.get("elapsed", max(waits.values(), default=0))


def _title(workload: WorkloadResult) -> str:
    return title(workload.name, workload.fixture)


def _legend(report: Report, outcome: Summarized, shown: Shown) -> Iterator[Note]:
    if any(cell.judged_on == "sliced" for w in outcome.workloads for cell in shown(w)):
        text = "* Judged on runs that took turns. Base and head are medians of whole runs."
        yield Note(code="sliced", text=text)
    scenarios = report.contract.scenarios
    if any(scenario.phases and scenario.phases.overlapping for scenario in scenarios):
        text = f"{tables.OVERLAP_MARK} Overlaps other phases, and is not in the total."
        yield Note(code="overlapping", text=text)
    cells = [(s, [*shown(w), *tables.phase_cells(w)]) for s, w in tables.results(report)]
    if floors := [f for scenario, chosen in cells for f in _deciding_floors(scenario, chosen)]:
        text = f"Equivalent by the floor, not the threshold: within {wording.floors(floors)}."
        yield Note(code="floor", text=text)


def _deciding_floors(scenario: Scenario, cells: list[Cell]) -> Iterator[tuple[str, str]]:
    """The floors of equivalent cells whose interval reaches past the threshold."""
    wide = {
        cell.metric
        for cell in cells
        if cell.verdict == "equivalent" and cell.ratio is not None and cell.interval
        if max(abs(bound - 1) for bound in cell.interval) * 100 > scenario.threshold
    }
    return wording.named_floors(scenario, (metric for metric in scenario.floors if metric in wide))


def _workload_notes(outcome: Summarized) -> Iterator[Note]:
    """A note that several workloads share is given once."""
    shared: dict[Note, list[str]] = collections.defaultdict(list)
    for workload in outcome.workloads:
        notes = list(workload.notes)
        if workload.same_work.reason:
            text = f"Workload {workload.same_work.status}: {workload.same_work.reason}."
            notes.insert(0, Note(code="same-work", text=text, warning=True))
        for cell in workload.cells:
            if is_phase(cell.metric) and cell.verdict in (None, "not-measured") and cell.reason:
                name = (
                    f"The phase {tables.phase_name(cell)}"
                    if cell.metric.startswith(PHASE)
                    else "The total"
                )
                notes.append(
                    Note(code="not-measured", text=f"{name} is not compared: {cell.reason}.")
                )
        notes += _benchmark_notes(workload)
        for note in notes:
            shared[note].append(_title(workload))
    for note, names in shared.items():
        about = listed(names, _MOST_NAMES)
        everywhere = len(names) == len(outcome.workloads)
        yield note if everywhere else note.model_copy(update={"text": f"{about}: {note.text}"})


def _benchmark_notes(workload: WorkloadResult) -> Iterator[Note]:
    lacking = collections.defaultdict(list)
    for cell in workload.cells:
        unexplained = cell.verdict in (None, "not-measured") and cell.absence not in (
            "added",
            "removed",
        )
        if cell.measure == BENCHMARK_TIME and cell.reason and unexplained:
            lacking[cell.reason, cell.absence == "failed"].append(cell.name)
    for (reason, failed), names in lacking.items():
        yield Note(
            code="not-measured",
            text=f"Not compared, {reason}: {listed(names, _MOST_NAMES)}.",
            warning=failed,
        )
    if unjudged := sorted({c.measure for c in workload.cells if c.measure and not c.better}):
        some = listed(unjudged, _MOST_NAMES)
        text = f"To have {some} judged, say in `better` whether higher or lower is."
        yield Note(code="direction-unknown", text=text)
