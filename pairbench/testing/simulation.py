"""Whole measurements of fake programs."""

import contextlib
import math
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pairbench.budget import Budget
from pairbench.errors import AbortError
from pairbench.formats.contract import SIDES, Host, Policy, Side
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Report
from pairbench.formats.workload import Workload
from pairbench.probe.invocation import Job
from pairbench.sampling import schedules
from pairbench.sampling.case import make_case
from pairbench.sampling.draft import Draft
from pairbench.sampling.runner import RunFailedError, Runner
from pairbench.sampling.staging import HookRunner
from pairbench.sides.binaries import BuiltSide
from pairbench.testing.fakes import FakeExecutor, Program, took

HOST = Host(
    runner_class="test",
    platform="Linux",
    cpu_model=None,
    cpu_count=2,
    available_memory=8 << 30,
    load_average=0,
)
_SIDES = (Side(label="old"), Side(label="new"))


def noisy(ratio: float, whole: float = 0.003, sliced: float = 0.003, seed: int = 0) -> Program:
    """A program of 60 ms whose head takes `ratio` times as long, with this noise in each run."""
    rng = random.Random(seed)
    return lambda call: took(
        0.06
        * (ratio if call.side == "head" else 1)
        * rng.lognormvariate(0, sliced if call.mode == "sliced" else whole)
    )


def workload(name: str = "work", **keys: Any) -> Workload:
    """A workload whose command does not matter."""
    return Workload(name=name, command=[name], **keys)


def simulate(
    program: Program | FakeExecutor,
    workloads: Sequence[Workload] = (),
    sides: tuple[Side, Side] = _SIDES,
    threshold: float | None = None,
    **policy: Any,
) -> Report:
    """Measures a fake program. `policy` holds the fields of a `Policy`."""
    executor = program if isinstance(program, FakeExecutor) else FakeExecutor(program)
    policy.setdefault("repetitions", {"abba": 4, "alternate": 5}.get(policy.get("schedule", "")))
    policy.setdefault("slicing", policy["repetitions"] is None)
    built = (BuiltSide(sides[0], None), BuiltSide(sides[1], None))
    draft = Draft(HOST, Policy(**policy), built, suite_version=1)
    for one in workloads or [workload()]:
        base, head = (Job("fake", (one.name, side), Path("/")) for side in SIDES)
        draft.cases.append(make_case(one, None, (base, head), draft.policy, threshold))
    budget = Budget(
        executor.clock, draft.policy.budget or math.inf, draft.policy.timeout or math.inf
    )
    try:
        with tempfile.TemporaryDirectory() as folder, contextlib.suppress(RunFailedError):
            hook_runner = HookRunner(executor, budget, Path(folder) / "log")
            runner = Runner(executor, hook_runner, budget, draft.runs, Path(folder) / "stdout")
            schedules.sample(draft, runner, lambda *_: None)
    except AbortError as error:
        return draft.report(error)
    return draft.report()


def cell(report: Report, metric: str = "elapsed", workload: int = 0) -> Cell:
    """One cell of a summarized report."""
    if report.outcome.kind != "summarized":
        raise AssertionError(f"not summarized: {report.outcome}")
    return next(c for c in report.outcome.workloads[workload].cells if c.metric == metric)


def note_codes(report: Report) -> set[str]:
    """The codes of all the notes of a summarized report."""
    outcome = report.outcome
    if outcome.kind != "summarized":
        raise AssertionError(f"not summarized: {outcome}")
    notes = [*outcome.notes, *(note for one in outcome.workloads for note in one.notes)]
    return {note.code for note in notes}
