"""Five benchmarks, of which the one numbered 2 does $PERCENT percent of its work."""

import os
from collections.abc import Callable

import pytest


def _mix(steps: int) -> int:
    x = 1
    for _ in range(steps):
        x = (x * 31 + 1) % 8191
    return x


@pytest.mark.parametrize("number", range(5))
def test_mix(benchmark: Callable[..., int], number: int) -> None:
    """The result shows that the work was done."""
    percent = int(os.environ["PERCENT"]) if number == 2 else 100
    assert benchmark(_mix, percent * 10 * (1 + number)) < 8191
