"""An anytime-valid test and interval for the centre of symmetric values.

If `d` is symmetric about `t`, then `1 + stake * tanh(scale * (d - t))` has mean 1. A product of
such factors, averaged over stakes and scales fixed in advance, is a non-negative martingale: the
wealth of a gambler in a fair game. By Ville's inequality it ever reaches `1 / a` with probability
at most `a`, however often one looks. The interval is the set of `t` at which it has not.

Changing any constant here would change stored reports' verdicts.
"""

import math

import numpy as np

from pairbench.analysis.estimators import Values

NO_VALUES: Values = np.empty(0)

# The stakes and the scales, each with its weight in the average. Large stakes win fastest when
# nearly every pair agrees, and small ones survive noise. Large scales make a sign test, which
# ignores outliers, and small ones weigh each pair by its size.
_STAKES = {0.99: 0.6, 0.75: 0.24, 0.4: 0.09, 0.15: 0.05, 0.04: 0.02}
_SCALES = {12.0: 0.1, 48.0: 0.2, 192.0: 0.3, 1536.0: 0.4}

_STAKE = np.array(list(_STAKES))[:, None, None]
_SCALE = np.array(list(_SCALES))[:, None]
_LOG_WEIGHT = np.log(np.outer(list(_STAKES.values()), list(_SCALES.values())))
_RESOLUTION = 1e-5
# How far beyond the data a bound is sought. The bets are saturated there.
_SEARCH_MARGIN = 1.0


def _log_gains(values: Values) -> Values:
    """Returns the logarithm of what each stake and scale wins by betting on a rise."""
    gains: Values = np.log1p(_STAKE * np.tanh(_SCALE * values)).sum(axis=-1)
    return gains


def _log_wealth(log_gains: Values) -> float:
    """Returns the logarithm of the weighted average of all the bets' winnings."""
    return float(np.logaddexp.reduce(log_gains + _LOG_WEIGHT, axis=None))


def _log_wealth_needed(error: float) -> float:
    """Returns the log wealth that refutes a centre. Each direction has half of the error."""
    return math.log(2 / error)


def lower_bound(series: list[Values], error: float) -> float | None:
    """Returns the highest centre that the values show to be too low, found by bisection."""

    def refutes(step: int) -> bool:
        wealth = sum(_log_wealth(_log_gains(values - step * _RESOLUTION)) for values in series)
        return wealth >= _log_wealth_needed(error)

    everything = np.concatenate(series)
    refuted = math.floor((float(everything.min()) - _SEARCH_MARGIN) / _RESOLUTION)
    unrefuted = math.ceil(float(everything.max()) / _RESOLUTION)
    if not refutes(refuted):
        return None
    while unrefuted - refuted > 1:
        middle = (refuted + unrefuted) // 2
        refuted, unrefuted = (middle, unrefuted) if refutes(middle) else (refuted, middle)
    return refuted * _RESOLUTION


def interval(
    values: Values, error: float, earlier: Values = NO_VALUES
) -> tuple[float, float] | None:
    """Returns a confidence interval for the centre, which misses with a chance of `error`.

    It is None while there are too few values, or if the two series disagree. `earlier` is a series
    with the same centre and other noise. What it won is staked on `values`: the product of the two
    wealths is a fair game too.
    """
    series = [one for one in (values, earlier) if len(one)]
    low, high = lower_bound(series, error), lower_bound([-one for one in series], error)
    return None if low is None or high is None or low > -high else (low, -high)


def shows_rise(values: Values, error: float) -> bool:
    """Returns whether the values show that their centre is above zero."""
    return _log_wealth(_log_gains(values)) >= -math.log(error)


def fewest_values(error: float) -> int:
    """Returns the fewest values that can give an interval, which is when all agree."""
    gain, count = _log_gains(np.array([_SEARCH_MARGIN])), 1
    while _log_wealth(count * gain) < _log_wealth_needed(error):
        count += 1
    return count


def values_to_refute(values: Values, error: float, earlier: Values = NO_VALUES) -> float:
    """Returns about how many more values like these would show a centre above zero."""
    gains = _log_gains(values)
    winning = gains > 0
    if not winning.any():
        return math.inf
    # The neighbours of the best bet win too, which is worth about a factor of two.
    missing = _log_wealth_needed(2 * error) - _log_wealth(_log_gains(earlier)) - _LOG_WEIGHT - gains
    return float((missing[winning] / gains[winning]).min()) * len(values)
