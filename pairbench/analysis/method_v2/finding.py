"""What one series of pairs shows about one metric."""

import enum
import functools
import math
from dataclasses import dataclass

import numpy as np

from pairbench.analysis import student
from pairbench.analysis.estimators import Values, interquartile_mean, order_effect, robust_stdev
from pairbench.analysis.method_v1 import betting
from pairbench.analysis.method_v1.shift import without_known_order_effect
from pairbench.formats.outcome import Verdict

TAIL_PAIRS = 30
"""How many pairs it takes to be fairly sure of meeting a run in ten that is slow."""
FEW_TAIL_PAIRS = 8
"""The fewest that must have had the chance, before a side is called no slower."""
# Whether a cell has zeros is known only from its data, so both tests need a share of the error.
_RATIO_SHARE = 0.97
# With few pairs, the bets seldom win first, and a smaller error costs them only a pair or two.
_STUDENT_SHARE = 0.8
_TWO_STRAYS = 1.4
"""One stray run puts the mean one standard error from the rest, and two put it this many."""


class Test(enum.Enum):
    """The test that gave a finding its interval."""

    BETTING = enum.auto()
    STUDENT = enum.auto()
    CONSTANT = enum.auto()
    """Each side gave the same value in every run."""


@dataclass(frozen=True)
class Rule:
    """What counts as a change in one cell, and how sure of it one must be."""

    threshold: float
    """The least change that counts, as a fraction of base."""
    floor: float
    base_median: float
    error: float
    higher_is_better: bool = False
    student_pairs: int | None = None
    """How many pairs Student's test needs, if it may be used."""
    counted: bool = False
    """Whether the metric is a count that may be the same in every run, and not a measurement."""
    order_matters: bool = True
    """Whether going first may cost something."""


@dataclass(frozen=True)
class Finding:
    """How far head lies from base: in log ratios or, where there are zeros, in differences."""

    rule: Rule
    shifts: Values
    values: Values
    """Each pair's shift, less the effect of going first."""
    differences: Values
    """Each pair's head minus base, in the metric's unit."""
    interval: tuple[float, float] | None
    test: Test
    unit: float | None = None
    """What the differences were divided by, if the shifts are not log ratios."""

    @property
    def pairs(self) -> int:
        """How many pairs it rests on."""
        return len(self.values)

    @functools.cached_property
    def estimate(self) -> float:
        """The typical pair's shift."""
        low, high = self.interval or (-math.inf, math.inf)
        return min(max(interquartile_mean(self.values), low), high)

    @functools.cached_property
    def spread(self) -> float:
        """The standard deviation of the pairs' shifts, which a few outliers do not move."""
        return robust_stdev(self.values - self.estimate)

    @property
    def width(self) -> float:
        """The interval's width, which is infinite if there is none."""
        return self.interval[1] - self.interval[0] if self.interval else math.inf

    def margins(self, part: float = 1) -> tuple[float, float]:
        """Returns the fall and the rise that count as a change, or that part of each."""
        rule = self.rule
        margin = part * max(rule.threshold * rule.base_median, rule.floor)
        if self.unit is not None:
            return -margin / self.unit, margin / self.unit
        share = margin / rule.base_median
        return math.log1p(-share) if share < 1 else -math.inf, math.log1p(share)

    def direction(self, shift: float) -> int:
        """Returns 1 or -1 for a shift that counts as a change, and otherwise 0."""
        low, high = self.margins()
        return (shift >= high and shift > 0) - (shift <= low and shift < 0)

    @functools.cached_property
    def lean(self) -> int:
        """The direction of the estimate."""
        return self.direction(self.estimate)

    @property
    def is_established(self) -> bool:
        """Whether the estimate passes the margin, and the whole interval passes half of it."""
        if self.interval is None or not self.lean:
            return False
        fall, rise = self.margins(0.5)
        return self.interval[0] > rise if self.lean > 0 else self.interval[1] < fall

    @property
    def leans_better(self) -> bool:
        """Whether the estimate passes the margin in head's favour."""
        return self.lean == (1 if self.rule.higher_is_better else -1)

    @property
    def is_early_gain(self) -> bool:
        """Whether head looks better, in too few pairs to have met an occasional slow run."""
        return self.leans_better and self.pairs < FEW_TAIL_PAIRS and self.test is not Test.CONSTANT

    @property
    def equivalence_pairs(self) -> int:
        """How many pairs it takes to call the sides equivalent."""
        if self.test is Test.CONSTANT:
            return 0
        return FEW_TAIL_PAIRS if self.rule.student_pairs else TAIL_PAIRS

    @property
    def is_within_margins(self) -> bool:
        """Whether the whole interval lies between the margins."""
        fall, rise = self.margins()
        return self.interval is not None and fall <= self.interval[0] and self.interval[1] <= rise

    @functools.cached_property
    def mean_lean(self) -> int:
        """The direction in which the mean passes the margin, by more than one stray run could."""
        mean, rule = float(self.differences.mean()), self.rule
        least = max(rule.threshold * rule.base_median, rule.floor, _TWO_STRAYS * self._mean_error)
        return (mean > least) - (mean < -least)

    @property
    def mean_disagrees(self) -> bool:
        """Whether the typical pair has a verdict that the means do not bear out.

        A few very slow runs can undo a gain, so the means must show one by two standard errors.
        """
        if self.is_established:
            doubt = 2 * self._mean_error if self.leans_better else 0
            return self.lean * float(self.differences.mean()) <= doubt
        return self.is_within_margins and bool(self.mean_lean)

    @property
    def _mean_error(self) -> float:
        return float(self.differences.std()) / math.sqrt(self.pairs)

    @functools.cached_property
    def verdict(self) -> Verdict:
        """A signal, `equivalent` or `no-signal`."""
        if self.mean_disagrees or self.is_early_gain:
            return "no-signal"
        if self.is_established:
            return "improved" if self.leans_better else "regressed"
        enough = self.pairs >= self.equivalence_pairs
        return "equivalent" if self.is_within_margins and enough else "no-signal"

    @functools.cached_property
    def pairs_to_decide(self) -> float:
        """About how many more pairs like these a verdict would take."""
        if self.is_established or self.mean_disagrees:  # Only `verdict`'s guards are in the way.
            return 0 if self.verdict != "no-signal" else self.pairs
        if self.lean:
            return self._pairs_to_refute(self.values, self.margins(0.5)[self.lean > 0], self.lean)
        # An estimate near a margin is more often noise than a change of just that size.
        noise = self.spread / math.sqrt(self.pairs)
        values = self.values - min(max(self.estimate, -noise), noise)
        fall, rise = self.margins()
        return max(
            self.equivalence_pairs - self.pairs,
            self._pairs_to_refute(values, fall, 1),
            self._pairs_to_refute(values, rise, -1),
        )

    def _pairs_to_refute(self, values: Values, shift: float, direction: int) -> float:
        """Returns about how many more values would show a centre beyond `shift`."""
        beyond = direction * (values - shift)
        fewest = self.rule.student_pairs
        more = betting.values_to_refute(beyond, _betting_error(self.rule, self.unit))
        if fewest and self.unit is None and self.pairs > 1 and math.isfinite(shift):
            more = min(more, student.values_to_refute(beyond, fewest, _student_error(self.rule)))
        return max(more, 1.0)


