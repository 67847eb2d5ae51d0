"""The checks that a finding from time-sliced runs must pass to become a verdict.

Slicing has a cost of its own, called refill: at each turn, a side reloads the CPU caches that the
other side has used. If that costs one side more, it looks like a change. So pairs are run with
short turns, with long turns, and cold, which is with the caches emptied before each turn.
"""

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
"""How many times longer a long turn is than a short one."""
FEWEST_SLICED_PAIRS = 8
"""The pairs needed to measure refill: half of short turns, and half of long ones."""

_INFLATION_LIMIT = 0.15
_COLD_TOLERANCE = 0.025
_MOST_COLD_PAIRS = 7
_STEADY_SPREAD = 0.03
_SUPPORT_ERROR = 0.05


class Refill(NamedTuple):
    """How the shift depends on the length of the turns.

    Refill costs a large working set more, and long turns less.
    """

    extrapolated: float
    """The shift, extrapolated to turns of endless length."""
    extrapolated_error: float
    """The standard error of that."""
    inflation: float
    """How much more the shift is in short turns than in long ones; 0 if that may be noise."""
    evident: bool
    """Whether short and long turns disagree too plainly for any extrapolation."""


def measure_refill(sliced: Finding, turns: Values, cold: Mask) -> Refill | None:
    """Compares the pairs of short and of long turns. Returns None if either are too few."""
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
        extrapolated=(factor * interquartile_mean(long) - interquartile_mean(short)) / (factor - 1),
        extrapolated_error=noise * math.sqrt(1 / len(short) + factor**2 / len(long)) / (factor - 1),
        inflation=gap if abs(gap) > 2.5 * gap_error else 0.0,
        evident=abs(gap) > max(4 * gap_error, sliced.margins[1]),
    )


def widened(sliced: Finding, refill: Refill) -> Finding:
    """Returns the finding, with its interval widened to hold the shift without refill."""
    if sliced.shift.interval is None:
        return sliced
    low, high = sliced.shift.interval
    interval = (min(low, refill.extrapolated), max(high, refill.extrapolated))
    return dataclasses.replace(sliced, shift=dataclasses.replace(sliced.shift, interval=interval))


def survives_refill(sliced: Finding, refill: Refill) -> bool:
    """Returns False for a signal that, without refill, would be gone or lost in the noise.

    The extrapolation takes refill to cost the same in each turn, but a working set that a short
    turn cannot reload costs more in a long one. So a signal that plainly shrinks fails too.
    """
    return sliced.verdict not in SIGNALS or (
        sliced.direction(refill.extrapolated) == sliced.lean
        and abs(refill.extrapolated) > 2 * refill.extrapolated_error
        and refill.inflation / sliced.shift.estimate < _INFLATION_LIMIT
    )


def holds_when_cold(sliced: Finding, cold: Mask) -> bool | None:
    """Returns whether cold pairs show the same shift as the others, or None if unknown yet.

    Longer turns need not cost less, since a side's data also has longer to be evicted. But cold
    pairs have the most refill that there can be. If it costs the sides differently, their ratio
    moves.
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
    """Returns whether the ratios scatter widely, and whole runs do not show the shift.

    This is for sides that share one CPU. Turns cancel the noise that both sides feel alike. What is
    left comes from feeling it differently, as unlike working sets do, and those feel the turns
    differently too.
    """
    if robust_stdev(sliced.shift.values - sliced.shift.estimate) < _STEADY_SPREAD:
        return False
    return not (sliced.lean and betting.shows_rise(sliced.lean * sliced.earlier, _SUPPORT_ERROR))


def contradicts(whole: Finding, sliced: Finding) -> bool:
    """Returns whether the whole runs speak against the time-sliced finding.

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
