"""Encodes requests to the launcher and decodes its replies. `native/wire.h` is the other end."""

import enum
import os
import struct
from collections.abc import Iterator, Sequence

from pairbench.probe.invocation import Ending, Job, Limits, Observation, TaskStats, Turns

REPLY_SIZE = struct.Struct("=q")

_HEADER = struct.Struct("=8q")
_FIGURES = struct.Struct("=23q")
_NO_LIMIT = 1e9  # Seconds. Twice this still fits 64 bits as nanoseconds.
_NO_TURNS = Turns(0)
_ENDINGS = (Ending.EXITED, Ending.TIMED_OUT, Ending.OUT_OF_BUDGET, Ending.READY)
_NOT_STARTED = (
    "cannot start the program",
    "cannot enter the working directory",
    "cannot open the stdin file",
    "cannot keep the program's output",
    "`until` is not a POSIX extended regular expression",
)


class Mode(enum.IntEnum):
    """How the launcher runs a request."""

    WHOLE = 0
    INSPECTED = 1
    WATCHED = 2
    SLICED = 3
    LINGERING = 4


def encode_request(
    mode: Mode, jobs: Sequence[Job], order: Sequence[int], limits: Limits, turns: Turns = _NO_TURNS
) -> bytes:
    """A header, and then words that each end in a NUL."""
    words = ["".join(map(str, order))]
    for job in jobs:
        # To the launcher, /dev/stdin is the pipe that brings this request.
        stdin = os.path.realpath(job.stdin) if job.stdin else os.devnull
        words += [job.path, str(job.directory), stdin]
        words += [str(job.capture or ""), str(job.scratch or ""), job.until or ""]
        words += [str(job.capture_limit), str(int(job.keep_tail))]
        words += [str(len(job.argv)), *job.argv, str(len(job.environment))]
        words += map("=".join, job.environment.items())
    text = os.fsencode("\0".join(words) + "\0")
    if text.count(0) != len(words):
        raise ValueError("a job holds a NUL character")
    times = (int(min(max(seconds, 0), _NO_LIMIT) * 1e9) for seconds in (*limits, turns.seconds))
    return _HEADER.pack(mode, *times, turns.one_cpu, turns.cold, len(words), len(text)) + text


def decode_replies(data: bytes) -> Iterator[Observation]:
    """Each reply is its figures, the leftovers' names, and the tail of stderr."""
    end = 0
    while end < len(data):
        *figures, names_size, tail_size = _FIGURES.unpack_from(data, end)
        names = end + _FIGURES.size
        tail = names + names_size
        end = tail + tail_size
        yield _observation(figures, data[names:tail], data[tail:end])


def _observation(figures: Sequence[int], names: bytes, tail: bytes) -> Observation:
    ending, error, status, elapsed, first_stdout, user, system, peak_rss, stdout_bytes = figures[:9]
    read_bytes, read_calls, blocks_written, leftovers = figures[9:13]
    if ending >= len(_ENDINGS):
        cause = f"{_NOT_STARTED[ending - len(_ENDINGS)]}: {os.strerror(error)}"
        return Observation(Ending.NOT_STARTED, None, None, 0, None, 0, 0, 0, 0, cause)
    code = os.waitstatus_to_exitcode(status)
    ready = _ENDINGS[ending] is Ending.READY
    return Observation(
        ending=_ENDINGS[ending],
        exit_code=code if code >= 0 and not ready else None,
        signal=-code if code < 0 and not ready else None,
        elapsed=elapsed / 1e9,
        first_stdout=first_stdout / 1e9 if first_stdout >= 0 else None,
        user_cpu=user / 1e9,
        system_cpu=system / 1e9,
        peak_rss=peak_rss,
        stdout_bytes=stdout_bytes,
        stderr_tail=tail.decode(errors="replace"),
        leftovers=leftovers,
        leftover_names=tuple(names.decode(errors="replace").splitlines()),
        blocks_written=blocks_written,
        read_bytes=read_bytes if read_bytes >= 0 else None,
        read_calls=read_calls if read_calls >= 0 else None,
        task_stats=_sighting(figures[13:]),
    )


def _sighting(figures: Sequence[int]) -> TaskStats | None:
    watched, waiting, sleeping, parallel, resident, *flags = figures
    if watched < 0:
        return None
    return TaskStats(
        watched / 1e9, waiting / 1e9, sleeping / 1e9, parallel / 1e9, resident, *map(bool, flags)
    )
