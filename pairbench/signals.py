"""What Ctrl-C, Ctrl-Z and requests to end do to pairbench itself."""

import signal
import sys
import time
from collections.abc import Callable
from types import FrameType

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_CLEAN_UP_SECONDS = 15.0
"""How long further signals are ignored. It is longer than a last teardown may take."""


def reset() -> None:
    """Restores the default handlers for the program's start, so that Ctrl-C ends it at once.

    An import can turn a `KeyboardInterrupt` into any other error.
    """
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If ignored, every child seems to succeed.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def interrupt(after: float = 0) -> None:
    """Makes SIGINT, SIGTERM and SIGHUP raise `KeyboardInterrupt`, from `after` seconds on."""
    start = time.monotonic() + after

    def handle(*_: object) -> None:
        if time.monotonic() >= start:
            allow_clean_up()
            raise KeyboardInterrupt

    sys.unraisablehook = _raise_again
    _answer_with(handle)


def _raise_again(lost: "sys.UnraisableHookArgs") -> None:
    """Raises, at the next call or return, an interruption that Python dropped in a finalizer."""

    def once(frame: FrameType, *_: object) -> None:
        if frame.f_code is not _raise_again.__code__:
            raise KeyboardInterrupt  # Which also unsets the profiler.

    if isinstance(lost.exc_value, KeyboardInterrupt):
        sys.setprofile(once)
    else:
        sys.__unraisablehook__(lost)


def allow_clean_up() -> None:
    """Ignores the signals for a while, so that clean-up and saving can finish.

    People press Ctrl-C twice, and `timeout` signals twice.
    """
    interrupt(after=_CLEAN_UP_SECONDS)


def ignore() -> None:
    """Ignores the signals for good, once all is printed.

    Python drops its handlers well before it exits, and a late signal would change the status.
    """
    _answer_with(signal.SIG_IGN)


def release() -> None:
    """Lets the signals end the process at once again.

    After an error, what is left to print may wait for a reader, and must stay stoppable.
    """
    _answer_with(signal.SIG_DFL)


def _answer_with(handler: Callable[..., None] | signal.Handlers) -> None:
    for number in _ENDING:
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, handler)
