"""Chooses what to run next for one scenario.

The choice affects how soon a verdict comes, and not whether it is valid.
"""

import functools
import math
from dataclasses import dataclass

from pairbench.analysis.method_v2.doubts import Doubt
from pairbench.analysis.method_v2.evidence import CellEvidence, Evidence
from pairbench.analysis.method_v2.finding import FEW_TAIL_PAIRS, TAIL_PAIRS, Finding, Test
from pairbench.formats.metrics import PEAK_MEMORY, PHASE, is_phase
from pairbench.formats.outcome import SIGNALS

_SHARED_FOR_EACH_WHOLE = 3
_FIRST_LOOK_PAIRS = 3
_NEED_WHOLE_PAIRS = (Doubt.CONTRADICTED, Doubt.UNSUPPORTED)


@dataclass(frozen=True)
class Strategy:
    """The next move for one scenario, given the evidence from its pairs so far."""

    evidence: Evidence
    whole_pairs: int
    shared_pairs: int
    fewest: int
    """The fewest pairs that can give a signal."""
    precision: float | None = None
    """How close to its estimate the interval of a time must be, as a fraction."""
    times: frozenset[str] = frozenset({"elapsed"})
    """The metrics that `precision` applies to."""

    @functools.cached_property
    def open_cells(self) -> dict[str, CellEvidence]:
        """The cells that are worth more pairs."""
        return {
            metric: cell
            for metric, cell in self.evidence.cells.items()
            if self._is_unsettled(metric, cell) or self._awaits_tail(metric, cell)
        }

    @property
    def open_shareable(self) -> dict[str, CellEvidence]:
        """Those of the open cells that shared pairs could decide."""
        return {
            metric: cell
            for metric, cell in self.open_cells.items()
            if metric in self.evidence.shareable and not cell.needs_whole_pairs
            if self._is_unsettled(metric, cell)
        }

    @property
    def to_share(self) -> dict[str, CellEvidence]:
        """The cells for the next shared pair. Those that may lean towards a change come first."""
        cells = self.open_shareable
        likely = {
            m: c
            for m, c in cells.items()
            if not _has_a_first_look(c) or (c.shared and c.shared.lean)
        }
        return likely or cells

    def priority(self) -> float:
        """Returns this scenario's weight in sharing out the time. Likely changes get the most."""
        cells = [cell for metric, cell in self.open_cells.items() if metric in self.times]
        likely = any(
            finding and finding.lean and cell.verdict == "no-signal"
            for cell in self.open_cells.values()
            for finding in (cell.best, cell.shared)
        )
        signalled = any(cell.verdict in SIGNALS for cell in self.evidence.cells.values())
        return (1.0 if cells else 0.25) * (4 if likely and not signalled else 1)

    def wants_shared_pair(self, share: float, most: float, cost: float) -> bool:
        """Returns whether a shared pair should decide the scenario sooner than a whole one.

        `share` is how many whole pairs it can count on, and `most` how many it could get. A shared
        pair takes `cost` times as long.
        """
        cells, shareable = self.open_cells, self.open_shareable
        if not shareable or (self.fewest - self.shared_pairs) * cost > most:
            return False
        if any(self._is_about_to_signal(cells[metric]) for metric in cells.keys() & PEAK_MEMORY):
            return False
        whole, shared = self.whole_pairs, self.shared_pairs
        if any(cell.verdict_doubt in _NEED_WHOLE_PAIRS for cell in shareable.values()):
            return shared < whole  # The shared pairs may be the ones that are wrong.
        if whole * _SHARED_FOR_EACH_WHOLE < shared and len(shareable) < len(cells):
            return False
        # Whole pairs can decide every cell, so they go on while that looks cheap.
        return any(
            whole + self._pairs_needed(metric, cell.whole) > share / 3
            and self._sharing_pays(metric, cell, cost)
            for metric, cell in shareable.items()
        )

    @property
    def wants_watch(self) -> bool:
        """Whether shared pairs could only help by judging more cells than they do."""
        return bool(self.open_cells and self.evidence.shareable and not self.open_shareable)

    @property
    def wants_cold_pair(self) -> bool:
        """Whether a shared finding waits for its check against cache refill."""
        return any(
            cell.verdict_doubt is Doubt.REFILL
            or (cell.shared_doubt is Doubt.UNTRIED_COLD and _has_a_first_look(cell))
            for cell in self.to_share.values()
        )

    def _is_unsettled(self, metric: str, cell: CellEvidence) -> bool:
        undecided = cell.verdict == "no-signal" and self._is_worth_deciding(metric, cell)
        return undecided or self._pairs_to_sharpen(metric, cell.best) > 0

    def _awaits_tail(self, metric: str, cell: CellEvidence) -> bool:
        """Returns whether a few very slow whole runs could still undo a gain in time."""
        gain = cell.verdict == "improved" and cell.best.test is not Test.CONSTANT
        return gain and metric in self.times and self.whole_pairs < TAIL_PAIRS

    def _is_worth_deciding(self, metric: str, cell: CellEvidence) -> bool:
        elapsed = self.evidence.cells.get("elapsed")
        if elapsed is None or metric in ("elapsed", "service_cpu"):
            return True
        differs = metric in PEAK_MEMORY or cell.whole.lean != elapsed.best.lean
        if metric == "first_stdout":
            return differs and self._is_about_to_signal(cell)
        if elapsed.verdict not in SIGNALS:
            return True
        if is_phase(metric):  # The next question is where the change lies.
            return self._is_about_to_signal(cell) or not any(
                name.startswith(PHASE) and other.verdict == elapsed.verdict
                for name, other in self.evidence.cells.items()
            )
        # The other times usually follow elapsed. Wait only for one about to tell another story.
        return differs and self._is_about_to_signal(cell)

    def _is_about_to_signal(self, cell: CellEvidence) -> bool:
        needed = cell.whole.pairs + cell.whole.pairs_to_decide
        return bool(cell.whole.lean) and needed <= 2 * self.fewest

    def _pairs_to_sharpen(self, metric: str, finding: Finding) -> float:
        """Returns how many more pairs would give a finding the precision that was asked for."""
        if not self.precision or metric not in self.times or finding.unit is not None:
            return 0
        if finding.interval is None:
            return self.fewest
        reach = max(abs(bound - finding.estimate) for bound in finding.interval)
        return max(0, finding.pairs * ((reach / math.log1p(self.precision)) ** 2 - 1))

    def _pairs_needed(self, metric: str, finding: Finding) -> float:
        to_decide = finding.pairs_to_decide if finding.verdict == "no-signal" else 0
        return max(to_decide, self._pairs_to_sharpen(metric, finding))

    def _sharing_pays(self, metric: str, cell: CellEvidence, cost: float) -> bool:
        """Returns whether shared pairs take less time than whole ones to tell as much."""
        if cell.shared is None or self.shared_pairs < self.fewest:
            return self.shared_pairs > 0 or (
                self._pairs_needed(metric, cell.whole) > cost * self.fewest
            )
        # A few whole pairs often look quiet by chance.
        unsure = self.whole_pairs < FEW_TAIL_PAIRS
        return unsure or cost * cell.shared.spread**2 < cell.whole.spread**2


def _has_a_first_look(cell: CellEvidence) -> bool:
    """Returns whether a cell has enough shared pairs for a rough estimate."""
    return cell.shared is not None and cell.shared.pairs >= _FIRST_LOOK_PAIRS
