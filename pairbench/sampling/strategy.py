"""Chooses what to run next for one scenario.

The choice affects how soon a verdict comes, and not whether it is valid.
"""

from dataclasses import dataclass
from typing import Literal

from pairbench.analysis.method_v1.evidence import (
    SLICED_METRICS,
    CellEvidence,
    Doubt,
    Evidence,
)
from pairbench.analysis.method_v1.finding import EQUIVALENCE_PAIRS
from pairbench.analysis.method_v1.sliced_checks import FEWEST_SLICED_PAIRS
from pairbench.formats.metrics import PHASE, is_phase
from pairbench.formats.outcome import SIGNALS

FIRST_PAIRS = 5
"""How many whole pairs are made before anything is concluded about the noise."""

_SLICES_ALONE = EQUIVALENCE_PAIRS + 6


@dataclass(frozen=True)
class Strategy:
    """The next move for one scenario, given the evidence from its pairs so far."""

    evidence: Evidence
    whole_pairs: int
    sliced_pairs: int
    fewest: int
    """The fewest pairs that can give a signal."""

    def open_cells(self) -> dict[str, CellEvidence]:
        """Returns the undecided cells that are worth more time."""
        cells = self.evidence.cells
        undecided = {m: cell for m, cell in cells.items() if cell.best.verdict == "no-signal"}
        elapsed = cells.get("elapsed")
        if elapsed is None or elapsed.best.verdict not in SIGNALS:
            return undecided
        located = any(
            metric.startswith(PHASE) and cell.best.verdict == elapsed.best.verdict
            for metric, cell in cells.items()
        )

        def is_open(metric: str, cell: CellEvidence) -> bool:
            if is_phase(metric):  # The next question is where the change lies.
                return self._about_to_signal(cell) or not located
            # The other times usually follow elapsed. Wait only for one about to tell another story.
            differs = metric == "peak_rss" or cell.whole.lean != elapsed.best.lean
            return self._about_to_signal(cell) and differs

        return {metric: cell for metric, cell in undecided.items() if is_open(metric, cell)}

    @property
    def wants_cold_pair(self) -> bool:
        """Whether a sliced finding waits for its check against cache refill."""
        return any(cell.doubt is Doubt.UNTRIED_COLD for cell in self.open_cells().values())

    def priority(self) -> float:
        """Returns this scenario's weight in sharing out the time. Likely changes get the most."""
        cells = self.open_cells()
        main = cells.get("elapsed")
        if main is None:
            return 1.0 if any(cell.best.lean for cell in cells.values()) else 0.25
        return 4.0 if main.best.lean or (main.sliced and main.sliced.lean) else 1.0

    def next_kind(self, share: float, most: float) -> Literal["whole", "sliced"]:
        """Returns the kind of pair that should decide the scenario soonest.

        `share` is how many pairs it can count on, and `most` how many it could get.
        """
        cells = self.open_cells()
        sliceable = [cells[metric] for metric in SLICED_METRICS if metric in cells]
        others = [cell for metric, cell in cells.items() if metric not in SLICED_METRICS]
        if "peak_rss" in cells and self._about_to_signal(cells["peak_rss"]):
            return "whole"
        if self.wants_cold_pair:
            return "sliced"
        if self._least_slices() > most:
            return "whole"
        if not any(
            c.whole.pairs_to_decide() > max(share / 2, self._by_slices(c)) for c in sliceable
        ):
            return "whole"
        extra_whole = self.whole_pairs - FIRST_PAIRS
        if any(cell.doubt in (Doubt.CONTRADICTED, Doubt.UNSUPPORTED) for cell in sliceable):
            return "whole" if extra_whole < self.sliced_pairs else "sliced"
        return "whole" if others and extra_whole < self.sliced_pairs - _SLICES_ALONE else "sliced"

    def _about_to_signal(self, cell: CellEvidence) -> bool:
        needed = cell.whole.pairs + cell.whole.pairs_to_decide()
        return bool(cell.whole.lean) and needed <= 2 * self.fewest

    def _least_slices(self) -> int:
        """Returns how many more time-sliced pairs it takes before they can decide anything."""
        return max(FEWEST_SLICED_PAIRS + 2, self.fewest - self.whole_pairs) - self.sliced_pairs

    def _by_slices(self, cell: CellEvidence) -> float:
        """Returns how many time-sliced pairs would decide the cell. Untried, they count as few."""
        if cell.sliced is None or self._least_slices() > 0:
            return 0 if self.sliced_pairs else self._least_slices()
        return cell.sliced.pairs_to_decide()
