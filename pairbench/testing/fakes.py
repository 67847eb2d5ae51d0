"""An executor that runs nothing, on a clock that only it moves."""

import collections
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from pairbench.probe.invocation import Ending, Job, Limits, Observation, TaskStats


class Call(NamedTuple):
    """What a fake program may base its behaviour on."""

    workload: str
    side: str
    mode: Literal["whole", "watched", "inspected", "shared"]
    number: int
    """How many runs this workload has had, on both sides."""
    first: bool
    """Whether it is the first of its pair."""
    cold: bool
    flags: tuple[str, ...] = ()


Program = Callable[[Call], Observation]


def took(seconds: float, **fields: object) -> Observation:
    """Returns a successful run of a program that computes on one thread and prints at the end."""
    usual = Observation(Ending.EXITED, 0, None, seconds, seconds, seconds, 0.0, 8 << 20, 3)
    return usual._replace(**fields)  # type: ignore[arg-type]


def task_stats(seconds: float, **fields: object) -> TaskStats:
    """Returns what watching shows of a program that computes on one thread."""
    usual = TaskStats(seconds, 0.0, 0.0, 0.0, 8 << 20, escaped=False, unreaped=False)
    return usual._replace(**fields)  # type: ignore[arg-type]


@dataclass(frozen=True)
class FakeCounter:
    """A counter whose runs get the flag "counted". A run's count is what it then prints."""

    name: str = "fake"
    slowdown: float = 1.0

    def seconds(self, cpu: float) -> float:
        """See `Counter.seconds`."""
        return self.slowdown * cpu

    def counted(self, job: Job, folder: Path) -> Job:
        """See `Counter.counted`."""
        return replace(job, argv=(*job.argv, "counted"), capture=folder / "count")

    def read(self, folder: Path) -> int:
        """See `Counter.read`."""
        return int((folder / "count").read_text())


@dataclass
class FakeExecutor:
    """An executor whose runs go as `program` says. A job's first words are workload and side."""

    program: Program
    output: Callable[[Call], bytes] = lambda _: b"ok\n"
    now: float = 0.0
    calls: list[Call] = field(default_factory=list)
    _counts: collections.Counter[str] = field(default_factory=collections.Counter)

    def clock(self) -> float:
        """Returns the seconds that all runs have taken."""
        return self.now

    def run(self, jobs: Sequence[Job], order: Sequence[int], limits: Limits) -> list[Observation]:
        """See `Executor.run`."""
        deadline, results = self.now + limits.budget, []
        for position, index in enumerate(order):
            left = Limits(limits.timeout, deadline - self.now)
            results.append(self._one(jobs[index], "whole", left, first=position % 2 == 0))
            if not results[-1].succeeded:
                break
        return results

    def linger(self, job: Job, limits: Limits) -> Observation:
        """See `Executor.linger`."""
        return self._one(job, "whole", limits)

    def watch(self, job: Job, limits: Limits) -> Observation:
        """See `Executor.watch`."""
        return self._one(job, "watched", limits)

    def inspect(self, job: Job, limits: Limits) -> Observation:
        """See `Executor.inspect`."""
        return self._one(job, "inspected", limits)

    def run_shared(self, jobs: Sequence[Job], limits: Limits, *, cold: bool) -> list[Observation]:
        """See `Executor.run_shared`. The pair takes the sum of its runs' times."""
        deadline = self.now + limits.budget
        return [
            self._one(job, "shared", Limits(limits.timeout, deadline - self.now), not index, cold)
            for index, job in enumerate(jobs)
        ]

    def _one(
        self,
        job: Job,
        mode: Literal["whole", "watched", "inspected", "shared"],
        limits: Limits,
        first: bool = False,
        cold: bool = False,
    ) -> Observation:
        workload, side, *flags = job.argv
        call = Call(workload, side, mode, self._counts[workload], first, cold, tuple(flags))
        self._counts[workload] += 1
        self.calls.append(call)
        seen = self.program(call)
        if mode == "watched":
            seen = seen._replace(task_stats=seen.task_stats or task_stats(seen.elapsed))
        else:
            seen = seen._replace(task_stats=None)
        if job.capture:
            job.capture.write_bytes(self.output(call))
        if seen.elapsed > min(limits):
            ending = Ending.TIMED_OUT if limits.timeout <= limits.budget else Ending.OUT_OF_BUDGET
            elapsed = max(min(limits), 0)
            seen = seen._replace(ending=ending, exit_code=None, signal=9, elapsed=elapsed)
        self.now += seen.elapsed
        return seen
