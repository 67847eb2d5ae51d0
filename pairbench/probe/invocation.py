"""The types that describe a job to run, and what was measured when it ran."""

import enum
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

MAX_BATCH = 64
"""The most runs that one call of `Executor.run` may ask for."""
PORT = "{port}"
"""What stands for the service's port in a job that has a service, and in the service's own job."""


@dataclass(frozen=True)
class Job:
    """One command, ready to start."""

    path: str
    argv: tuple[str, ...]
    directory: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    stdin: Path | None = None
    capture: Path | None = None
    """The file that receives stdout. Without it, stdout is counted and discarded."""
    capture_limit: int = 2 << 30
    """How many bytes of stdout to keep, so that a runaway program cannot fill the disk."""
    scratch: Path | None = None
    """The folder in which only this job writes."""
    exit_codes: tuple[int, ...] = (0,)
    until: str | None = None
    """A POSIX extended regular expression. A line of either stream that matches ends the run."""
    keep_tail: bool = False
    """Whether to keep the tail of stderr after an exit with 0 too."""
    service: "Job | None" = None
    """The server to start for each run, whose `until` says that it is ready. See `ServingProbe`."""

    def accepts(self, seen: "Observation") -> bool:
        """Returns whether a run of this job succeeded."""
        if seen.service_fault:
            return False
        if self.until:
            return seen.ending is Ending.READY
        return seen.ending is Ending.EXITED and seen.exit_code in self.exit_codes


class Limits(NamedTuple):
    """Time limits in seconds: `timeout` for each run, and `budget` for all the runs of a call."""

    timeout: float = math.inf
    budget: float = math.inf


class Ending(enum.Enum):
    """Why a run ended."""

    EXITED = enum.auto()
    TIMED_OUT = enum.auto()
    OUT_OF_BUDGET = enum.auto()
    READY = enum.auto()
    """A line of its output matched the job's `until`."""
    NOT_STARTED = enum.auto()


class TaskStats(NamedTuple):
    """A summary of the sampled states of a run's tasks (threads and processes), in seconds."""

    watched: float
    """The time that the samples cover."""
    waiting: float
    """The time in which no task was known to be runnable."""
    sleeping: float
    """The part of `waiting` in which all tasks were seen asleep, and none held up by a disk."""
    parallel: float
    """The time in which more than one task was runnable."""
    resident: int
    """The largest sum of the processes' resident sizes, in bytes."""
    escaped: bool
    """Whether a task left the process group."""
    unreaped: bool
    """Whether a process discarded its children's usage, as by ignoring SIGCHLD."""
    written: tuple[str, ...] = ()
    """The first files outside the scratch folder that were seen open for writing, or locked."""


class Observation(NamedTuple):
    """The outcome and resource usage of one run. Times are in seconds, and sizes in bytes."""

    ending: Ending
    exit_code: int | None
    signal: int | None
    elapsed: float
    first_stdout: float | None
    """The time until the first byte of stdout. None for a silent or shared run."""
    user_cpu: float
    system_cpu: float
    peak_rss: int
    """The peak resident size of the largest process."""
    stdout_bytes: int
    stderr_tail: str = ""
    """The end of stderr, or why the run did not start. It is usually empty after a success."""
    leftovers: int = 0
    """How many descendants outlived the run, and were killed."""
    leftover_names: tuple[str, ...] = ()
    blocks_written: int = 0
    read_bytes: int | None = None
    read_calls: int | None = None
    tree_peak_memory: int | None = None
    """The peak memory of all processes together. Only `inspect` measures this and the reads."""
    task_stats: TaskStats | None = None
    """The sampled states of its tasks. Only `watch` samples them."""
    stderr_start: str = ""
    """The start of stderr. It is kept when the tail is."""
    service_cpu: float | None = None
    service_peak_rss: int | None = None
    service_port: int | None = None
    service_seconds: float = 0.0
    """The time that starting and stopping the service took."""
    service_fault: Literal["never-ready", "ended"] | None = None
    """How the service failed. The other fields then describe the service, and not the run."""

    @property
    def succeeded(self) -> bool:
        """Whether the program exited with 0 by itself."""
        return self.ending is Ending.EXITED and self.exit_code == 0


class Executor(Protocol):
    """An object that runs jobs. `Probe` runs real processes, and tests use a fake."""

    def run(self, jobs: Sequence[Job], order: Sequence[int], limits: Limits) -> list[Observation]:
        """Runs `jobs[i]` for each `i` in `order`, until one does not exit with 0.

        There are at most two jobs and `MAX_BATCH` runs.
        """

    def linger(self, job: Job, limits: Limits) -> Observation:
        """Runs a job, and leaves its descendants alive until the end of the next `run`."""

    def watch(self, job: Job, limits: Limits) -> Observation:
        """Runs a job while sampling the states of its tasks, which disturbs its timing."""

    def inspect(self, job: Job, limits: Limits) -> Observation:
        """Runs a job while counting its reads and its tree's memory, which disturbs its timing."""

    def run_shared(self, jobs: Sequence[Job], limits: Limits, *, cold: bool) -> list[Observation]:
        """Starts two jobs in the given order, on one CPU, and waits for both.

        If the first cannot start, its observation is the only one. In a `cold` pair, that CPU's
        caches are emptied over and over. Neither job may have an `until`.
        """
