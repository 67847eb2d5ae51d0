"""A request for one measurement: what to compare, and how.

Relative paths start at the working directory. `subjects.py` has the things that can be compared.
"""

import functools
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pairbench.engine.subjects import Subject
from pairbench.formats.contract import Schedule

ContestKind = Literal["commands", "rivals"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to measure. Times are in seconds, and None leaves a choice to pairbench."""

    environment: Mapping[str, str]
    """The variables that builds and measured programs get."""
    started: float = field(default_factory=time.monotonic)
    """The moment from which the budget counts, on the monotonic clock."""
    budget: float | None = None
    deadline: float | None = None
    """When to be finished, in Unix time."""
    timeout: float | None = None
    """The longest that one run may take."""
    schedule: Schedule = "adaptive"
    repetitions: int | None = None
    threshold: float | None = None
    """The least change that counts, in percent."""
    precision: float | None = None
    """How close to its estimate the interval of a time must be, in percent."""
    resume: Path | None = None
    """A report of the same comparison, whose runs the new ones are to join."""
    seed: int | None = None
    slicing: Literal["auto", "off"] = "auto"
    observe: bool = False
    explain: bool = False
    """Whether to profile the workloads that signal, after the verdicts."""
    development: bool = False
    accept_build_change: bool = False
    demo: bool = False
    """Whether the change in head is planted."""
    only_metric: str | None = None
    """The one metric to judge, in place of all that a workload lists."""
    effort: float | None = None
    """If set, sampling takes at most this many times its usual time, however much is left."""

    @functools.cached_property
    def seconds_allowed(self) -> float | None:
        """The seconds from `started` until the budget or the deadline ends, if there is either.

        The wall clock is read once, so that setting it during a measurement changes nothing.
        """
        limits = [self.budget] if self.budget else []
        if self.deadline is not None:
            started = time.time() - (time.monotonic() - self.started)
            limits.append(max(self.deadline - started, 0))
        return min(limits, default=None)

    def seconds_left(self) -> float:
        """Returns how much of the allowed time is left now. It is infinite if there is no limit."""
        if self.seconds_allowed is None:
            return math.inf
        return self.started + self.seconds_allowed - time.monotonic()


@dataclass(frozen=True)
class Contestant:
    """The place of one measurement in a contest, where several heads are paired with one base."""

    kind: ContestKind
    name: str
    everyone: Sequence[str]
    """The names of all the heads, also of those that cannot be run."""
    measured: int
    """How many measurements share the chance of a false signal."""


@dataclass(frozen=True)
class Request:
    """Everything that the engine needs for one measurement."""

    subject: Subject
    settings: Settings
    contestant: Contestant | None = None
