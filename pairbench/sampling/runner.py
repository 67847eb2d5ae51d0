"""Makes runs, and records every one of them."""

import dataclasses
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pairbench.errors import AbortError
from pairbench.formats.contract import SIDES
from pairbench.formats.run import Run, RunKind
from pairbench.probe.invocation import MAX_BATCH, Ending, Executor, Job, Limits, Observation, Turns
from pairbench.sampling.budget import Budget, exceeded
from pairbench.sampling.case import Case
from pairbench.sampling.output_digest import output_digest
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
    budget: Budget
    runs: list[Run]
    capture: Path
    """A file in which a run's output can be kept."""
    on_progress: Callable[[Case], None] = lambda _: None

    def warm_up(self, case: Case) -> None:
        """An untimed run of each side, whose output is checked and whose tasks are watched."""
        checked = case.scenario.same_work in ("stdout", "sorted-lines")
        for side in (0, 1):
            job = dataclasses.replace(case.jobs[side], capture=self.capture)
            if not checked:
                job = dataclasses.replace(job, capture_limit=_UNCHECKED_CAPTURE_LIMIT)
            self._prepare(case, [side])
            if case.scenario.slicing:
                seen = self.executor.watch(job, self.budget.limits)
            else:
                (seen,) = self.executor.run([job], [0], self.budget.limits)
            self._record(case, side, "warmup", seen)
            self._require_success(case)
            if seen.stdout_bytes <= job.capture_limit:
                self._amend(case, -1, output_digest=self._digest(case))
        case.pair_seconds = sum(
            min(run.elapsed for run in case.runs if run.side == side) for side in SIDES
        )

    def watch(self, case: Case, side: int) -> None:
        """An untimed run, to look again at what a side waits for."""
        self._prepare(case, [side])
        self._record(case, side, "watch", self.executor.watch(case.jobs[side], self.budget.limits))
        self._require_success(case)

    def observe(self, case: Case) -> None:
        """An untimed run of each side, for its reads and its tree's memory."""
        for side in (0, 1):
            self._prepare(case, [side])
            seen = self.executor.inspect(case.jobs[side], self.budget.limits)
            self._record(case, side, "observe", seen)
            self._require_success(case)

    def whole_pairs(self, case: Case, firsts: Sequence[int]) -> None:
        """A pair of samples for each of `firsts`, which names the side that goes first."""
        order = [side for first in firsts for side in (first, 1 - first)]
        start = self.budget.clock()
        # In a batch, runs follow each other with this process asleep.
        size = 2 * max(1, min(int(_BATCH_SECONDS / max(case.pair_seconds, 1e-6)), MAX_BATCH // 2))
        if case.jobs[0].scratch:
            size = 1
        recorded = 0
        try:
            for index in range(0, len(order), size):
                batch = order[index : index + size]
                self._prepare(case, batch[:1])
                observations = self.executor.run(case.jobs, batch, self.budget.limits)
                for side, seen in zip(batch, observations, strict=False):
                    self._record(case, side, "sample", seen, pair=case.pairs["sample"])
                    recorded += 1
                    case.pairs["sample"] += recorded % 2 == 0 and seen.succeeded
                self._require_success(case)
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
        self._prepare(case, order)
        patience = max(1.0, _HUNG_FACTOR * case.pair_seconds / 2)
        limits = Limits(min(self.budget.timeout, patience), self.budget.remaining)
        start = self.budget.clock()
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
        if not turns.cold and all(seen.succeeded for seen in observations):
            self._learn_cost(case, self.budget.clock() - start)
        self.on_progress(case)

    def count_warm_up_as_samples(self, case: Case) -> None:
        """For a budget that holds eight runs and no more."""
        for back in range(-len(case.runs), 0)[:2]:
            self._amend(case, back, kind="sample", pair=0)
        case.pairs["sample"] = 1

    def _prepare(self, case: Case, sides: Sequence[int]) -> None:
        if self.budget.remaining <= 0:
            raise _out_of_time(f"The budget ran out before a run of {case.title}.")
        for side in sides:
            _empty_scratch(case.jobs[side])

    def _record(self, case: Case, side: int, kind: RunKind, seen: Observation, **more: Any) -> None:
        run = Run(
            workload=case.scenario.name,
            fixture=case.scenario.fixture,
            side=SIDES[side],
            kind=kind,
            tasks=tasks_of(seen, case.jobs[side]),
            **usage_fields(seen),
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

    def _digest(self, case: Case) -> str:
        return output_digest(
            self.capture,
            case.own_paths,
            in_any_order=case.scenario.same_work == "sorted-lines",
            check=lambda: self.budget.check(f"while the output of {case.title} was checked"),
        )

    @staticmethod
    def _learn_cost(case: Case, seconds: float) -> None:
        case.pair_seconds += (seconds - case.pair_seconds) / 4


def _out_of_time(reason: str) -> OutOfTimeError:
    error = exceeded(reason)
    return OutOfTimeError(error.code, error.reason, error.next_action)


def _empty_scratch(job: Job) -> None:
    if job.scratch is None:
        return
    try:
        if job.scratch.exists():
            shutil.rmtree(job.scratch)
        (job.scratch / "scratch").mkdir(parents=True)
    except OSError as error:
        raise AbortError(
            "environment-incomplete",
            f"Cannot empty {{scratch}} for the next run: {error}.",
            "Have the program leave only files that it may remove.",
        ) from error
