"""Fits the adaptive schedule to the time that there is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pairbench.sampling.orders import ABBA

_ROOM = 1.2
_USUAL_PAIRS = 100
_LEAST_SECONDS = 2.0
_MOST_SECONDS = 60.0
_PATIENCE_SECONDS = 300.0
_SHARE_OF_BUILDS = 0.25


@dataclass(frozen=True)
class Need:
    """What one scenario's pairs cost, and how many it takes to decide anything."""

    pair_seconds: float
    fewest: int

    @property
    def adaptive(self) -> float:
        """The seconds for the fewest pairs, with room for runs slower than the first."""
        return self.fewest * self.pair_seconds * _ROOM

    @property
    def abba(self) -> float:
        """The seconds for eight runs."""
        return len(ABBA) * self.pair_seconds


def too_slow(needs: Sequence[Need], seconds: float) -> set[int]:
    """Returns the indices of the slowest scenarios, which get eight runs so that the rest fit."""
    if math.isinf(seconds):
        return {i for i, need in enumerate(needs) if need.adaptive > _PATIENCE_SECONDS}
    total = sum(need.adaptive for need in needs)
    chosen = set()
    for index in sorted(range(len(needs)), key=lambda i: -needs[i].pair_seconds):
        if total > seconds and needs[index].adaptive > needs[index].abba:
            chosen.add(index)
            total -= needs[index].adaptive - needs[index].abba
    return chosen


def usual_seconds(needs: Sequence[Need], setup_seconds: float) -> float:
    """Returns how long to sample when there is no budget. Long builds earn more time."""
    usual = sum(
        min(max(_USUAL_PAIRS * need.pair_seconds, _LEAST_SECONDS), _MOST_SECONDS) for need in needs
    )
    earned = min(setup_seconds * _SHARE_OF_BUILDS, _MOST_SECONDS) if needs else 0.0
    return max(min(usual, _PATIENCE_SECONDS), earned, 2 * sum(need.adaptive for need in needs))
