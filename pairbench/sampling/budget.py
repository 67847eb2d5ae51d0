"""The time that a command has left."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from pairbench.errors import exceeded
from pairbench.probe.invocation import Limits


@dataclass
class Budget:
    """A deadline on an injected clock, and the timeout of one run."""

    clock: Callable[[], float]
    deadline: float = math.inf
    timeout: float = math.inf
    reserved: float = 0.0
    """Seconds kept back for cleaning up and writing the report."""
    effort: float | None = None
    """If set, sampling takes at most this many times its usual time, however much is left."""

    @property
    def remaining(self) -> float:
        """Seconds left for runs."""
        return self.deadline - self.reserved - self.clock()

    @property
    def limits(self) -> Limits:
        """What the executor may spend now."""
        return Limits(self.timeout, self.remaining)

    def check(self, doing: str) -> None:
        """Aborts if no time is left."""
        if self.remaining <= 0:
            raise exceeded(f"The budget ran out {doing}.")
