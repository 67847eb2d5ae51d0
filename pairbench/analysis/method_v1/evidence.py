"""Weighs a workload's whole and sliced pairs, for the report and for the sampler alike."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pairbench.analysis import phases
from pairbench.analysis.method_v1 import sliceable, sliced_checks
from pairbench.analysis.method_v1.finding import Finding, Rule, find
from pairbench.analysis.pairs import Pair, order_of, pairs_of
from pairbench.analysis.values import values_of
from pairbench.formats.contract import SIDES, Contract, Scenario
from pairbench.formats.metrics import Metric
from pairbench.formats.run import Run

SLICED_METRICS: tuple[Metric, ...] = ("elapsed", "cpu")
_REFILL = "the sides differ in what it costs them to refill the caches after a turn"


class Doubt(enum.Enum):
    """Why a finding from time-sliced runs is not a verdict."""

    TOO_FEW = enum.auto()
    UNTRIED_COLD = enum.auto()
    REFILL = enum.auto()
    CONTRADICTED = enum.auto()
    UNSUPPORTED = enum.auto()


@dataclass(frozen=True)
class CellEvidence:
    """What each kind of run shows about one metric."""

    whole: Finding
    sliced: Finding | None = None
    doubt: Doubt | None = None
    """Why the sliced finding does not stand."""
    refill_evident: bool = False
    clock: Metric | None = None
    """The metric of the sliced runs that was tested."""

    @property
    def best(self) -> Finding:
        """The whole runs' finding, unless that is open and the slices' is sharper."""
        if self.whole.verdict != "no-signal" or self.sliced is None or self.doubt:
            return self.whole
        if self.sliced.verdict != "no-signal" or _width(self.sliced) < _width(self.whole):
            return self.sliced
        return self.whole


@dataclass(frozen=True)
class Evidence:
    """The judged metrics that every run has a value for."""

    cells: dict[str, CellEvidence]
    obstacle: str | None
    """Why slices are not used, though they are allowed."""


def series_error(contract: Contract) -> float:
    """An equal part of the report's error share for each series of pairs that may be tested."""
    series = sum(
        2 if scenario.slicing and metric in SLICED_METRICS else 1
        for scenario in contract.scenarios
        for metric in scenario.floors
    )
    return contract.policy.method.error_share / max(series, 1)


def weigh(scenario: Scenario, runs: Sequence[Run], contract: Contract, error: float) -> Evidence:
    """Tests a scenario that has at least one whole pair. `error` is from `series_error`."""
    whole = pairs_of(runs, "sample")
    obstacle = sliceable.obstacle(runs, contract.host) if scenario.slicing else None
    sliced = pairs_of(runs, "sliced") if scenario.slicing and obstacle is None else []
    cells = {}
    for metric, floor in scenario.floors.items():
        base, head = (values_of(whole, side, metric) for side in SIDES)
        if np.isnan(base + head).any() or phases.obstacle(whole, metric, scenario.phases):
            continue
        rule = Rule(scenario.threshold / 100, floor, float(np.median(base)), error)
        cells[metric] = CellEvidence(find(base, head, order_of(whole), rule))
        if sliced and metric in SLICED_METRICS:
            serial = sliceable.is_serial(runs)
            clock: Metric = "cpu" if serial or metric == "cpu" else "elapsed"
            witnesses = [cells[metric].whole]
            if clock != metric:  # In whole runs too, CPU time is the sharper of the two.
                base, head = (values_of(whole, side, clock) for side in SIDES)
                witnesses.append(find(base, head, order_of(whole), rule))
            cells[metric] = _with_slices(witnesses, sliced, clock, rule, serial=serial)
    if any(cell.refill_evident for cell in cells.values()):
        return Evidence({metric: CellEvidence(c.whole) for metric, c in cells.items()}, _REFILL)
    return Evidence(cells, obstacle)


def _with_slices(
    witnesses: list[Finding], pairs: list[Pair], clock: Metric, rule: Rule, *, serial: bool
) -> CellEvidence:
    """`witnesses` are findings from whole runs: the cell's own first, and the clock's last."""
    whole = witnesses[0]
    base, head = (values_of(pairs, side, clock) for side in SIDES)
    sliced = find(base, head, order_of(pairs), rule, witnesses[-1].shift.tested)
    if any(finding.unit is not None for finding in (*witnesses, sliced)):
        return CellEvidence(whole)
    cold = np.array([bool(pair.base.cold) for pair in pairs])
    turns = np.array([pair.base.turn or 0.0 for pair in pairs])
    refill = sliced_checks.measure_refill(sliced, turns, cold)
    if refill is None:
        return CellEvidence(whole, sliced, Doubt.TOO_FEW)
    sliced = sliced_checks.widened(sliced, refill)
    holds = sliced_checks.holds_when_cold(sliced, cold)
    doubt = None
    if holds is None:
        doubt = Doubt.UNTRIED_COLD
    elif not sliced_checks.survives_refill(sliced, refill):
        doubt = Doubt.REFILL
    elif any(sliced_checks.contradicts(witness, sliced) for witness in witnesses):
        doubt = Doubt.CONTRADICTED
    elif serial and sliced_checks.scatters_unsupported(sliced):
        doubt = Doubt.UNSUPPORTED
    return CellEvidence(whole, sliced, doubt, refill.evident or holds is False, clock)


def _width(finding: Finding) -> float:
    interval = finding.shift.interval
    return np.inf if interval is None else interval[1] - interval[0]
