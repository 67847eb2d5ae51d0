"""The clock and the alarm that hold a measurement to its budget."""

import contextlib
import signal
import time
from collections.abc import Iterator

from pairbench.budget import Budget
from pairbench.errors import budget_exceeded

_GRACE_SECONDS = 0.4
_LONGEST_TIMER_SECONDS = 1e8


class PausingClock:
    """A monotonic clock that stands still from Ctrl-Z until `fg`. It pauses the alarm too."""

    def __init__(self) -> None:
        self._paused = 0.0
        if signal.getsignal(signal.SIGTSTP) is not signal.SIG_IGN:
            signal.signal(signal.SIGTSTP, self._suspend)

    def __call__(self) -> float:
        """Returns the time in seconds."""
        return time.monotonic() - self._paused

    def _suspend(self, *_: object) -> None:
        start, alarm = time.monotonic(), signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, self._suspend)
        signal.setitimer(signal.ITIMER_REAL, *alarm)
        self._paused += time.monotonic() - start


@contextlib.contextmanager
def hard_deadline(budget: Budget) -> Iterator[None]:
    """Aborts the enclosed work just after the budget ends.

    This stops work that does not look at the clock, such as hashing a huge file.
    """

    def on_alarm(*_: object) -> None:
        raise budget_exceeded("The budget ran out while files were read or copied.")

    signal.signal(signal.SIGALRM, on_alarm)
    seconds = budget.deadline - budget.clock() + _GRACE_SECONDS
    signal.setitimer(signal.ITIMER_REAL, min(max(seconds, 0.001), _LONGEST_TIMER_SECONDS))
    try:
        yield
    finally:
        lift_hard_deadline()


def lift_hard_deadline() -> None:
    """Cancels the alarm early, so that it cannot cost runs that are already made."""
    signal.setitimer(signal.ITIMER_REAL, 0)
