"""Makes the runs of one scenario, and records every one of them."""

import dataclasses
import math
import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pairbench.budget import Budget
from pairbench.errors import AbortError, budget_exceeded
from pairbench.formats.contract import SIDES, Scenario, title
from pairbench.formats.run import HOOKS, Run, RunKind, Usage
from pairbench.probe.file_watch import UnwatchedError
from pairbench.probe.invocation import MAX_BATCH, Ending, Executor, Job, Limits, Observation
from pairbench.profiles.instructions import Counter
from pairbench.profiles.tools import UnavailableError
from pairbench.runner import counted_runs, reported_metrics
from pairbench.runner.hooks import HookRunner
from pairbench.runner.run_output import read_output
from pairbench.runner.shared_runs import SharedRun, rounds_of
from pairbench.runner.usage import first_stderr_line, tasks_of, usage_fields
from pairbench.workloads.own_code import OwnCodeCheck
from pairbench.workloads.prepared import PreparedScenario

_BATCH_SECONDS = 0.2
_UNCHECKED_CAPTURE_LIMIT = 16 << 20
REPORTING_SECONDS_A_RUN = 4e-5
_HUNG_FACTOR = 10
_HUNG_SHARED_FACTOR = 5
_HUNG_COUNTED_SECONDS = 60  # Under valgrind, a runtime can take many seconds just to start.


class RunFailedError(Exception):
    """A program failed. Its run is recorded, and tells how."""


class OutOfTimeError(AbortError):
    """The budget stopped work that was going as usual, so the earlier runs can still be judged."""

    def __init__(self, reason: str) -> None:
        error = budget_exceeded(reason)
        super().__init__(error.code, error.reason, error.next_action)


def cut_run_error(runs: Sequence[Usage], reason: str) -> AbortError:
    """Returns the error for the last run, which the budget stopped. One that hung is an abort."""
    longest = max((run.elapsed for run in runs[:-1]), default=0)
    hung = runs[-1].elapsed > max(1.0, _HUNG_FACTOR * longest)
    return budget_exceeded(reason) if hung else OutOfTimeError(reason)


@dataclass(frozen=True)
class RunContext:
    """What the runners of one measurement share."""

    executor: Executor
    hooks: HookRunner
    budget: Budget
    capture: Path
    """A file in which the latest run's stdout can be kept."""
    all_runs: list[Run]
    """The runs of all scenarios, in the order in which they were made."""
    on_progress: Callable[[str, int], None] = lambda *_: None
    """Takes a scenario's title, and how many pairs it has."""


