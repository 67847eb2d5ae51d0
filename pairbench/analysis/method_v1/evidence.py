"""Tests a scenario's whole and time-sliced pairs, for the report and for the sampler alike."""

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
_REFILL_OBSTACLE = "the sides differ in what it costs them to refill the caches after a turn"


class Doubt(enum.Enum):
    """A reason why a finding from time-sliced runs may not become a verdict."""

    TOO_FEW = enum.auto()  # There are too few pairs of short turns, or of long ones.
    UNTRIED_COLD = enum.auto()  # It awaits pairs whose turns start with emptied caches.
    REFILL = enum.auto()  # The signal may be the cost of refilling the caches.
    CONTRADICTED = enum.auto()  # The whole runs speak against it.
    UNSUPPORTED = enum.auto()  # Its values scatter, and the whole runs show no change.


@dataclass(frozen=True)
class CellEvidence:
    """What the whole runs and the time-sliced runs each show about one metric."""

    whole: Finding
    sliced: Finding | None = None
    doubt: Doubt | None = None
    """Why the time-sliced finding may not be used."""
    refill_evident: bool = False
    """Whether refilling the caches plainly costs one side more, which rules out slicing."""
    tested_metric: Metric | None = None
    """The metric tested in the time-sliced runs: CPU time may stand in for elapsed time."""

    @property
    def best(self) -> Finding:
        """Returns the finding that gives the verdict.

        That is the whole runs', unless it is undecided and the time-sliced finding is free of doubt
        and either decided or narrower.
        """
        if self.whole.verdict != "no-signal" or self.sliced is None or self.doubt:
            return self.whole
        if self.sliced.verdict != "no-signal" or _width(self.sliced) < _width(self.whole):
            return self.sliced
        return self.whole


@dataclass(frozen=True)
class Evidence:
    """What one scenario's runs show about each judged metric that all of them have."""

    cells: dict[str, CellEvidence]
    obstacle: str | None
    """Why time-sliced runs are not used although they are allowed, in words for a note."""


def series_error(contract: Contract) -> float:
    """Returns the chance of a false signal that each series of pairs may have.

    The report's error share is split evenly among all the series that may be tested.
    """
    series = sum(
        2 if scenario.slicing and metric in SLICED_METRICS else 1
        for scenario in contract.scenarios
        for metric in scenario.floors
    )
    return contract.policy.method.error_share / max(series, 1)


def weigh(scenario: Scenario, runs: Sequence[Run], contract: Contract, error: float) -> Evidence:
    """Returns the evidence of a scenario that has at least one whole pair.

    `error` comes from `series_error`.
    """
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
            tested_metric: Metric = "cpu" if serial or metric == "cpu" else "elapsed"
            whole_findings = [cells[metric].whole]
            if tested_metric != metric:  # CPU time is less noisy in whole runs too.
                base, head = (values_of(whole, side, tested_metric) for side in SIDES)
                whole_findings.append(find(base, head, order_of(whole), rule))
            cells[metric] = _with_slices(whole_findings, sliced, tested_metric, rule, serial=serial)
    if any(cell.refill_evident for cell in cells.values()):
        return Evidence(
            {metric: CellEvidence(c.whole) for metric, c in cells.items()}, _REFILL_OBSTACLE
        )
    return Evidence(cells, obstacle)


def _with_slices(
    whole_findings: list[Finding],
    pairs: list[Pair],
    tested_metric: Metric,
    rule: Rule,
    *,
    serial: bool,
) -> CellEvidence:
    """Returns a cell's evidence, with its time-sliced pairs tested and checked.

    `whole_findings` starts with the cell's own metric, and ends with `tested_metric`.
    """
    whole = whole_findings[0]
    base, head = (values_of(pairs, side, tested_metric) for side in SIDES)
    sliced = find(base, head, order_of(pairs), rule, whole_findings[-1].shift.tested)
    if any(finding.unit is not None for finding in (*whole_findings, sliced)):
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
    elif any(sliced_checks.contradicts(one, sliced) for one in whole_findings):
        doubt = Doubt.CONTRADICTED
    elif serial and sliced_checks.scatters_unsupported(sliced):
        doubt = Doubt.UNSUPPORTED
    return CellEvidence(whole, sliced, doubt, refill.evident or holds is False, tested_metric)


def _width(finding: Finding) -> float:
    interval = finding.shift.interval
    return np.inf if interval is None else interval[1] - interval[0]
