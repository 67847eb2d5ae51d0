"""Estimates how far head lies from base, from pairs that ran in a random order."""

from dataclasses import dataclass

from pairbench.analysis.estimators import Values, interquartile_mean, order_effect
from pairbench.analysis.method_v1 import betting

_FIRST_REFIT = 6  # The pairs after which the effect of going first is first estimated.


@dataclass(frozen=True)
class Shift:
    """The typical difference between head and base in a pair, with its confidence interval."""

    estimate: float
    interval: tuple[float, float] | None
    values: Values
    """Each pair's difference, less the effect of going first."""
    tested: Values
    """What the interval rests on: the same, corrected only by what earlier pairs showed."""


def estimate_shift(
    differences: Values, order: Values, error: float, earlier: Values = betting.NO_VALUES
) -> Shift:
    """Returns the shift that the pairs' differences show, less the effect of going first.

    `order` is 1 where head went first, and -1 where base did. For `error` and `earlier`, see
    `betting.interval`.
    """
    tested = without_known_order_effect(differences, order)
    interval = betting.interval(tested, error, earlier)
    values = differences - order * order_effect(differences, order)
    estimate = interquartile_mean(values)
    if interval is not None:
        estimate = min(max(estimate, interval[0]), interval[1])
    return Shift(estimate, interval, values, tested)


def without_known_order_effect(differences: Values, order: Values) -> Values:
    """Returns each difference less the effect of going first, as earlier pairs showed it."""
    # The correction changes sign with the pair's own coin toss, as its noise does, so the value
    # stays symmetric and the test valid.
    tested = differences.copy()
    known = _FIRST_REFIT
    while known < len(tested):
        until = known + known // 2
        tested[known:until] -= order[known:until] * order_effect(differences[:known], order[:known])
        known = until
    return tested
