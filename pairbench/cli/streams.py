"""Standard streams that may be closed, full, or lead to a terminal that is gone."""

import io
import os
import sys
from typing import Any

from pairbench.errors import PairbenchError

_STDOUT, _STDERR = 1, 2


class NoReaderError(Exception):
    """Whatever read stdout has had enough, as `head` does."""


class _Stream(io.FileIO):
    """Stdout or stderr, which leads to /dev/null once a write has failed.

    Only stdout's failure raises: lost progress is no reason to stop a measurement.
    """

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            _lead_nowhere(self.fileno())
            if self.fileno() == _STDERR:
                return len(data)
            if isinstance(error, BrokenPipeError):
                raise NoReaderError from error
            raise PairbenchError(f"Cannot write to stdout: {error.strerror}.") from error


def open_streams() -> None:
    """Replaces stdout and stderr by streams that survive a failed write.

    A stream that is closed becomes /dev/null, or the next file to be opened would take its place.
    """
    for number, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        if stream is None:
            _lead_nowhere(number)
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(_Stream(number, "w", closefd=False)),
            getattr(stream, "encoding", None),
            errors="backslashreplace",
            line_buffering=True,
        )
        for number, stream in ((_STDOUT, sys.stdout), (_STDERR, sys.stderr))
    )


def _lead_nowhere(number: int) -> None:
    os.dup2(os.open(os.devnull, os.O_RDWR), number)
