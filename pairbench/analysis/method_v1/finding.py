"""The adaptive verdict rule, which tests one metric in one series of pairs."""

import math
from dataclasses import dataclass

import numpy as np

from pairbench.analysis.estimators import Values, robust_stdev
from pairbench.analysis.method_v1 import betting
from pairbench.analysis.method_v1.shift import Shift, estimate_shift
from pairbench.formats.outcome import Verdict

EQUIVALENCE_PAIRS = 30
"""The fewest pairs for `equivalent`. Fewer would too often miss one slow run in ten."""

# The share of the error that goes to the test of ratios. The rest goes to the test of differences,
# which is for cells with zeros. Only the data show which applies, so each needs a share.
_RATIO_SHARE = 0.97


@dataclass(frozen=True)
class Rule:
    """The limits that decide what counts as a change in one cell."""

    threshold: float
    """The least relative change that matters, as a fraction of base."""
    floor: float
    """The least absolute change that matters, in the metric's unit."""
    base_median: float
    """Base's median in whole runs."""
    error: float
    """The greatest chance of a false signal that this test may have."""


@dataclass(frozen=True)
class Finding:
    """What one series of pairs shows: a shift, and the margins that it is judged against."""

    shift: Shift
    unit: float | None
    """What the differences were divided by, where zeros rule out log ratios."""
    margins: tuple[float, float]
    """The shifts, down and up, at which a change is large enough to matter."""
    error: float
    earlier: Values
    """The whole runs' log ratios, which count towards a time-sliced finding's interval too."""

    @property
    def pairs(self) -> int:
        """Returns how many pairs the finding rests on."""
        return len(self.shift.values) + len(self.earlier)

    def direction(self, shift: float) -> int:
        """Returns 1 or -1 for a shift that reaches the upper or lower margin, else 0."""
        low, high = self.margins
        return (shift >= high and shift > 0) - (shift <= low and shift < 0)

    @property
    def lean(self) -> int:
        """Returns the direction of the estimate, whether or not the interval confirms it."""
        return self.direction(self.shift.estimate)

    @property
    def verdict(self) -> Verdict:
        """Returns the verdict, calling any rise `regressed`.

        A signal needs an estimate past a margin, and an interval that excludes no change.
        `equivalent` needs an interval within both margins, and enough pairs.
        """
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
        """Returns about how many more pairs like these a verdict would take."""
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
    base: Values, head: Values, order: Values, rule: Rule, earlier: Values = betting.NO_VALUES
) -> Finding:
    """Tests a series of pairs: by ratios, or by differences if some value is zero.

    `earlier` holds the log ratios of an earlier series, from which a test of ratios goes on.
    """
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
    return Finding(shift, unit, (-margin / unit, margin / unit), error, betting.NO_VALUES)


def fewest_pairs(error: float) -> int:
    """Returns the fewest pairs that can give a signal, under a `Rule` with this error."""
    return betting.fewest_values(error * _RATIO_SHARE)
