"""What a finding from sliced runs must survive before it is a verdict."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from pairbench.analysis.estimators import Values, interquartile_mean, robust_stdev
from pairbench.analysis.method_v1 import betting
from pairbench.analysis.method_v1.finding import Finding
from pairbench.formats.outcome import SIGNALS

Mask = npt.NDArray[np.bool_]

LONG_TURN_FACTOR = 4
FEWEST_SLICED_PAIRS = 8
_INFLATION_LIMIT = 0.15
_COLD_TOLERANCE = 0.025
_MOST_COLD_PAIRS = 7
_STEADY_SPREAD = 0.03
_SUPPORT_ERROR = 0.05


class Refill(NamedTuple):
    """What the length of the turns does to the shift.

    Each turn starts with cold caches. That costs a large working set more, and long turns less.
    """

    without: float
    """The shift, extrapolated to turns of endless length."""
    without_error: float
    inflation: float
    """How much more the shift is in short turns than in long ones; 0 if that may be noise."""
    evident: bool
    """Short and long turns disagree so plainly that no extrapolation is to be trusted."""


def measure_refill(sliced: Finding, turns: Values, cold: Mask) -> Refill | None:
    """None while there are too few pairs of either length."""
    values, turns = sliced.shift.values[~cold], turns[~cold]
    if len(values) == 0:
        return None
    short, long = values[turns == turns.min()], values[turns > turns.min()]
    if 2 * min(len(short), len(long)) < FEWEST_SLICED_PAIRS:
        return None
    factor = LONG_TURN_FACTOR
    residuals = np.concatenate([short - interquartile_mean(short), long - interquartile_mean(long)])
    noise = robust_stdev(residuals)
    gap = interquartile_mean(short) - interquartile_mean(long)
    # Evident refill ends slicing for good, so here outliers count as noise too.
    gap_error = max(noise, float(residuals.std())) * math.sqrt(1 / len(short) + 1 / len(long))
    return Refill(
        without=(factor * interquartile_mean(long) - interquartile_mean(short)) / (factor - 1),
        without_error=noise * math.sqrt(1 / len(short) + factor**2 / len(long)) / (factor - 1),
        inflation=gap if abs(gap) > 2.5 * gap_error else 0.0,
        evident=abs(gap) > max(4 * gap_error, sliced.margins[1]),
    )


def widened(sliced: Finding, refill: Refill) -> Finding:
    """The finding, with an interval that also holds the shift without refill."""
    if sliced.shift.interval is None:
        return sliced
    low, high = sliced.shift.interval
    interval = (min(low, refill.without), max(high, refill.without))
    return dataclasses.replace(sliced, shift=dataclasses.replace(sliced.shift, interval=interval))


def survives_refill(sliced: Finding, refill: Refill) -> bool:
    """Whether a signal is still there, and clear of the noise, without the cost of refill.

    The extrapolation takes that cost to be the same in each turn, but a working set that a short
    turn cannot reload costs more in a long one. So a signal that plainly shrinks does not stand.
    """
    return sliced.verdict not in SIGNALS or (
        sliced.direction(refill.without) == sliced.lean
        and abs(refill.without) > 2 * refill.without_error
        and refill.inflation / sliced.shift.estimate < _INFLATION_LIMIT
    )


def holds_when_cold(sliced: Finding, cold: Mask) -> bool | None:
    """Whether the shift stays put when every turn starts with empty caches. None if unknown yet.

    Longer turns need not cost less, since a side's data also has longer to be evicted. But if
    refill costs the sides differently, the most refill that there can be moves their ratio.
    """
    warm = interquartile_mean(sliced.shift.values[~cold])
    moved = (sliced.shift.values[cold] - warm) / max(_COLD_TOLERANCE, abs(warm) / 3)
    if len(moved) < 3:
        return True if len(moved) == 2 and np.abs(moved).max() <= 1 else None
    if abs(np.median(moved)) <= 1:
        return True
    plainly = moved.min() > 1 or moved.max() < -1
    return False if plainly or len(moved) >= _MOST_COLD_PAIRS else None


def scatters_unsupported(sliced: Finding) -> bool:
    """For sides on one CPU: whether their ratio scatters, and whole runs do not show the shift.

    Turns cancel the noise that both sides feel alike. What is left comes from feeling it
    differently, as unlike working sets do, and those feel the turns differently too.
    """
    if robust_stdev(sliced.shift.values - sliced.shift.estimate) < _STEADY_SPREAD:
        return False
    return not (sliced.lean and betting.shows_rise(sliced.lean * sliced.earlier, _SUPPORT_ERROR))


def contradicts(whole: Finding, sliced: Finding) -> bool:
    """Whether the whole runs speak against what the slices show.

    It takes less to doubt a finding than to make one: the bounds here are those of a sign test at
    about 95%, which five pairs can give.
    """
    if sliced.shift.interval is None:
        return False
    ordered = np.sort(whole.shift.values)
    cut = max(0, math.floor(len(ordered) / 2 - math.sqrt(len(ordered))))
    low, high = float(ordered[cut]), float(ordered[-1 - cut])
    if high < sliced.shift.interval[0] or low > sliced.shift.interval[1]:
        return True
    if sliced.verdict in SIGNALS:
        return whole.direction(high if sliced.lean > 0 else low) != sliced.lean
    return sliced.verdict == "equivalent" and (
        whole.direction(low) > 0 or whole.direction(high) < 0
    )
