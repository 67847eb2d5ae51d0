"""Turns running out of memory into a message."""

import contextlib
import os
import sys
from types import TracebackType

_MESSAGE = (
    b"pairbench ran out of memory. It needs about 150 MiB of address space, and more for many "
    b"runs. Free some memory, or raise `ulimit -v`.\n"
)
_SPARE_BYTES = 64 << 20  # More than the largest library that an import maps.


def report_exhaustion() -> None:
    """Has an uncaught error print a message in place of its traceback, if memory has run out."""
    usual = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, MemoryError) or not _has_spare_memory():
            with contextlib.suppress(OSError):
                os.write(2, _MESSAGE)
        else:
            usual(kind, error, trace)

    sys.excepthook = hook


def _has_spare_memory() -> bool:
    """Returns whether more memory could be had.

    The kind of an error does not tell: a failed allocation also surfaces as an `ImportError`, a
    `SystemError`, or a thread that cannot start.
    """
    try:
        return bool(bytes(_SPARE_BYTES))
    except MemoryError:
        return False
