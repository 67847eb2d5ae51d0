"""How long adaptive sampling takes when the user sets no budget."""

from collections.abc import Sequence
from dataclasses import dataclass

_USUAL_PAIRS = 100
_LEAST_SECONDS = 2.0
_MOST_SECONDS = 60.0
PATIENCE_SECONDS = 300.0
_SHARE_OF_BUILDS = 0.25
_ROOM = 2.4


@dataclass(frozen=True)
class Need:
    """What one scenario's pairs cost, and how many it takes to decide anything."""

    pair_seconds: float
    fewest: int


def usual_seconds(needs: Sequence[Need], setup_seconds: float) -> float:
    """Returns how long to sample when there is no budget. Long builds earn more time."""
    usual = sum(
        min(max(_USUAL_PAIRS * need.pair_seconds, _LEAST_SECONDS), _MOST_SECONDS) for need in needs
    )
    earned = min(setup_seconds * _SHARE_OF_BUILDS, _MOST_SECONDS) if needs else 0.0
    return max(min(usual, PATIENCE_SECONDS), earned, least_seconds(needs))


def least_seconds(needs: Sequence[Need]) -> float:
    """Returns the time in which a clear change gets its verdict, with room for stray runs."""
    return _ROOM * sum(need.fewest * need.pair_seconds for need in needs)
