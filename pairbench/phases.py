"""Lets a Python program report its phases. It needs only the standard library, and may be copied.

phases = Phases("read", "solve")
phases.mark("read")
...
phases.mark("solve")
with phases.busy("check"):
    ...
phases.finish()
print(phases.line(counts={"items": 12}))
"""

import contextlib
import json
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping


class PhaseError(ValueError):
    """An error for marks or intervals that no real run could have."""


def union_length(intervals: Iterable[tuple[float, float]]) -> float:
    """Returns the time during which at least one of the intervals was open."""
    merged: list[list[float]] = []
    for start, end in sorted(intervals):
        if not -math.inf < start <= end < math.inf:
            raise PhaseError(f"an interval must not end ({end}) before its start ({start})")
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return math.fsum(end - start for start, end in merged)


class Phases:
    """A recorder of the time that one run spends in each of its phases.

    The sequential phases are named here, in order, and each lasts from its mark to the next one.
    Any other name is an overlapping phase, which is made of intervals. Times are in seconds, as
    `clock` gives them.
    """

    def __init__(self, *sequential: str, clock: Callable[[], float] = time.perf_counter) -> None:
        if len(set(sequential)) < len(sequential):
            raise PhaseError(f"a phase is named twice in {sequential}")
        self._sequential = sequential
        self._clock = clock
        self._marks: dict[str, float | None] = {}
        self._intervals: dict[str, list[tuple[float, float]]] = {}
        self._end: float | None = None

    def mark(self, phase: str, at: float | None = None) -> None:
        """Starts a sequential phase and ends the one before it, now or at the time `at`."""
        self._set(phase, self._clock() if at is None else at)

    def skip(self, phase: str) -> None:
        """Records that a sequential phase does not run this time."""
        self._set(phase, None)

    def finish(self, at: float | None = None) -> None:
        """Ends the last sequential phase, now or at the time `at`."""
        self._end = self._clock() if at is None else at

    def interval(self, phase: str, start: float, end: float) -> None:
        """Records an interval in which an overlapping phase was busy. Any thread may call this."""
        if phase in self._sequential:
            raise PhaseError(f"{phase!r} is a sequential phase, which has a mark and no intervals")
        self._intervals.setdefault(phase, []).append((start, end))

    @contextlib.contextmanager
    def busy(self, phase: str) -> Iterator[None]:
        """Records the `with` block as an interval of an overlapping phase."""
        start = self._clock()
        try:
            yield
        finally:
            self.interval(phase, start, self._clock())

    def line(self, counts: Mapping[str, float] | None = None) -> str:
        """Returns the verdict line, with no newline. Print it once, or write it to `{metrics}`."""
        durations: dict[str, object] = {name: {"_tag": "not-run"} for name in self._sequential}
        for name, seconds in self._sequential_seconds():
            durations[name] = {"_tag": "measured", "ms": seconds * 1000}
        for name, intervals in self._intervals.items():
            milliseconds = union_length(intervals) * 1000
            durations[name] = {"_tag": "measured", "ms": milliseconds, "overlapping": True}
        line = {"_tag": "verdict", "phaseDurations": durations, "counts": dict(counts or {})}
        return json.dumps(line, separators=(",", ":"), allow_nan=False)

    def _set(self, phase: str, start: float | None) -> None:
        if phase not in self._sequential:
            raise PhaseError(f"{phase!r} is not one of the sequential phases {self._sequential}")
        if phase in self._marks:
            raise PhaseError(f"{phase!r} is marked twice")
        self._marks[phase] = start

    def _sequential_seconds(self) -> Iterator[tuple[str, float]]:
        end = self._end
        for name in reversed(self._sequential):
            if name not in self._marks:
                raise PhaseError(f"{name!r} has no mark: call mark() or skip() for it")
            if (start := self._marks[name]) is not None:
                if end is None:
                    raise PhaseError(f"{name!r} has no end: call finish()")
                if end < start:
                    raise PhaseError(f"{name!r} ends ({end}) before its start ({start})")
                yield name, end - start
                end = start
