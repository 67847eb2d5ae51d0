"""Runs a workload's hooks: the setup before each run, and the teardown after it."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pairbench.budget import Budget
from pairbench.errors import AbortError
from pairbench.probe.invocation import Executor, Job, Limits, Observation
from pairbench.sides.setup_commands import logged, tail_of
from pairbench.workloads.side_jobs import SideJobs

_EMPTY_TEARDOWN = Job("/bin/sh", ("sh", "-c", ""), Path("/"))
_LAST_TEARDOWN_SECONDS = 10.0
_GRACE_SECONDS = 0.4


@dataclass
class HookRunner:
    """Runs setups and teardowns, and remembers which teardown is due.

    It has an executor of its own, so that a server which a setup starts outlives the timed run.
    """

    executor: Executor
    budget: Budget
    log: Path
    interrupted: bool = False
    """Whether a hook was started and never seen to end, which leaves the executor unusable."""
    _due: Job | None = None
    _reserved: float = 0.0

    def set_up(self, side: SideJobs) -> Observation | None:
        """Runs the side's setup, if it has one, and makes its teardown due."""
        self._due = side.teardown or (side.setup and _EMPTY_TEARDOWN)
        if side.setup is None:
            return None
        with self._running(side.setup) as job:
            seen = self.executor.linger(job, Limits(budget=self.budget.remaining))
        return self._with_output(seen)

    def tear_down(self, timeout: float = math.inf) -> Observation | None:
        """Runs the teardown that is due, if any, and ends what the setup left running."""
        if self._due is None:
            return None
        # The budget may just have stopped the run, so time is kept back for this.
        left = self.budget.remaining + self._reserved + _GRACE_SECONDS
        with self._running(self._due) as job:
            (seen,) = self.executor.run([job], [0], Limits(timeout, left))
            self._due = None
        more = max(seen.elapsed - self._reserved, 0)
        self._reserved += more
        self.budget.reserved += more
        return self._with_output(seen)

    def finish(self, executor: Executor) -> None:
        """Runs the teardown that a failure or an interruption skipped, on a usable executor."""
        self.executor = executor
        with contextlib.suppress(AbortError, OSError):
            self.tear_down(_LAST_TEARDOWN_SECONDS)

    @contextlib.contextmanager
    def _running(self, job: Job) -> Iterator[Job]:
        """Yields the hook with its output sent to the log, and notes whether it ended."""
        self.log.write_bytes(b"")
        argv = logged(job.argv, self.log)
        self.interrupted = True
        yield dataclasses.replace(job, path=argv[0], argv=tuple(argv))
        self.interrupted = False

    def _with_output(self, seen: Observation) -> Observation:
        return seen._replace(stderr_tail=seen.stderr_tail or tail_of(self.log), leftovers=0)
