"""Makes runs that no report records, such as those under a profiler."""

from collections.abc import Sequence
from dataclasses import dataclass

from pairbench.budget import Budget
from pairbench.formats.contract import SIDES
from pairbench.probe.invocation import Ending, Executor, Job, Limits, Observation
from pairbench.profiles.tools import OUT_OF_TIME, UnavailableError
from pairbench.runner.hooks import HookRunner
from pairbench.workloads.prepared import PreparedScenario


@dataclass(frozen=True)
class UntimedRuns:
    """Runs variants of a scenario's jobs, with its hooks and scratch folders.

    A run that fails or does not fit the budget raises `UnavailableError`.
    """

    prepared: PreparedScenario
    executor: Executor
    hooks: HookRunner
    budget: Budget

    def whole(self, side: int, job: Job) -> Observation:
        """Runs a job in place of a side's own."""
        self._prepare(side)
        (seen,) = self.executor.run([job], [0], Limits(budget=self.budget.remaining))
        teardown = self.hooks.tear_down()
        self._check(f"A run of {SIDES[side]}", seen, job.accepts(seen))
        if teardown:
            self._check(f"The teardown of {SIDES[side]}", teardown, teardown.succeeded)
        return seen

    def shared(self, jobs: Sequence[Job], first: int) -> list[Observation]:
        """Runs base's and head's jobs at once on one CPU. The scenario must have no hooks."""
        order = (first, 1 - first)
        for side in order:
            self._prepare(side)
        limits = Limits(budget=self.budget.remaining)
        observations = self.executor.run_shared([jobs[side] for side in order], limits, cold=False)
        for side, seen in zip(order, observations, strict=False):
            self._check(f"A shared run of {SIDES[side]}", seen, jobs[side].accepts(seen))
        return [observations[side] for side in order]

    def _prepare(self, side: int) -> None:
        jobs = self.prepared.sides[side]
        self._check_time()
        if jobs.scratch:
            jobs.scratch.reset(self._check_time)
        if seen := self.hooks.set_up(jobs):
            self._check(f"The setup of {SIDES[side]}", seen, seen.succeeded)
        self._check_time()

    def _check_time(self) -> None:
        if self.budget.remaining <= 0:
            raise UnavailableError(OUT_OF_TIME, "The time ran out.")

    def _check(self, what: str, seen: Observation, succeeded: bool) -> None:
        if seen.ending is Ending.OUT_OF_BUDGET or (not succeeded and self.budget.remaining <= 0):
            raise UnavailableError(OUT_OF_TIME, "The time ran out.")
        if not succeeded:
            ending = f"signal {seen.signal}" if seen.signal else f"status {seen.exit_code}"
            said = " ".join(seen.stderr_tail.split())[-300:].removesuffix(".")
            cause = f"{ending}: {said}" if said else ending
            raise UnavailableError("profiled-run-failed", f"{what} failed with {cause}.")
