"""A confidence interval from few pairs, by Student's t.

It assumes that the pairs are independent, and that their noise is bell-shaped. Heavy tails and a
spread that varies from pair to pair only make it more cautious. Real programs have a stray run
every dozen or so, which would hide a change, so a trimmed mean is tested beside the plain one. Each
look at the data spends a part of the error, so that one may look after every pair.
"""

import functools
import math

import numpy as np

from pairbench.analysis.estimators import Values

MOST_FREEDOM = 30
"""More degrees of freedom than this are counted as this many, which errs wide."""
_EARLY_LOOKS = 8
_OVERLAP = 2
"""A fluke outlasts the next few pairs, so simulated runs that miss do so at two looks or more."""
_LONGEST_FORECAST = 40


def fewest_values(chances: int, error: float) -> int:
    """Returns how many pairs the test needs, in a report with this many `chances` of a fluke.

    On a machine with two speeds, head may meet the slow one and base the fast one in every pair,
    and the pairs then look quiet. The chance of that, either way round, is kept below `error`.
    """
    return max(4, math.ceil(math.log(2 * chances / error, 4)))


def interval(values: Values, fewest: int, error: float) -> tuple[float, float] | None:
    """Returns bounds on the values' centre, or None if there are fewer than `fewest`.

    The trimmed mean counts only where it shows a change. Two sides are not alike just because the
    slow runs of one were left out.
    """
    count = len(values)
    if count < fewest:
        return None
    found: list[tuple[float, float]] = []
    for cut in cuts(count, fewest):
        mean, standard_error = trimmed_mean(values, cut)
        half = float(standard_error) * critical_value(count, cut, fewest, error)
        if not cut or abs(mean) > half:
            found.append((float(mean) - half, float(mean) + half))
    return min(found, key=lambda bounds: bounds[1] - bounds[0])


def values_to_refute(values: Values, fewest: int, error: float) -> float:
    """Returns about how many more values like these two or more would show a centre above zero."""
    known = len(values)
    means = {cut: trimmed_mean(values, cut) for cut in cuts(known, fewest)}
    for count in range(max(fewest, known), _LONGEST_FORECAST):
        for cut, (mean, standard_error) in means.items():
            critical = critical_value(count, cut * count // known, fewest, error)
            if critical * standard_error * math.sqrt(known / count) < mean:
                return count - known
    return math.inf


def cuts(count: int, fewest: int) -> list[int]:
    """Returns how many values each of the tested means leaves out at either end.

    Leaving values out makes a fluke likelier, so each takes four more than the `fewest`.
    """
    return sorted({0, max(0, min((count - fewest) // 4, count // 5))})


def trimmed_mean(values: Values, cut: int) -> tuple[Values, Values]:
    """Returns the last axis's mean without `cut` values at each end, and its standard error.

    The error is Yuen's: it is of the values with those left out moved to the nearest that is kept.
    """
    count = values.shape[-1]
    kept = np.sort(values)[..., cut : count - cut]
    winsorized = np.clip(values, kept[..., :1], kept[..., -1:])
    size = count - 2 * cut
    return kept.mean(axis=-1), np.sqrt(winsorized.var(axis=-1) * count / (size * (size - 1)))


def critical_value(count: int, cut: int, fewest: int, error: float) -> float:
    """Returns how many standard errors an interval reaches, at the look with `count` values."""
    look = count - fewest + _EARLY_LOOKS
    share = _EARLY_LOOKS / (look * (look + 1))  # Over all looks, these add up to 1.
    return quantile(_OVERLAP * error * share / len(cuts(count, fewest)), count - 2 * cut - 1)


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
