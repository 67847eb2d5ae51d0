"""What Ctrl-C, Ctrl-Z and requests to end do to pairbench itself."""

import signal
import sys
import time
from collections.abc import Callable
from types import FrameType

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_WINDING_UP_SECONDS = 15.0
"""Longer than a last teardown may take."""


def reset() -> None:
    """Ctrl-C ends a start at once, since an import can turn an interruption into any error."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If ignored, every child seems to succeed.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def interrupt(after: float = 0) -> None:
    """From that many seconds on, each of them raises `KeyboardInterrupt`."""
    start = time.monotonic() + after

    def handle(*_: object) -> None:
        if time.monotonic() >= start:
            wind_up()
            raise KeyboardInterrupt

    sys.unraisablehook = _raise_again
    _answer_with(handle)


def _raise_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops what a finalizer raises, so an interruption moves to the next call or return."""

    def once(frame: FrameType, *_: object) -> None:
        if frame.f_code is not _raise_again.__code__:
            raise KeyboardInterrupt  # Which also unsets the profiler.

    if isinstance(lost.exc_value, KeyboardInterrupt):
        sys.setprofile(once)
    else:
        sys.__unraisablehook__(lost)


def wind_up() -> None:
    """Lets clean-up and saving finish. People press twice, and `timeout` signals twice."""
    interrupt(after=_WINDING_UP_SECONDS)


def ignore() -> None:
    """Once all is printed. Python drops its handlers well before it exits."""
    _answer_with(signal.SIG_IGN)


def release() -> None:
    """After an error. What is left to print may wait for a reader, and must stay stoppable."""
    _answer_with(signal.SIG_DFL)


def _answer_with(handler: Callable[..., None] | signal.Handlers) -> None:
    for number in _ENDING:
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, handler)


class WakingClock:
    """Stands still from Ctrl-Z until `fg`. So does the alarm."""

    def __init__(self) -> None:
        self._asleep = 0.0
        if signal.getsignal(signal.SIGTSTP) is not signal.SIG_IGN:
            signal.signal(signal.SIGTSTP, self._suspend)

    def __call__(self) -> float:
        """In seconds."""
        return time.monotonic() - self._asleep

    def _suspend(self, *_: object) -> None:
        start, alarm = time.monotonic(), signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, self._suspend)
        signal.setitimer(signal.ITIMER_REAL, *alarm)
        self._asleep += time.monotonic() - start
