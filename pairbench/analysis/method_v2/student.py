"""A confidence interval from few pairs, by Student's t.

It assumes that the pairs are independent, and that their noise is bell-shaped. Heavy tails and a
spread that varies from pair to pair only make it more cautious. Each look at the data spends a part
of the error, so that one may look after every pair.
"""

import functools
import math

from pairbench.analysis.estimators import Values

MOST_FREEDOM = 30
"""More degrees of freedom than this are counted as this many, which errs wide."""
_EARLY_LOOKS = 8
_OVERLAP = 2
"""A fluke outlasts the next few pairs, so simulated runs that miss do so at two looks or more."""


def fewest_values(chances: int, error: float) -> int:
    """Returns how many pairs the test needs, in a report with this many `chances` of a fluke.

    On a machine with two speeds, head may meet the slow one and base the fast one in every pair,
    and the pairs then look quiet. The chance of that, either way round, is kept below `error`.
    """
    return max(4, math.ceil(math.log(2 * chances / error, 4)))


def reach(stdev: float, count: int, fewest: int, error: float) -> float:
    """Returns half the interval's width for `count` values, which must be at least `fewest`."""
    look = count - fewest + _EARLY_LOOKS
    share = _EARLY_LOOKS / (look * (look + 1))  # Over all looks, these add up to 1.
    return quantile(_OVERLAP * error * share, count - 1) * stdev / math.sqrt(count)


def interval(values: Values, fewest: int, error: float) -> tuple[float, float] | None:
    """Returns bounds on the values' mean, or None if there are fewer than `fewest`."""
    if len(values) < fewest:
        return None
    half = reach(float(values.std(ddof=1)), len(values), fewest, error)
    return float(values.mean()) - half, float(values.mean()) + half


@functools.cache
def quantile(error: float, freedom: int) -> float:
    """Returns the t that is exceeded, upwards or downwards, with the chance `error`."""
    freedom = min(freedom, MOST_FREEDOM)
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        low, high = (angle, high) if 1 - _within(angle, freedom) > error else (low, angle)
    return math.sqrt(freedom) * math.tan(high)


def _within(angle: float, freedom: int) -> float:
    """Returns the chance that |t| is below `sqrt(freedom) * tan(angle)`, by its finite series."""
    odd = freedom % 2
    total, term = 0.0, math.cos(angle) ** odd
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    series = math.sin(angle) * total
    return (angle + series) * 2 / math.pi if odd else series
