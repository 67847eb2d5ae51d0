"""The adaptive verdict rule: what one series of pairs shows about one metric."""

import math
from dataclasses import dataclass

import numpy as np

from pairbench.analysis.estimators import Values, robust_stdev
from pairbench.analysis.method_v1 import betting
from pairbench.analysis.method_v1.shift import Shift, estimate_shift
from pairbench.formats.outcome import Verdict

EQUIVALENCE_PAIRS = 30
"""Fewer would too often miss a run in ten that is slow."""

# Whether a cell has zeros is known only from its data, so both tests need a share of the error.
_RATIO_SHARE = 0.97


@dataclass(frozen=True)
class Rule:
    """What counts as a change in one cell."""

    threshold: float
    """As a fraction of base."""
    floor: float
    base_median: float
    """Base's median in whole runs."""
    error: float


@dataclass(frozen=True)
class Finding:
    """A shift, in log ratios or, where there are zeros, in differences over `unit`."""

    shift: Shift
    unit: float | None
    margins: tuple[float, float]
    """The shifts beyond which a change is news."""
    error: float
    earlier: Values
    """Log ratios of another kind of run, which also count towards the interval."""

    @property
    def pairs(self) -> int:
        """How many pairs it rests on."""
        return len(self.shift.values) + len(self.earlier)

    def direction(self, shift: float) -> int:
        """1 or -1 for a shift that is news, and otherwise 0."""
        low, high = self.margins
        return (shift >= high and shift > 0) - (shift <= low and shift < 0)

    @property
    def lean(self) -> int:
        """The direction of the estimate."""
        return self.direction(self.shift.estimate)

    @property
    def verdict(self) -> Verdict:
        """A signal, `equivalent` or `no-signal`."""
        if self.shift.interval is None:
            return "no-signal"
        low, high = self.shift.interval
        if self.lean > 0 and low > 0:
            return "regressed"
        if self.lean < 0 and high < 0:
            return "improved"
        within = self.margins[0] <= low and high <= self.margins[1]
        return "equivalent" if within and self.pairs >= EQUIVALENCE_PAIRS else "no-signal"

    def pairs_to_decide(self) -> float:
        """About how many more pairs like these a verdict would take."""
        values, estimate = self.shift.values, self.shift.estimate

        def to_refute(shift: float, direction: int) -> float:
            later, earlier = (direction * (one - shift) for one in (values, self.earlier))
            return max(betting.values_to_refute(later, self.error, earlier), 1.0)

        if self.lean:
            return to_refute(0, self.lean)
        # An estimate near a margin is more often noise than a change of just that size.
        noise = robust_stdev(values - estimate) / math.sqrt(len(values))
        values = values - min(max(estimate, -noise), noise)
        low, high = self.margins
        return max(EQUIVALENCE_PAIRS - self.pairs, to_refute(low, 1), to_refute(high, -1))


def find(
    base: Values, head: Values, order: Values, rule: Rule, earlier: Values = betting.NONE
) -> Finding:
    """Tests a series of pairs, going on from the log ratios of an earlier one."""
    margin = max(rule.threshold * rule.base_median, rule.floor)
    if min(base.min(), head.min(), rule.base_median) > 0:
        error = rule.error * _RATIO_SHARE
        share = margin / rule.base_median
        margins = (math.log1p(-share) if share < 1 else -math.inf, math.log1p(share))
        shift = estimate_shift(np.log(head / base), order, error, earlier)
        return Finding(shift, None, margins, error, earlier)

    # The unit must not depend on later pairs, nor on which side is which.
    larger = np.maximum(base, head)
    unit = float(larger[larger > 0][0]) if larger.any() else max(rule.floor, 1e-9)
    error = rule.error * (1 - _RATIO_SHARE)
    shift = estimate_shift((head - base) / unit, order, error)
    return Finding(shift, unit, (-margin / unit, margin / unit), error, betting.NONE)


def fewest_pairs(error: float) -> int:
    """The fewest pairs that can give a signal, for a `Rule` with this error."""
    return betting.fewest_values(error * _RATIO_SHARE)
