"""Lists a scenario's metrics, and reads their values from runs."""

from collections.abc import Iterable

import numpy as np

from pairbench.analysis import phases
from pairbench.analysis.estimators import Values
from pairbench.analysis.pairs import Pair, runs_of
from pairbench.formats.contract import Scenario, SideName
from pairbench.formats.metrics import (
    BENCHMARK,
    BENCHMARK_CPU_TIME,
    BENCHMARK_TIME,
    INSTRUCTIONS,
    PHASE,
    PHASE_TOTAL,
    SERVICE_UNITS,
    UNITS,
    is_phase,
)
from pairbench.formats.run import Run, RunKind


def metrics_of(scenario: Scenario) -> list[str]:
    """Returns the scenario's metrics, in the order of its cells."""
    names = scenario.phases.names if scenario.phases else []
    reported = [*(PHASE + name for name in names), *([PHASE_TOTAL] if names else [])]
    service = SERVICE_UNITS if scenario.service else ()
    counted = [INSTRUCTIONS] if INSTRUCTIONS in scenario.floors else []
    return [*UNITS, *service, *counted, *reported, *(figure.metric for figure in scenario.figures)]


def kind_of(metric: str) -> RunKind:
    """Returns the kind of the runs that a metric's samples come from."""
    return "counted" if metric == INSTRUCTIONS else "sample"


def cpu_clocks(scenario: Scenario) -> dict[str, str]:
    """Returns each time that has a counterpart on a CPU clock, with that counterpart's metric."""
    if scenario.service and not scenario.harness:  # Its command waits for the service.
        return {"cpu": "cpu", "service_cpu": "service_cpu"}
    if not scenario.harness:
        return {"elapsed": "cpu", "cpu": "cpu"}
    # A harness's process runs for a set time, and does less when it gets less CPU.
    return {
        figure.metric: figure.model_copy(update={"measure": BENCHMARK_CPU_TIME}).metric
        for figure in scenario.figures
        if figure.measure in (BENCHMARK_TIME, BENCHMARK_CPU_TIME)
    }


def value_of(run: Run, metric: str) -> float | None:
    """Returns a run's value of any metric, phase or figure, or None if it has none."""
    if is_phase(metric):
        return phases.value_of(run, metric)
    if metric.startswith(BENCHMARK):
        return (run.figures or {}).get(metric)
    value: float | None = getattr(run, metric)
    return value


def values_of(pairs: Iterable[Pair], side: SideName, metric: str) -> Values:
    """Returns one side's value from each pair, with NaN where a run has none."""
    return np.array([value_of(run, metric) for run in runs_of(pairs, side)], dtype=np.float64)
