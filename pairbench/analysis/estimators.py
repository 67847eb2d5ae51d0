"""Estimators that resist outliers, shared by the trends and the verdict methods.

Method 1's verdicts depend on their exact results, and `method_v1/frozen_test.py` pins those. To
estimate something another way, add a function.
"""

import math

import numpy as np
import numpy.typing as npt

Values = npt.NDArray[np.float64]

_MAD_TO_SIGMA = 1.4826


def interquartile_mean(values: Values) -> float:
    """Returns the mean of the middle half: nearly as precise as the mean, and robust."""
    ordered = np.sort(values)
    cut = len(ordered) // 4
    return float(ordered[cut : len(ordered) - cut].mean())


def robust_stdev(residuals: Values) -> float:
    """Returns a standard deviation that ignores outliers, from the median absolute residual."""
    return _MAD_TO_SIGMA * float(np.median(np.abs(residuals)))


def order_effect(differences: Values, order: Values) -> float:
    """Returns what going first adds to a run, or 0 if that does not stand out of the noise.

    `order` is 1 where head went first, and -1 where base did. Correcting for an effect that may not
    be there would only add noise.
    """
    first, second = differences[order > 0], differences[order < 0]
    if min(len(first), len(second)) < 2:
        return 0.0
    noise = robust_stdev(
        np.concatenate([first - interquartile_mean(first), second - interquartile_mean(second)])
    )
    gap = interquartile_mean(first) - interquartile_mean(second)
    return gap / 2 if abs(gap) > 5 * noise * math.sqrt(1 / len(first) + 1 / len(second)) else 0.0