class Runner:
    """Runs one scenario when a schedule asks. Sides are numbered: 0 is base, and 1 is head.

    Only the runner changes its attributes. A run that fails raises `RunFailedError`.
    """

    def __init__(self, prepared: PreparedScenario, context: RunContext) -> None:
        self.prepared = prepared
        self.scenario = prepared.scenario
        """The scenario's record, with what the runs so far have shown."""
        self.title = title(*self.scenario.key)
        self.runs: list[Run] = []
        self.pairs = {"sample": 0, "shared": 0}
        """How many whole and shared pairs are complete."""
        self.pair_seconds = 0.0
        """What the next whole pair is expected to cost."""
        self.shared_pair_seconds = 0.0
        """The same for a shared pair, in which a parallel program takes longer."""
        self._resumed = False
        self.untimed_seconds = 0.0
        """The time spent on hooks and scratch folders."""
        self._context = context
        self._executor, self._budget = context.executor, context.budget
        self._workload = prepared.workload
        self._jobs = [side.job for side in prepared.sides]
        self._reports_metrics = bool(self._workload.phases or self._workload.harness)

    def warm_up(self, sides: Sequence[int] = (0, 1), own_code: OwnCodeCheck | None = None) -> None:
        """Makes an untimed run of each side, reads its output, and watches its tasks and files."""
        needed = self.scenario.same_work in ("stdout", "sorted-lines") or self._reports_metrics
        untimed = self.untimed_seconds
        for side in sides:
            job = dataclasses.replace(
                self._jobs[side], capture=self._context.capture, keep_tail=True
            )
            if not needed:
                job = dataclasses.replace(job, capture_limit=_UNCHECKED_CAPTURE_LIMIT)
            self._before_run(side, own_code)
            if self.scenario.schedule == "adaptive":
                seen = self._executor.watch(job, self._limits)
            else:
                (seen,) = self._executor.run([job], [0], self._limits)
            self._record(side, "warmup", seen, stderr_line=first_stderr_line(seen))
            self._read_output(side, job, seen)
            self._after_run()
            if own_code and not self.scenario.wrong_code:
                self._check_own_code(side, own_code)
        around = self.untimed_seconds - untimed
        quickest = sum(min(r.elapsed for r in self.runs if r.side == SIDES[side]) for side in sides)
        self.pair_seconds = quickest + around
        latest = {run.side: run for run in self.runs if run.kind == "warmup"}
        cpu = sum(run.cpu + (run.service_cpu or 0) for run in latest.values())
        self.shared_pair_seconds = max(self.pair_seconds, cpu + around)

    def finish_warm_up(self, *, few_pairs: bool) -> None:
        """Fixes which metrics are judged, and by which tests, so that they can share the error."""
        altered = self.scenario.fixture_altered or self.prepared.fixture_altered()
        self._update_scenario(fixture_altered=altered)
        if not self._resumed:
            self._update_scenario(few_pairs=few_pairs or None)
            self.scenario = reported_metrics.with_floors(self.scenario, self.prepared, self.runs)

    def watch(self, side: int, own_code: OwnCodeCheck | None = None) -> None:
        """Makes an untimed run, to look again at what a side waits for or opens."""
        self._before_run(side, own_code)
        self._record(side, "watch", self._executor.watch(self._jobs[side], self._limits))
        self._after_run()

    def observe(self) -> None:
        """Makes an untimed run of each side, to count its reads and its process tree's memory."""
        for side, job in enumerate(self._jobs):
            self._before_run(side)
            self._record(side, "observe", self._executor.inspect(job, self._limits))
            self._after_run()

    def whole_pairs(self, firsts: Sequence[int]) -> None:
        """Makes a pair of whole runs for each of `firsts`, which names the side that goes first."""
        order = [side for first in firsts for side in (first, 1 - first)]
        start, size, recorded = self._budget.clock(), self._batch_size(), 0
        on_stdout = self._workload.phase_source == "stdout" or self._workload.harness
        capture = self._context.capture if on_stdout else None
        jobs = [dataclasses.replace(job, capture=capture) for job in self._jobs]
        try:
            for index in range(0, len(order), size):
                batch = order[index : index + size]
                self._before_run(batch[0])
                observations = self._executor.run(jobs, batch, self._limits)
                for side, seen in zip(batch, observations, strict=False):
                    self._record(side, "sample", seen, pair=self.pairs["sample"])
                    if self._reports_metrics:
                        self._read_output(side, jobs[side], seen)
                    recorded += 1
                    self.pairs["sample"] += recorded % 2 == 0 and self.runs[-1].status == "ok"
                self._after_run()
        except OutOfTimeError:
            for index in (-1, -2):
                run = self.runs[index]
                if run.kind == "sample" and run.pair == self.pairs["sample"]:
                    self._amend(index, kind="discarded", pair=None)
            raise
        self._update_cost((self._budget.clock() - start) / len(firsts))

    def shared_pair(self, first: int, metrics: Collection[str], *, cold: bool) -> bool:
        """Makes a pair that shares one CPU, to judge the metrics. Returns whether it succeeded.

        A side that fails beside the other only rules out sharing, so that does not raise.
        """
        order, start = (first, 1 - first), self._budget.clock()
        rounds = rounds_of(self.prepared, self.scenario, self.runs, metrics, self._context.capture)
        if not rounds:
            return False
        sides = [SharedRun(self.prepared, side) for side in order]
        for one in rounds:
            for side in order:
                self._before_run(side)
            timeout = 1 + _HUNG_SHARED_FACTOR * self.shared_pair_seconds
            observations = self._executor.run_shared(
                [one.jobs[side] for side in order],
                Limits(timeout, self._budget.remaining),
                cold=cold,
            )
            if len(observations) == 1:  # The first could not start, which is no fault of sharing.
                self._record(first, "sample", observations[0], pair=self.pairs["sample"])
                raise RunFailedError
            if False in [run.add(one, seen) for run, seen in zip(sides, observations, strict=True)]:
                break
        cut = any(seen.ending is Ending.OUT_OF_BUDGET for seen in observations)
        kind: RunKind = "discarded" if cut else "shared"
        pair = None if cut else self.pairs["shared"]
        for run in sides:
            assert run.seen
            self._record(run.side, kind, run.seen, pair=pair, cold=cold or None)
            if run.fields and not cut:
                self._amend(-1, **run.fields)
        if cut:
            raise OutOfTimeError(f"The budget ran out during a shared pair of {self.title}.")
        self.pairs["shared"] += 1
        succeeded = all(run.status == "ok" for run in self.runs[-2:])
        if succeeded and not cold:
            seconds = self._budget.clock() - start
            self.shared_pair_seconds += (seconds - self.shared_pair_seconds) / 2
        self._context.on_progress(self.title, sum(self.pairs.values()))
        return succeeded

    def counted_pair(self, first: int, counter: Counter) -> None:
        """Makes an untimed pair under the counter, and records it only if it is complete.

        A run that cannot be counted raises `UnavailableError`, and fails no report.
        """
        made = [(side, *self._counted_run(side, counter)) for side in (first, 1 - first)]
        pair = self.counted_pairs
        for side, seen, count in made:
            self._record(side, "counted", seen, pair=pair, instructions=count)
        self._update_scenario(counter=counter.name)
        self._context.on_progress(self.title, sum(self.pairs.values()) + pair + 1)

    @property
    def counted_pairs(self) -> int:
        """How many counted pairs are complete."""
        return sum(run.kind == "counted" for run in self.runs) // 2

    def record_uncounted(self, reason: str) -> None:
        """Records why the scenario's instructions get no verdict."""
        self._update_scenario(uncounted=reason)

    def resume(self, scenario: Scenario, runs: Sequence[Run]) -> None:
        """Takes on an earlier report's runs of the scenario, and its rules for judging them."""
        fixed = ("floors", "figures", "phases", "few_pairs", "fixture_altered", "counter")
        self._update_scenario(**{name: getattr(scenario, name) for name in fixed})
        self._resumed = True
        self.runs += runs
        self.pairs = {kind: sum(run.kind == kind for run in runs) // 2 for kind in self.pairs}

    def record_pair_limit(self, pairs: int) -> None:
        """Records that the report had no room for more pairs of this undecided scenario."""
        self._update_scenario(pair_limit=pairs)

    @property
    def _limits(self) -> Limits:
        return Limits(self.prepared.rules.policy.timeout or math.inf, self._budget.remaining)

    def _counted_run(self, side: int, counter: Counter) -> tuple[Observation, int]:
        """Makes one run under the counter, with its hooks. Returns it, and its count."""
        job, usual = self._jobs[side], counted_runs.pair_seconds(counter, self.runs)
        self._before_run(side)
        limits = Limits(_HUNG_COUNTED_SECONDS + _HUNG_FACTOR * usual, self._budget.remaining)
        with tempfile.TemporaryDirectory(dir=self._context.capture.parent) as name:
            (seen,) = self._executor.run([counter.counted(job, Path(name))], [0], limits)
            self._tear_down(side)
            if seen.ending is Ending.OUT_OF_BUDGET:
                raise OutOfTimeError(f"The budget ran out during a counted run of {self.title}.")
            if fault := counted_runs.fault(self.scenario, self.runs, SIDES[side], job, seen):
                raise UnavailableError("not-counted", counted_runs.reason(counter, fault, seen))
            return seen, counter.read(Path(name))

    def _check_own_code(self, side: int, check: OwnCodeCheck) -> None:
        """Records what shows that the side's last run was of other code, if anything does."""
        jobs = self.prepared.sides[side]
        try:
            found = check.finding(jobs, side)
            if found and found.file:  # An editor may have opened it, so it must be seen twice.
                self.watch(side, check)
                found = check.finding(jobs, side)
            self._update_scenario(wrong_code=found)
        except UnwatchedError as error:
            self._update_scenario(unwatched=str(error))

    def _batch_size(self) -> int:
        """Returns how many runs may follow each other while this process sleeps."""
        has_untimed_work = any(s.scratch or s.setup or s.teardown for s in self.prepared.sides)
        # The executor would end a batch at any exit but 0.
        ends_otherwise = self._workload.until or self._workload.exit_codes != [0]
        if has_untimed_work or self._workload.service or ends_otherwise or self._reports_metrics:
            return 1
        return 2 * max(1, min(int(_BATCH_SECONDS / max(self.pair_seconds, 1e-6)), MAX_BATCH // 2))

    def _before_run(self, side: int, own_code: OwnCodeCheck | None = None) -> None:
        """Resets the side's scratch folder, and runs its setup."""

        def check() -> None:
            self._check_time(f"before a run of {self.title}")

        check()
        start, jobs = self._budget.clock(), self.prepared.sides[side]
        try:
            if jobs.scratch:
                jobs.scratch.reset(check)
            if own_code:
                own_code.begin(jobs)
            self._check_hook(side, "setup", self._context.hooks.set_up(jobs))
        finally:
            self.untimed_seconds += self._budget.clock() - start
        check()

    def _after_run(self) -> None:
        """Raises unless the last run succeeded, and runs its teardown.

        The teardown of a run that failed is left to `HookRunner.finish`.
        """
        self._context.on_progress(self.title, sum(self.pairs.values()))
        last = self.runs[-1]
        if last.status == "cut":
            reason = (
                f"The budget ran out {last.elapsed:.3g} s into a run of {last.side} "
                f"in {self.title}."
            )
            raise cut_run_error(self.runs, reason)
        if last.status != "ok":
            raise RunFailedError
        self._tear_down(SIDES.index(last.side))

    def _tear_down(self, side: int) -> None:
        start = self._budget.clock()
        seen = self._context.hooks.tear_down()
        self.untimed_seconds += self._budget.clock() - start
        self._check_hook(side, "teardown", seen)

    def _check_hook(self, side: int, kind: RunKind, seen: Observation | None) -> None:
        """Raises if a hook did not succeed. Only a hook that failed is recorded as a run."""
        if seen and seen.ending is Ending.OUT_OF_BUDGET:
            raise OutOfTimeError(f"The budget ran out in the {kind} of {self.title}.")
        if seen and not seen.succeeded:
            self._record(side, kind, seen)
            raise RunFailedError

    def _read_output(self, side: int, job: Job, seen: Observation) -> None:
        """Adds what the last run printed or reported to its record, and to the scenario's."""

        def check() -> None:
            self._check_time(f"while the output of {self.title} was read")

        if self.runs[-1].status == "ok":
            output = read_output(self.prepared, side, job, seen, check)
            self._amend(-1, **output.fields)
            self.scenario = reported_metrics.with_phases(self.scenario, self.runs[-1])
            if self.runs[-1].kind == "warmup" and not self._resumed:
                self.scenario = reported_metrics.with_figures(self.scenario, output.figures)

    def _check_time(self, when: str) -> None:
        if self._budget.remaining <= 0:
            raise OutOfTimeError(f"The budget ran out {when}.")

    def _record(self, side: int, kind: RunKind, seen: Observation, **more: Any) -> None:
        job = self._jobs[side]
        if seen.service_fault and kind != "shared" and seen.ending is not Ending.OUT_OF_BUDGET:
            kind, more = "service", {}
        self.untimed_seconds += seen.service_seconds
        if kind in HOOKS:  # A workload's exit codes and `until` do not apply to its hooks.
            job = dataclasses.replace(job, exit_codes=(0,), until=None)
        for last in self._context.all_runs[-1:] if kind in ("sample", "counted") else ():
            other_ran = last.side != SIDES[side] or last.kind == "shared"
            more["after_other"] = (other_ran and last.key != self.scenario.key) or None
        run = Run(
            workload=self.scenario.name,
            fixture=self.scenario.fixture,
            side=SIDES[side],
            kind=kind,
            tasks=tasks_of(seen, job),
            service_cpu=seen.service_cpu,
            service_peak_rss=seen.service_peak_rss,
            **usage_fields(seen, job),
            **more,
        )
        self.runs.append(run)
        self._context.all_runs.append(run)
        self._budget.reserved += REPORTING_SECONDS_A_RUN

    def _amend(self, index: int, **fields: Any) -> None:
        """Changes a run that is already recorded."""
        old, all_runs = self.runs[index], self._context.all_runs
        place = next(i for i in reversed(range(len(all_runs))) if all_runs[i] is old)
        self.runs[index] = all_runs[place] = old.model_copy(update=fields)

    def _update_scenario(self, **fields: object) -> None:
        self.scenario = self.scenario.model_copy(update=fields)

    def _update_cost(self, seconds: float) -> None:
        """Moves the expected cost of a pair a quarter of the way to the latest one."""
        self.pair_seconds += (seconds - self.pair_seconds) / 4
