"""Weighs a scenario's whole and shared pairs, for the report and for the sampler alike."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pairbench.analysis import phases, student
from pairbench.analysis.estimators import Values
from pairbench.analysis.method_v2 import doubts, sharing
from pairbench.analysis.method_v2.doubts import Doubt
from pairbench.analysis.method_v2.finding import Finding, Rule, fewest_pairs, find
from pairbench.analysis.pairs import Pair, order_of, pairs_of
from pairbench.analysis.values import values_of
from pairbench.formats.contract import SIDES, Contract, Scenario
from pairbench.formats.metrics import (
    INSTRUCTIONS,
    PEAK_MEMORY,
    SERVICE_UNITS,
    UNITS,
    WALL_CLOCK_HARNESSES,
    unit_of,
)
from pairbench.formats.outcome import Verdict
from pairbench.formats.run import Run

USAGE_METRICS = ("cpu", "user_cpu", "system_cpu", "peak_rss", *SERVICE_UNITS)
"""The metrics that lack whatever children used whose parent discarded that."""
# How the error is divided. Any other series of whole pairs has a weight of 1.
_WEIGHTS = {"cpu": 0.5, "peak_rss": 0.5, "service_peak_rss": 0.5, "first_stdout": 0.1}
_SHARED_WEIGHT = 2.0
_MOST_COLD_PAIRS = 7
_LONG_RUN_SECONDS = 1.0
"""The sides of a shared pair start a millisecond apart, which is nothing to a run this long."""


@dataclass(frozen=True)
class CellEvidence:
    """What each kind of run shows about one metric."""

    whole: Finding
    shared: Finding | None = None
    shared_doubt: Doubt | None = None
    """Why the shared finding does not stand."""
    doubt: Doubt | None = None
    """Why neither does."""
    cold_pairs: int = 0

    @functools.cached_property
    def best(self) -> Finding:
        """The sharper of the findings that stand. A verdict of whole runs has the last word."""
        whole, shared = self.whole, self.shared
        if (
            shared is None
            or self.shared_doubt
            or whole.verdict not in ("no-signal", shared.verdict)
        ):
            return whole
        sharper = (shared.width, shared.spread) < (whole.width, whole.spread)
        return shared if shared.verdict != whole.verdict or sharper else whole

    @property
    def interval_doubt(self) -> Doubt | None:
        """The doubt that keeps back the shared pairs' interval, if the cell has no verdict."""
        has_interval = self.shared and self.shared.interval
        return self.shared_doubt if has_interval and self.verdict == "no-signal" else None

    @property
    def verdict_doubt(self) -> Doubt | None:
        """The doubt that keeps back a verdict which the shared pairs have reached."""
        return self.shared_doubt if self.shared and self.shared.verdict != "no-signal" else None

    @property
    def needs_whole_pairs(self) -> bool:
        """Whether the shared pairs have shown all that they can."""
        refill = self.verdict_doubt is Doubt.REFILL and self.cold_pairs >= _MOST_COLD_PAIRS
        spent = self.shared_doubt in (Doubt.PARALLEL, Doubt.UNCONFIRMED, Doubt.UNEVEN)
        return bool(self.doubt) or spent or refill

    @property
    def verdict(self) -> Verdict:
        """A signal, `equivalent` or `no-signal`."""
        return "no-signal" if self.doubt else self.best.verdict


@dataclass(frozen=True)
class Evidence:
    """What a scenario's runs show about each judged metric that all of them have a value for."""

    cells: dict[str, CellEvidence]
    shareable: Sequence[str]
    """The metrics that shared runs can judge."""
    obstacle: str | None
    """Why there are none, although the scenario allows shared runs."""


