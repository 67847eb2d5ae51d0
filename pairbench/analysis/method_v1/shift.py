"""Estimates how far head lies from base, from pairs that ran in a random order."""

import math
from dataclasses import dataclass

import numpy as np

from pairbench.analysis.method_v1 import betting
from pairbench.analysis.method_v1.betting import Values

_MAD_TO_SIGMA = 1.4826
_FIRST_REFIT = 6


@dataclass(frozen=True)
class Shift:
    """The typical pair's difference, on the scale of the values that it came from."""

    estimate: float
    interval: tuple[float, float] | None
    values: Values
    """Each pair's difference, less the effect of going first."""
    tested: Values
    """The same, less only what was known of that effect before each pair."""


def centre(values: Values) -> float:
    """The mean of the middle half: nearly as sharp as the mean, and deaf to outliers."""
    ordered = np.sort(values)
    cut = len(ordered) // 4
    return float(ordered[cut : len(ordered) - cut].mean())


def spread(residuals: Values) -> float:
    """A standard deviation that ignores outliers."""
    return _MAD_TO_SIGMA * float(np.median(np.abs(residuals)))


def estimate_shift(
    differences: Values, order: Values, error: float, earlier: Values = betting.NONE
) -> Shift:
    """`order` is 1 where head went first, and -1 where base did. See `betting.interval`."""
    # Each pair is corrected by what earlier pairs showed. The correction then changes sign with
    # the pair's own coin toss, as its noise does, so the value stays symmetric and the test valid.
    fair = differences.copy()
    known = _FIRST_REFIT
    while known < len(fair):
        until = known + known // 2
        fair[known:until] -= order[known:until] * order_effect(differences[:known], order[:known])
        known = until
    interval = betting.interval(fair, error, earlier)
    values = differences - order * order_effect(differences, order)
    estimate = centre(values)
    if interval is not None:
        estimate = min(max(estimate, interval[0]), interval[1])
    return Shift(estimate, interval, values, fair)


def order_effect(differences: Values, order: Values) -> float:
    """What going first costs, if that stands out of the noise. A guess would only add noise."""
    first, second = differences[order > 0], differences[order < 0]
    if min(len(first), len(second)) < 2:
        return 0.0
    noise = spread(np.concatenate([first - centre(first), second - centre(second)]))
    gap = centre(first) - centre(second)
    return gap / 2 if abs(gap) > 5 * noise * math.sqrt(1 / len(first) + 1 / len(second)) else 0.0
