"""The search for the first commit with a change. How two commits are measured is injected."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pairbench.formats.outcome import Cell

Comparison = Callable[[int, int, float, float], Cell | None]
"""Measures the commits at two positions, given a threshold in percent and an effort.

It returns the cell that the search follows, or None if the two cannot be compared.
"""

_STEP_SHARE = 0.4
_MOST_STEP_PERCENT = 5.0
_CULPRITS_SHARE = 0.6
_EFFORTS = (1, 3)
_DECIDED = ("equivalent", "improved", "regressed")


class StopSearchError(Exception):
    """A `Comparison` has no time left or was interrupted, which ends the search."""


class Answer(NamedTuple):
    """The positions between which the change came: after `good`, and no later than `bad`."""

    good: int
    bad: int
    why: Literal["confirmed", "unmeasurable", "gradual", "unclear", "stopped"]
    cell: Cell | None = None
    """The first commit with the change against its parent, if one was confirmed."""


@dataclass
class Search:
    """A binary search from the good commit, at position 0, to the bad one, at `last`.

    `whole` is the change between them: a regression or an improvement.
    Every step is measured against the good commit, so that errors do not add up along the way.
    """

    last: int
    whole: Cell
    threshold: float
    compare: Comparison
    _steps: dict[int, Cell] = field(default_factory=dict)
    _skipped: set[int] = field(default_factory=set)

    def run(self) -> Answer:
        """Returns the answer. It names a commit only after measuring that against its parent."""
        if self.last == 1:
            return Answer(0, 1, "confirmed", self.whole)
        self._steps[self.last] = self.whole
        try:
            answer = self._attempt(_EFFORTS)
            if answer.why in ("gradual", "unclear"):
                # One wrong step leads to the wrong pair, so the two that made it are taken again.
                for position in set(self._bounds()) - {0, self.last}:
                    del self._steps[position]
                answer = self._attempt(_EFFORTS[-1:])
        except StopSearchError:
            return Answer(*self._sure_bounds(), "stopped")
        return answer

    @property
    def _step_threshold(self) -> float:
        """The threshold for a step, in percent.

        It lies well inside the change, so that steps are quick, and is capped, so that a first
        part of the change is not missed.
        """
        percent = abs((self.whole.ratio or 1) - 1) * 100
        return max(self.threshold, min(_STEP_SHARE * percent, _MOST_STEP_PERCENT))

    def _attempt(self, efforts: tuple[int, ...]) -> Answer:
        """Halves the range until two neighbours are left, and then compares those two."""
        while True:
            good, bad = self._bounds()
            between = [p for p in range(good + 1, bad) if p not in self._skipped]
            if not between:
                break
            position = min(between, key=lambda p: abs(2 * p - good - bad))
            if cell := self._measure(0, position, efforts):
                self._steps[position] = cell
            else:
                self._skipped.add(position)
        cell = self._measure(good, bad, efforts) if bad == good + 1 else None
        if cell is None:
            return Answer(*self._sure_bounds(), "unmeasurable")
        is_most = self._size(cell) >= _CULPRITS_SHARE * self._size(self._steps[bad])
        if cell.verdict == self.whole.verdict and is_most:
            return Answer(good, bad, "confirmed", cell)
        return Answer(*self._drift_bounds(), "unclear" if cell.interval is None else "gradual")

    def _measure(self, base: int, head: int, efforts: tuple[int, ...]) -> Cell | None:
        for effort in efforts:
            cell = self.compare(base, head, self._step_threshold, effort)
            if cell is None or cell.verdict != "no-signal":
                break
        return cell

    def _size(self, cell: Cell) -> float:
        """Returns how far a step went in the direction of the whole change."""
        return -size(cell) if self.whole.verdict == "improved" else size(cell)

    def _has_change(self, cell: Cell) -> bool:
        """Returns whether a step has the change. An undecided one goes by its estimate."""
        if cell.verdict != "no-signal":
            return cell.verdict == self.whole.verdict
        if cell.ratio is None or self.whole.ratio is None:
            return self._size(cell) > self._size(self.whole) / 2
        return self._size(cell) > math.log1p(self._step_threshold / 100)

    def _bounds(self) -> tuple[int, int]:
        bad = min(p for p, cell in self._steps.items() if self._has_change(cell))
        return max((p for p in self._steps if p < bad), default=0), bad

    def _sure_bounds(self) -> tuple[int, int]:
        """Returns the narrowest range that rests on verdicts alone, and on no estimate."""
        bad = min(p for p, cell in self._steps.items() if cell.verdict == self.whole.verdict)
        decided = (p for p, cell in self._steps.items() if cell.verdict in _DECIDED)
        return max((p for p in decided if p < bad), default=0), bad

    def _drift_bounds(self) -> tuple[int, int]:
        """Returns the last position with hardly any of the change, and the first with most."""
        sizes = {p: self._size(c) for p, c in self._steps.items() if c.verdict != "no-signal"}
        whole, (good, _) = self._size(self.whole), self._bounds()
        bad = min(p for p, part in sizes.items() if p > good and part >= 0.9 * whole)
        return max(
            (p for p, part in sizes.items() if p < good and part <= 0.1 * whole), default=0
        ), bad


def size(cell: Cell) -> float:
    """Returns how much worse head is: a log ratio, or a difference where there is no ratio."""
    rise = math.log(cell.ratio) if cell.ratio else cell.difference or 0.0
    return -rise if cell.better == "higher" else rise