class Scales:
    """Weighs the scenarios of one report, each with its part of the report's error."""

    def __init__(self, contract: Contract) -> None:
        self._host = contract.host
        error, scenarios = contract.policy.method.error_share, contract.scenarios
        weights = sum(
            sum(_WEIGHTS.get(metric, 1) for metric in one.floors)
            + _SHARED_WEIGHT * len(set(sharing.shared_metrics(one).values()))
            for one in scenarios
        )
        self._error = error / max(weights, _WEIGHTS["first_stdout"])
        # A process's own times move together. Each that a program reports may move by itself.
        chances = sum(1 + len(one.floors.keys() - UNITS.keys()) for one in scenarios)
        self._student_pairs = student.fewest_values(max(chances, 1), error)

    def fewest_pairs(self, scenario: Scenario, metric: str = "elapsed") -> int:
        """Returns the fewest pairs that can give a signal in the scenario's time, or a metric."""
        return fewest_pairs(self._rule(scenario, metric, 1))

    def weigh_instructions(self, scenario: Scenario, runs: Sequence[Run]) -> CellEvidence:
        """Tests a scenario that has at least one counted pair."""
        pairs = pairs_of(runs, "counted")
        base, head = (values_of(pairs, side, INSTRUCTIONS) for side in SIDES)
        rule = self._rule(scenario, INSTRUCTIONS, float(np.median(base)))
        finding = find(base, head, order_of(pairs), rule)
        doubt = doubts.about_carry_over(finding, runs, INSTRUCTIONS, shared=False)
        return CellEvidence(finding, doubt=doubt)

    def weigh(self, scenario: Scenario, runs: Sequence[Run]) -> Evidence:
        """Tests a scenario that has at least one whole pair, in all but its instructions."""
        whole, cells = pairs_of(runs, "sample"), {}
        for metric in (metric for metric in scenario.floors if metric != INSTRUCTIONS):
            base, head = (values_of(whole, side, metric) for side in SIDES)
            incomplete = metric in USAGE_METRICS and discards_usage(runs)
            unlike = phases.obstacle(whole, metric, scenario.phases)
            if not (incomplete or unlike or np.isnan(base + head).any()):
                rule = self._rule(scenario, metric, float(np.median(base)))
                cells[metric] = CellEvidence(find(base, head, order_of(whole), rule))

        clocks = {} if discards_usage(runs) else sharing.shared_metrics(scenario)
        obstacle = sharing.obstacle(scenario, runs, self._host) if clocks else None
        # A harness that has a CPU clock only for shared runs reads it only where it is the time.
        known = {figure.metric for figure in scenario.figures}
        vouched = {m for m, clock in clocks.items() if scenario.harness and clock not in known}
        # Nothing shows what a service's threads do.
        follows = sharing.time_is_cpu_time(runs) and not scenario.service
        shareable = [
            metric
            for metric, clock in clocks.items()
            if metric in cells and not obstacle
            if metric == clock
            or metric in vouched
            or (follows and (not scenario.harness or sharing.clocks_agree(whole, metric, clock)))
        ]
        shared = pairs_of(runs, "shared")
        all_serial = sharing.is_serial(runs) and not scenario.service
        for metric in list(shareable):
            pairs: list[Pair] | None = shared
            clock, serial = clocks[metric], all_serial or metric in vouched
            if scenario.harness in WALL_CLOCK_HARNESSES:  # Nothing shows what its threads do.
                pairs, serial = sharing.clocked_pairs(whole, shared, metric, clock), False
            if pairs == []:
                continue
            witnesses = _witnesses(runs, whole, (clock, metric))
            if pairs and (
                cell := self._with_shared(cells[metric], pairs, clock, witnesses, serial)
            ):
                cells[metric] = cell
            else:
                shareable.remove(metric)
        found = {
            metric: doubts.about_carry_over(
                cell.best, runs, metric, shared=cell.best is cell.shared
            )
            for metric, cell in cells.items()
            if metric in ("elapsed", "first_stdout", "cpu", "service_cpu")
        }
        # What slows one time slows the others.
        carried = Doubt.CARRY_OVER if Doubt.CARRY_OVER in found.values() else None
        for metric, doubt in found.items():
            cells[metric] = dataclasses.replace(cells[metric], doubt=carried or doubt)
        return Evidence(cells, shareable, obstacle)

    def _rule(self, scenario: Scenario, metric: str, base_median: float) -> Rule:
        figure = next((one for one in scenario.figures if one.metric == metric), None)
        unit = figure.unit if figure else unit_of(metric)
        counted = unit in ("count", "bytes") and metric not in PEAK_MEMORY
        # Memory takes a few distinct values, as a collector runs sooner or later.
        continuous = not counted and metric not in PEAK_MEMORY
        error = self._error * _WEIGHTS.get(metric, 1)
        student_pairs = self._student_pairs if scenario.few_pairs and continuous else None
        if metric == INSTRUCTIONS:
            # Counted pairs are always few, and a count may jump between two values. The test waits
            # for as many pairs as the test of constant values does, which then adds no error.
            student_pairs = student.fewest_values(2, error)
        return Rule(
            scenario.threshold / 100,
            scenario.floors.get(metric, 0),
            base_median,
            error,
            higher_is_better=figure is not None and figure.better == "higher",
            student_pairs=student_pairs,
            counted=counted,
        )

    def _with_shared(
        self,
        cell: CellEvidence,
        pairs: list[Pair],
        clock: str,
        witnesses: list[Values],
        serial: bool,
    ) -> CellEvidence | None:
        """Returns the cell with its shared runs' finding, or None if they have no ratios for it."""
        base, head = (values_of(pairs, side, clock) for side in SIDES)
        if cell.whole.unit is not None or not witnesses or not ((base > 0) & (head > 0)).all():
            return None
        rule = dataclasses.replace(
            cell.whole.rule,
            error=self._error * _SHARED_WEIGHT,
            order_matters=cell.whole.rule.base_median < _LONG_RUN_SECONDS,
        )
        shared = find(base, head, order_of(pairs), rule)
        cold = np.array([bool(pair.base.cold) for pair in pairs])
        doubt = doubts.about_shared(shared, cell.whole, cold, witnesses, serial=serial)
        return CellEvidence(cell.whole, shared, doubt, cold_pairs=int(cold.sum()))


def discards_usage(runs: Sequence[Run]) -> bool:
    """Returns whether a process had the kernel drop its children's usage."""
    return any(run.tasks and run.tasks.unreaped for run in runs)


def _witnesses(runs: Sequence[Run], whole: list[Pair], metrics: Sequence[str]) -> list[Values]:
    """Returns the whole pairs' log ratios for each of the metrics that has them.

    While they are few, the latest warm-up counts too: it may doubt a finding, but makes none.
    """
    warm_ups = [run for run in runs if run.kind == "warmup"][-2:]
    if len(whole) < 3 and [run.side for run in warm_ups] == list(SIDES):
        whole = [Pair(warm_ups[0], warm_ups[1], head_first=False), *whole]
    values = (
        [values_of(whole, side, metric) for side in SIDES] for metric in dict.fromkeys(metrics)
    )
    return [np.log(head / base) for base, head in values if ((base > 0) & (head > 0)).all()]
