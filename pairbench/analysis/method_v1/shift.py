"""Estimates how far head lies from base, from pairs that ran in a random order."""

from dataclasses import dataclass

from pairbench.analysis.estimators import Values, interquartile_mean, order_effect
from pairbench.analysis.method_v1 import betting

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
    estimate = interquartile_mean(values)
    if interval is not None:
        estimate = min(max(estimate, interval[0]), interval[1])
    return Shift(estimate, interval, values, fair)
