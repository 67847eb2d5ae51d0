"""Makes runs, and records every one of them."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pairbench.budget import Budget
from pairbench.errors import AbortError, exceeded
from pairbench.formats.contract import SIDES
from pairbench.formats.run import HOOKS, Run, RunKind
from pairbench.probe.invocation import MAX_BATCH, Ending, Executor, Job, Limits, Observation, Turns
from pairbench.sampling.case import Case
from pairbench.sampling.readout import read_out
from pairbench.sampling.staging import HookRunner
from pairbench.sampling.usage import tasks_of, usage_fields

_BATCH_SECONDS = 0.2
_UNCHECKED_CAPTURE_LIMIT = 16 << 20
_REPORTING_SECONDS_A_RUN = 4e-5
_HUNG_FACTOR = 10


class RunFailedError(Exception):
    """A program failed. Its run is recorded, and tells how."""


class OutOfTimeError(AbortError):
    """The budget stopped a run that was going as usual."""


@dataclass
class Runner:
    """Sides are numbered: 0 is base, and 1 is head."""

    executor: Executor
    hook_runner: HookRunner
    budget: Budget
    runs: list[Run]
    capture: Path
    """A file in which a run's output can be kept."""
    on_progress: Callable[[Case], None] = lambda _: None
    before_first_run: Callable[[Case, int], None] = lambda *_: None
    """Is called for each side, after its setup."""

    def warm_up(self, case: Case, sides: Sequence[int] = (0, 1)) -> None:
        """An untimed run of each side, whose output is checked and whose tasks are watched."""
        needed = case.scenario.same_work in ("stdout", "sorted-lines") or case.reports_itself
        staged = case.staging_seconds
        for side in sides:
            job = dataclasses.replace(case.jobs[side], capture=self.capture)
            if not needed:
                job = dataclasses.replace(job, capture_limit=_UNCHECKED_CAPTURE_LIMIT)
            self._prepare(case, side)
            if not any(run.side == SIDES[side] for run in case.runs):
                self.before_first_run(case, side)
            if case.scenario.slicing:
                seen = self.executor.watch(job, self._limits)
            else:
                (seen,) = self.executor.run([job], [0], self._limits)
            self._record(case, side, "warmup", seen)
            self._read_out(case, job, seen)
            self._conclude(case)
        quickest = sum(min(r.elapsed for r in case.runs if r.side == SIDES[side]) for side in sides)
        case.pair_seconds = quickest + case.staging_seconds - staged

    def watch(self, case: Case, side: int) -> None:
        """An untimed run, to look again at what a side waits for."""
        self._prepare(case, side)
        self._record(case, side, "watch", self.executor.watch(case.jobs[side], self._limits))
        self._conclude(case)

    def observe(self, case: Case) -> None:
        """An untimed run of each side, for its reads and its tree's memory."""
        for side in (0, 1):
            self._prepare(case, side)
            seen = self.executor.inspect(case.jobs[side], self._limits)
            self._record(case, side, "observe", seen)
            self._conclude(case)

    def whole_pairs(self, case: Case, firsts: Sequence[int]) -> None:
        """A pair of samples for each of `firsts`, which names the side that goes first."""
        order = [side for first in firsts for side in (first, 1 - first)]
        start = self.budget.clock()
        # In a batch, runs follow each other with this process asleep.
        size = 2 * max(1, min(int(_BATCH_SECONDS / max(case.pair_seconds, 1e-6)), MAX_BATCH // 2))
        size = 1 if case.runs_singly else size
        on_stdout = case.workload.phase_source == "stdout" or case.workload.harness
        capture = self.capture if on_stdout else None
        jobs = [dataclasses.replace(job, capture=capture) for job in case.jobs]
        recorded = 0
        try:
            for index in range(0, len(order), size):
                batch = order[index : index + size]
                self._prepare(case, batch[0])
                observations = self.executor.run(jobs, batch, self._limits)
                for side, seen in zip(batch, observations, strict=False):
                    self._record(case, side, "sample", seen, pair=case.pairs["sample"])
                    if case.reports_itself:
                        self._read_out(case, jobs[side], seen)
                    recorded += 1
                    case.pairs["sample"] += recorded % 2 == 0 and case.runs[-1].status == "ok"
                self._conclude(case)
        except OutOfTimeError:
            for back in (-1, -2):
                run = case.runs[back]
                if run.kind == "sample" and run.pair == case.pairs["sample"]:
                    self._amend(case, back, kind="discarded", pair=None)
            raise
        self._learn_cost(case, (self.budget.clock() - start) / len(firsts))

    def sliced_pair(self, case: Case, first: int, turns: Turns) -> None:
        """A pair that takes turns. If it fails, that is recorded, and is no error."""
        order = (first, 1 - first)
        start = self.budget.clock()
        for side in order:
            self._prepare(case, side)
        patience = max(1.0, _HUNG_FACTOR * case.pair_seconds / 2)
        limits = Limits(min(self.budget.timeout, patience), self.budget.remaining)
        jobs = [case.jobs[side] for side in order]
        observations = self.executor.run_sliced(jobs, turns, limits)
        how = {"turn": turns.seconds, "cold": turns.cold or None}
        cut = any(seen.ending is Ending.OUT_OF_BUDGET for seen in observations)
        for side, seen in zip(order, observations, strict=False):
            if cut:
                self._record(case, side, "discarded", seen, **how)
            else:
                self._record(case, side, "sliced", seen, pair=case.pairs["sliced"], **how)
        if cut:
            raise _out_of_time(f"The budget ran out during a sliced pair of {case.title}.")
        case.pairs["sliced"] += 1
        if not turns.cold and all(run.status == "ok" for run in case.runs[-2:]):
            self._learn_cost(case, self.budget.clock() - start)
        self.on_progress(case)

    def count_warm_up_as_samples(self, case: Case) -> None:
        """For a budget that holds eight runs and no more."""
        for back in range(-len(case.runs), 0)[:2]:
            self._amend(case, back, kind="sample", pair=0)
        case.pairs["sample"] = 1

    @property
    def _limits(self) -> Limits:
        return Limits(self.budget.timeout, self.budget.remaining)

    def _prepare(self, case: Case, side: int) -> None:
        def check() -> None:
            self._check_time(f"before a run of {case.title}")

        check()
        start, stage = self.budget.clock(), case.stages[side]
        try:
            stage.reset(check)
            self._note_hook(case, side, "setup", self.hook_runner.set_up(stage))
        finally:
            case.staging_seconds += self.budget.clock() - start
        check()

    def _conclude(self, case: Case) -> None:
        """A run that failed leaves its teardown to the hook_runner, who makes it on closing."""
        self._require_success(case)
        start = self.budget.clock()
        seen = self.hook_runner.tear_down()
        case.staging_seconds += self.budget.clock() - start
        self._note_hook(case, SIDES.index(case.runs[-1].side), "teardown", seen)

    def _note_hook(self, case: Case, side: int, kind: RunKind, seen: Observation | None) -> None:
        """Only one that failed is a run of the report."""
        if seen and seen.ending is Ending.OUT_OF_BUDGET:
            raise _out_of_time(f"The budget ran out in the {kind} of {case.title}.")
        if seen and not seen.succeeded:
            self._record(case, side, kind, seen)
            raise RunFailedError

    def _read_out(self, case: Case, job: Job, seen: Observation) -> None:
        def check() -> None:
            self._check_time(f"while the output of {case.title} was read")

        if case.runs[-1].status == "ok":
            self._amend(case, -1, **read_out(case, case.runs[-1], job, seen, check))

    def _check_time(self, when: str) -> None:
        if self.budget.remaining <= 0:
            raise _out_of_time(f"The budget ran out {when}.")

    def _record(self, case: Case, side: int, kind: RunKind, seen: Observation, **more: Any) -> None:
        # A workload's exit codes and `until` do not apply to its setup and teardown.
        job = case.jobs[side]
        job = dataclasses.replace(job, exit_codes=(0,), until=None) if kind in HOOKS else job
        run = Run(
            workload=case.scenario.name,
            fixture=case.scenario.fixture,
            side=SIDES[side],
            kind=kind,
            tasks=tasks_of(seen, job),
            **usage_fields(seen, job),
            **more,
        )
        case.runs.append(run)
        self.runs.append(run)
        self.budget.reserved += _REPORTING_SECONDS_A_RUN

    def _amend(self, case: Case, index: int, **fields: Any) -> None:
        old = case.runs[index]
        place = next(i for i in reversed(range(len(self.runs))) if self.runs[i] is old)
        case.runs[index] = self.runs[place] = old.model_copy(update=fields)

    def _require_success(self, case: Case) -> None:
        self.on_progress(case)
        *earlier, last = case.runs if case.runs[-1].status == "cut" else case.runs[-1:]
        if last.status == "cut":
            reason = (
                f"The budget ran out {last.elapsed:.3g} s into a run of {last.side} "
                f"in {case.title}."
            )
            longest = max((run.elapsed for run in earlier), default=0)
            hung = last.elapsed > max(1.0, _HUNG_FACTOR * longest)
            raise exceeded(reason) if hung else _out_of_time(reason)
        if last.status != "ok":
            raise RunFailedError

    @staticmethod
    def _learn_cost(case: Case, seconds: float) -> None:
        case.pair_seconds += (seconds - case.pair_seconds) / 4


def _out_of_time(reason: str) -> OutOfTimeError:
    error = exceeded(reason)
    return OutOfTimeError(error.code, error.reason, error.next_action)