def find(base: Values, head: Values, order: Values, rule: Rule) -> Finding:
    """Tests a series of pairs. `order` is 1 where head went first, and -1 where base did."""
    unit = None
    if min(base.min(), head.min(), rule.base_median) > 0:
        shifts = np.log(head / base)
    else:
        # The unit must not depend on later pairs, nor on which side is which.
        larger = np.maximum(base, head)
        unit = float(larger[larger > 0][0]) if larger.any() else max(rule.floor, 1e-9)
        shifts = (head - base) / unit
    values = shifts - order * order_effect(shifts, order)
    interval, test = _interval(base, head, shifts, order, rule, unit)
    return Finding(rule, shifts, values, head - base, interval, test, unit)


def fewest_pairs(rule: Rule) -> int:
    """Returns the fewest pairs that can give a signal for a measured ratio."""
    return rule.student_pairs or betting.fewest_values(_betting_error(rule, None))


def _betting_error(rule: Rule, unit: float | None) -> float:
    share = 1 - _STUDENT_SHARE if rule.student_pairs else 0.5 if rule.counted else 1
    return rule.error * share * (_RATIO_SHARE if unit is None else 1 - _RATIO_SHARE)


def _student_error(rule: Rule) -> float:
    return rule.error * _STUDENT_SHARE


def _interval(
    base: Values, head: Values, shifts: Values, order: Values, rule: Rule, unit: float | None
) -> tuple[tuple[float, float] | None, Test]:
    """Returns the narrowest interval that a permitted test gives, and that test."""
    # With one order alone, the cost of going first would pass for a quiet difference.
    both_orders = abs(order.sum()) < len(order) or not rule.order_matters
    # Independent runs keep two values apart in n pairs with a chance of at most 2 / 4^n.
    constant = rule.counted and np.ptp(base) == np.ptp(head) == 0
    if constant and both_orders and 2 * 0.25 ** len(shifts) <= rule.error / 2:
        return (float(shifts[0]), float(shifts[0])), Test.CONSTANT

    error, fair = _betting_error(rule, unit), without_known_order_effect(shifts, order)
    low, high = betting.lower_bound([fair], error), betting.lower_bound([-fair], error)
    # On skewed values, bets on the median and bets on the mean refute each other's centres, and the
    # bounds cross. The centres then lie between them.
    found = None if low is None or high is None else (min(low, -high), max(low, -high))
    if rule.student_pairs and unit is None and both_orders:
        other = student.interval(fair, rule.student_pairs, _student_error(rule))
        if other and (found is None or other[1] - other[0] < found[1] - found[0]):
            return other, Test.STUDENT
    return found, Test.BETTING
