"""Which side goes first in each pair: 0 for base, and 1 for head."""

import random

from pairbench.formats.contract import Scenario

ABBA = (0, 1, 1, 0)
"""The eight runs A B, B A, B A, A B."""


def coin(scenario: Scenario, seed: int, kind: str, earlier: int = 0) -> random.Random:
    """Returns the coin that orders one scenario's pairs of one kind.

    Each has its own, so that a seed gives the same order however the time is shared out. A
    measurement that resumes after `earlier` pairs gets a fresh one, even with the same seed.
    """
    return random.Random(f"{seed} {kind} {scenario.key}" + (f" {earlier}" if earlier else ""))


def fixed_order(scenario: Scenario, seed: int, pairs: int) -> list[int]:
    """Returns the order of that many whole pairs. The `abba` schedule always has four."""
    if scenario.schedule == "abba":
        return list(ABBA)
    if scenario.schedule == "alternate":
        return [number % 2 for number in range(pairs)]
    tosses = coin(scenario, seed, "sample")
    return [tosses.getrandbits(1) for _ in range(pairs)]
