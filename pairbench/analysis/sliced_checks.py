"""What a finding from sliced runs must survive before it is a verdict."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from pairbench.analysis.betting import Values
from pairbench.analysis.finding import Finding
from pairbench.analysis.shift import centre, spread
from pairbench.formats.outcome import SIGNALS

LONG_TURN_FACTOR = 4
FEWEST_SLICED_PAIRS = 8
_INFLATION_LIMIT = 0.15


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


def measure_refill(sliced: Finding, turns: Values) -> Refill | None:
    """None while there are too few pairs of either length."""
    values = sliced.shift.values
    short, long = values[turns == turns.min()], values[turns > turns.min()]
    if 2 * min(len(short), len(long)) < FEWEST_SLICED_PAIRS:
        return None
    factor = LONG_TURN_FACTOR
    residuals = np.concatenate([short - centre(short), long - centre(long)])
    noise = spread(residuals)
    gap = centre(short) - centre(long)
    # Evident refill ends slicing for good, so here outliers count as noise too.
    gap_error = max(noise, float(residuals.std())) * math.sqrt(1 / len(short) + 1 / len(long))
    return Refill(
        without=(factor * centre(long) - centre(short)) / (factor - 1),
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
