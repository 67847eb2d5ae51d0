"""Tests whether a time in a profile changed, from its samples in each pair."""

import functools
from dataclasses import dataclass

import numpy as np

from pairbench.analysis import student
from pairbench.analysis.estimators import Values
from pairbench.formats.contract import SIDES, Both
from pairbench.formats.outcome import Change
from pairbench.formats.profile import Profile

FEWEST_PAIRS = 4
ERROR = 0.01
"""The chance that an explanation names any function whose time did not change."""
_LEAST_SHARE = 0.005
"""A change of less than this share of base's run is not worth naming."""
_PAIRS_FOR_EACH_STRAY = 10


@dataclass(frozen=True)
class Series:
    """A time in each pair: in a row for base, and one for head."""

    seconds: Values
    variance: Values
    """What the chance of sampling alone adds to each."""

    @functools.cached_property
    def base(self) -> float:
        """Base's mean."""
        return float(self.seconds[0].mean())

    @functools.cached_property
    def head(self) -> float:
        """Head's mean."""
        return float(self.seconds[1].mean())

    @property
    def difference(self) -> float:
        """Head's mean minus base's."""
        return self.head - self.base

    def plus(self, other: "Series") -> "Series":
        """Returns the two times added up."""
        return Series(self.seconds + other.seconds, self.variance + other.variance)

    def estimate(self) -> tuple[float, float, int]:
        """Returns the trimmed mean difference, its standard error, and the degrees of freedom.

        A few samples can differ by the same number in every pair, so the error is never less than
        that of sampling.
        """
        pairs = self.seconds.shape[1]
        cut = pairs // _PAIRS_FOR_EACH_STRAY
        mean, error = student.trimmed_mean(self.seconds[1] - self.seconds[0], cut)
        least = np.sqrt(self.variance.sum()) / pairs
        return float(mean), float(max(error, least)), pairs - 2 * cut - 1


class Times:
    """Turns a profile's samples into seconds, and tests their differences."""

    def __init__(self, profile: Profile) -> None:
        seconds = np.array([profile.seconds.of(side) for side in SIDES])
        self._samples = np.array([profile.samples.of(side) for side in SIDES], dtype=float)
        # A pair that met a slow machine would otherwise count for more, and widen the interval.
        pair_seconds = seconds.sum(axis=0)
        self._each = seconds / self._samples * (pair_seconds.mean() / pair_seconds)
        self.whole = self.of(profile.samples)
        self.least = _LEAST_SHARE * self.whole.base
        """The least change that is named."""

    def of(self, samples: Both[list[int]]) -> Series:
        """Returns the time that these samples stand for."""
        counts = np.minimum(np.array([samples.base, samples.head], dtype=float), self._samples)
        return Series(counts * self._each, counts * (1 - counts / self._samples) * self._each**2)

    def change(self, series: Series, error: float) -> Change | None:
        """Returns the change in a time, if it is established at that chance of error."""
        mean, standard_error, freedom = series.estimate()
        if abs(mean) < self.least:
            return None
        half = standard_error * student.quantile(error, freedom)
        if half >= abs(mean):
            return None
        low, middle, high = (float(f"{mean + step * half:.6g}") for step in (-1, 0, 1))
        return Change(difference=middle, interval=(low, high))

    def changes(self, tested: dict[int, Series], error: float) -> dict[int, Change]:
        """Returns the established changes among several times, which share the error.

        Half is shared equally, and half by both sides' time together, which favours no change.
        """
        everything = sum(series.base + series.head for series in tested.values()) or 1
        found = {
            key: self.change(
                one, error / 2 * (1 / len(tested) + (one.base + one.head) / everything)
            )
            for key, one in tested.items()
        }
        return {key: change for key, change in found.items() if change}
