"""What the probe is asked to run, and what it finds."""

import enum
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

MAX_BATCH = 64


@dataclass(frozen=True)
class Job:
    """One program, ready to start."""

    path: str
    argv: tuple[str, ...]
    directory: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    stdin: Path | None = None
    capture: Path | None = None
    """Where to keep stdout. Without it, stdout is counted and discarded."""
    capture_limit: int = 2 << 30
    """The bytes after which the rest is discarded, so that a runaway cannot fill the disk."""
    scratch: Path | None = None
    """The folder in which only this job writes."""
    exit_codes: tuple[int, ...] = (0,)
    until: str | None = None
    """A POSIX extended regular expression. A line of either stream that matches ends the run."""
    keep_tail: bool = False
    """Whether the tail of stderr is wanted after an exit with 0 too."""

    def accepts(self, seen: "Observation") -> bool:
        """Whether a run of this job succeeded."""
        if self.until:
            return seen.ending is Ending.READY
        return seen.ending is Ending.EXITED and seen.exit_code in self.exit_codes


class Limits(NamedTuple):
    """Seconds for each run, and for all the runs of one call."""

    timeout: float = math.inf
    budget: float = math.inf


class Turns(NamedTuple):
    """How two jobs take turns."""

    seconds: float
    one_cpu: bool = False
    """Whether both are kept on the same CPU."""
    cold: bool = False
    """Whether the CPU caches are emptied before each turn."""


class Ending(enum.Enum):
    """Why a run ended."""

    EXITED = enum.auto()
    TIMED_OUT = enum.auto()
    OUT_OF_BUDGET = enum.auto()
    READY = enum.auto()
    NOT_STARTED = enum.auto()


class TaskStats(NamedTuple):
    """What looking at a run's tasks showed. Times are seconds."""

    watched: float
    waiting: float
    """With a task waiting for something outside the tree, or none known to be runnable."""
    sleeping: float
    """The part of that in which a task was seen asleep, and not merely held up by a disk."""
    parallel: float
    resident: int
    escaped: bool
    """A task left the process group."""
    unreaped: bool
    """A process ignores SIGCHLD, and so discards its children's CPU time."""
    writes: bool
    """It had a socket, or a file outside the scratch folder open for writing."""


class Observation(NamedTuple):
    """One run's own usage. Times are seconds, and sizes bytes."""

    ending: Ending
    exit_code: int | None
    signal: int | None
    elapsed: float
    first_stdout: float | None
    user_cpu: float
    system_cpu: float
    peak_rss: int
    stdout_bytes: int
    stderr_tail: str = ""
    """Usually empty after an exit with 0. For a run that did not start, the cause."""
    leftovers: int = 0
    leftover_names: tuple[str, ...] = ()
    blocks_written: int = 0
    read_bytes: int | None = None
    read_calls: int | None = None
    tree_peak_memory: int | None = None
    task_stats: TaskStats | None = None

    @property
    def succeeded(self) -> bool:
        """Whether the program exited with 0 by itself."""
        return self.ending is Ending.EXITED and self.exit_code == 0


class Executor(Protocol):
    """Runs jobs. `Probe` is the real one."""

    def run(self, jobs: Sequence[Job], order: Sequence[int], limits: Limits) -> list[Observation]:
        """Runs `jobs[i]` for each `i` in `order`, until one does not exit with 0.

        There are at most two jobs and `MAX_BATCH` runs.
        """

    def linger(self, job: Job, limits: Limits) -> Observation:
        """Runs a job, and lets what it leaves behind live until the end of the next `run`."""

    def watch(self, job: Job, limits: Limits) -> Observation:
        """Runs a job while looking at its tasks, which disturbs its timing."""

    def inspect(self, job: Job, limits: Limits) -> Observation:
        """Runs a job while counting its reads and its tree's memory, which disturbs its timing."""

    def run_sliced(self, jobs: Sequence[Job], turns: Turns, limits: Limits) -> list[Observation]:
        """Starts both jobs, and lets them take turns, in the given order."""
