"""Adds to a scenario's record the phases and figures that its programs turn out to report."""

import math
from collections.abc import Iterable, Mapping, Sequence

from pairbench.formats.contract import Figure, Scenario
from pairbench.formats.metrics import DEFAULT_FLOORS, PHASE, PHASE_TOTAL, Unit
from pairbench.formats.run import Run
from pairbench.formats.workload import MAX_PHASES
from pairbench.readers.harnesses import registry
from pairbench.readers.harnesses.judged import judged_figures
from pairbench.workloads.prepared import PreparedScenario

_MILLISECOND = 1e-3
# Go prints whole bytes for an operation, which flip by one with the number of iterations.
_FIGURE_FLOORS: Mapping[Unit, float] = {"seconds": 1e-10, "bytes": 1.5}
_COUNTER_FLOOR = 1e-9


def with_phases(scenario: Scenario, run: Run) -> Scenario:
    """Returns the scenario with the phases that a run reported."""
    if scenario.phases is None or run.phases is None:
        return scenario
    known = {
        "names": _merge_in_order(scenario.phases.names, run.phases)[: 2 * MAX_PHASES],
        "overlapping": sorted({*scenario.phases.overlapping, *(run.overlapping or ())}),
    }
    return scenario.model_copy(update={"phases": scenario.phases.model_copy(update=known)})


def with_figures(scenario: Scenario, figures: Iterable[Figure]) -> Scenario:
    """Returns the scenario with the figures that a harness reported, on either side."""
    known = {figure.metric: figure for figure in (*scenario.figures, *figures)}
    return scenario.model_copy(update={"figures": list(known.values())})


def with_floors(scenario: Scenario, prepared: PreparedScenario, runs: Sequence[Run]) -> Scenario:
    """Returns the scenario with a floor for each metric that is to be judged, and for no other."""
    workload, floors, figures = prepared.workload, dict(scenario.floors), scenario.figures
    if workload.phases and scenario.phases and scenario.phases.names:
        floor = _phase_floor(runs) if workload.phases.floor is None else workload.phases.floor
        metrics = [*(PHASE + name for name in scenario.phases.names), PHASE_TOTAL]
        floors |= dict.fromkeys(metrics, floor)
    if workload.harness:
        reader = registry.reader_for(workload.harness)
        figures = reader.figures_with_cells(figures, runs)
        judged = judged_figures(workload, reader, figures)
        floors |= {f.metric: _FIGURE_FLOORS.get(f.unit, _COUNTER_FLOOR) for f in judged}
    if (only := prepared.rules.only_metric) is not None:
        floors = {metric: floor for metric, floor in floors.items() if metric == only}
    return scenario.model_copy(update={"figures": figures, "floors": floors})


def _merge_in_order(known: Iterable[str], reported: Iterable[str]) -> list[str]:
    """Returns the known names, with each new one after the name that it was reported after."""
    names, place = list(known), 0
    for name in reported:
        if name not in names:
            names.insert(place, name)
        place = names.index(name) + 1
    return names


def _phase_floor(runs: Sequence[Run]) -> float:
    """Returns the default floor of phases. It is higher for times in whole milliseconds."""
    values = [v for run in runs for v in (run.phases or {}).values() if not isinstance(v, str)]
    whole = all(math.isclose(value / _MILLISECOND, round(value / _MILLISECOND)) for value in values)
    return 1.5 * _MILLISECOND if whole else DEFAULT_FLOORS["elapsed"]
