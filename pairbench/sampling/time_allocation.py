"""Fits the adaptive schedule to the time that there is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pairbench.analysis.method_v1.judges import ABBA_PAIRS

_ROOM = 1.2
_USUAL_PAIRS = 100
_LEAST_SECONDS = 2.0
_MOST_SECONDS = 60.0
_PATIENCE_SECONDS = 300.0
_SHARE_OF_BUILDS = 0.25


@dataclass(frozen=True)
class Need:
    """What one workload's pairs cost, and how many it takes to decide anything."""

    pair_seconds: float
    fewest: int

    @property
    def adaptive(self) -> float:
        """The seconds for the fewest pairs, with room for runs slower than the first."""
        return self.fewest * self.pair_seconds * _ROOM

    @property
    def abba(self) -> float:
        """The seconds for eight runs."""
        return ABBA_PAIRS * self.pair_seconds


def falling_back(needs: Sequence[Need], seconds: float) -> set[int]:
    """Which workloads get the eight-run rule: the slowest, until the rest fit."""
    if math.isinf(seconds):
        return {i for i, need in enumerate(needs) if need.adaptive > _PATIENCE_SECONDS}
    total = sum(need.adaptive for need in needs)
    chosen = set()
    for index in sorted(range(len(needs)), key=lambda i: -needs[i].pair_seconds):
        if total > seconds and needs[index].adaptive > needs[index].abba:
            chosen.add(index)
            total -= needs[index].adaptive - needs[index].abba
    return chosen


def estimated_seconds(needs: Sequence[Need], prepared: float) -> float:
    """How long to sample when the user set no budget, and has waited `prepared` for builds."""
    usual = sum(
        min(max(_USUAL_PAIRS * need.pair_seconds, _LEAST_SECONDS), _MOST_SECONDS) for need in needs
    )
    earned = min(prepared * _SHARE_OF_BUILDS, _MOST_SECONDS) if needs else 0.0
    return max(min(usual, _PATIENCE_SECONDS), earned, 2 * sum(need.adaptive for need in needs))
