"""An anytime-valid test and interval for the centre of symmetric values.

If `d` is symmetric about `t`, then `1 + stake * tanh(scale * (d - t))` has mean 1. A product of
such factors, averaged over stakes and scales fixed in advance, is a non-negative martingale: the
wealth of a gambler in a fair game. By Ville's inequality it ever reaches `1 / a` with probability
at most `a`, however often one looks. The interval is the set of `t` at which it has not.

These constants are part of method version 1: changing one changes stored reports' verdicts.
"""

import math

import numpy as np
import numpy.typing as npt

Values = npt.NDArray[np.float64]

# Bold stakes win fastest when nearly every pair agrees; timid ones survive noise. Large scales
# make a sign test, which shrugs off outliers; small ones weigh each pair by its size.
_STAKES = {0.98: 0.55, 0.75: 0.25, 0.4: 0.11, 0.15: 0.06, 0.04: 0.03}
_SCALES = {12.0: 0.1, 48.0: 0.2, 192.0: 0.3, 1536.0: 0.4}

_STAKE = np.array(list(_STAKES))[:, None, None]
_SCALE = np.array(list(_SCALES))[:, None]
_LOG_WEIGHT = np.log(np.outer(list(_STAKES.values()), list(_SCALES.values())))
_RESOLUTION = 1e-5
_REACH = 1.0  # How far beyond the data a bound is sought. The bets are saturated there.


def _log_gains(values: Values) -> Values:
    gains: Values = np.log1p(_STAKE * np.tanh(_SCALE * values)).sum(axis=-1)
    return gains


def _wins(log_gains: Values, error: float) -> bool:
    """Whether the wealth refutes its centre. Each direction has half of the error."""
    return bool(np.logaddexp.reduce(log_gains + _LOG_WEIGHT, axis=None) >= math.log(2 / error))


def _lower_bound(values: Values, error: float) -> float | None:
    refuted = math.floor((float(values.min()) - _REACH) / _RESOLUTION)
    standing = math.ceil(values.max() / _RESOLUTION)
    if not _wins(_log_gains(values - refuted * _RESOLUTION), error):
        return None
    while standing - refuted > 1:
        middle = (refuted + standing) // 2
        if _wins(_log_gains(values - middle * _RESOLUTION), error):
            refuted = middle
        else:
            standing = middle
    return refuted * _RESOLUTION


def interval(values: Values, error: float) -> tuple[float, float] | None:
    """Bounds on the centre, or None while there are too few values to give any."""
    if len(values) == 0:
        return None
    low, high = _lower_bound(values, error), _lower_bound(-values, error)
    return None if low is None or high is None else (low, -high)


def fewest_values(error: float) -> int:
    """How many values it takes to refute anything, when all agree."""
    gain, count = _log_gains(np.array([_REACH])), 1
    while not _wins(count * gain, error):
        count += 1
    return count


def values_to_refute(values: Values, error: float) -> float:
    """About how many values like these, in all, would show that the centre is above zero."""
    growth = _log_gains(values) / len(values)
    winning = growth > 0
    if not winning.any():
        return math.inf
    # The neighbours of the best bet win too, which is worth about a factor of two.
    needed = (math.log(1 / error) - _LOG_WEIGHT[winning]) / growth[winning]
    return max(float(needed.min()), fewest_values(error))
