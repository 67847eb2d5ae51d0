"""The time that a measurement has left."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from pairbench.errors import budget_exceeded


@dataclass
class Budget:
    """A deadline, on a clock that tests can replace."""

    clock: Callable[[], float]
    deadline: float = math.inf
    reserved: float = 0.0
    """Seconds kept back for cleaning up and writing the report."""

    @property
    def remaining(self) -> float:
        """The seconds that are left for work."""
        return self.deadline - self.reserved - self.clock()

    def check(self, when: str) -> None:
        """Aborts the measurement if no time is left. `when` ends the message."""
        if self.remaining <= 0:
            raise budget_exceeded(f"The budget ran out {when}.")
