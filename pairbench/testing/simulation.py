"""Whole measurements of fake programs."""

import contextlib
import datetime
import math
import random
import tempfile
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pairbench.analysis.comparability import refusal
from pairbench.budget import Budget
from pairbench.engine.planning import Plan
from pairbench.engine.reporting import METHOD_VERSION, contract_of, outcome_of
from pairbench.errors import AbortError
from pairbench.formats.contract import SIDES, Host, Method, Policy, Side
from pairbench.formats.outcome import SIGNALS, Cell, Summarized
from pairbench.formats.report import Report
from pairbench.formats.run import Run
from pairbench.formats.suite import DEFAULT_ENTRY, Suite
from pairbench.formats.workload import Workload
from pairbench.probe.invocation import Job
from pairbench.runner.hooks import HookRunner
from pairbench.runner.runner import RunContext, RunFailedError, Runner
from pairbench.sampling import schedules
from pairbench.sampling.counting import FindCounter
from pairbench.sides.binaries import BuiltSide
from pairbench.testing.fakes import FakeCounter, FakeExecutor, Program, took
from pairbench.workloads.prepared import PreparedScenario, Rules, describe
from pairbench.workloads.scratch import Scratch
from pairbench.workloads.side_jobs import SideJobs

HOST = Host(
    runner_class="test",
    platform="Linux",
    cpu_model=None,
    cpu_count=2,
    available_memory=8 << 30,
    load_average=0,
)
_SIDES = (Side(label="old"), Side(label="new"))


def noisy(ratio: float, whole: float = 0.003, shared: float = 0.003, seed: int = 0) -> Program:
    """Returns a program of 60 ms whose head takes `ratio` times as long, with this noise a run."""
    rng = random.Random(seed)
    return lambda call: took(
        0.06
        * (ratio if call.side == "head" else 1)
        * rng.lognormvariate(0, shared if call.mode == "shared" else whole)
    )


def workload(name: str = "work", **keys: Any) -> Workload:
    """Returns a workload whose command does not matter."""
    return Workload(**{"name": name, "command": [name], **keys})


def simulate(
    program: Program | FakeExecutor,
    workloads: Sequence[Workload] = (),
    sides: tuple[Side, Side] = _SIDES,
    threshold: float | None = None,
    to_publish: bool = False,
    find_counter: FindCounter = FakeCounter,
    **policy: Any,
) -> Report:
    """Measures a fake program. `policy` holds the fields of a `Policy`."""
    executor = program if isinstance(program, FakeExecutor) else FakeExecutor(program)
    policy.setdefault("repetitions", {"abba": 4, "alternate": 5}.get(policy.get("schedule", "")))
    policy.setdefault("slicing", policy["repetitions"] is None)
    policy.setdefault("method", Method(version=METHOD_VERSION))
    rules = Rules(Policy(**policy), threshold)
    workloads = workloads or [workload()]
    built = (BuiltSide(sides[0], None), BuiltSide(sides[1], None))
    plan = Plan(Suite(workload=[workload()]), sides=built)
    budget = Budget(executor.clock, rules.policy.budget or math.inf)
    runs: list[Run] = []
    abort = None
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(RunFailedError):
        hooks = HookRunner(executor, budget, Path(folder) / "log")
        context = RunContext(executor, hooks, budget, Path(folder) / "stdout", runs)
        runners = [Runner(_prepared(one, rules, Path(folder)), context) for one in workloads]
        try:
            schedules.warm_up(runners, budget)
            contract = contract_of(HOST, rules.policy, plan, runners, [])
            allowance = schedules.Allowance(not refusal(contract, plan.side_records), to_publish)
            schedules.sample(runners, contract, budget, allowance, find_counter, lambda *_: None)
        except AbortError as error:
            abort = error
    contract = contract_of(HOST, rules.policy, plan, runners, [])
    return Report(
        schema_version="1.0",
        id=str(uuid.uuid4()),
        created=datetime.datetime.now(datetime.UTC),
        entry=DEFAULT_ENTRY,
        contract=contract,
        sides=plan.side_records,
        outcome=outcome_of(contract, plan.side_records, runs, abort),
        runs=runs,
        setup_steps=[],
    )


def _prepared(one: Workload, rules: Rules, folder: Path) -> PreparedScenario:
    """Returns a scenario whose jobs tell a `FakeExecutor` their workload and side."""
    scratch = Scratch(folder / "side/scratch", folder / "side/metrics", {}) if one.harness else None
    base, head = (
        SideJobs(Job("fake", (one.name, side, *one.command[1:]), Path("/")), scratch=scratch)
        for side in SIDES
    )
    return PreparedScenario(describe(one, (base, head), rules), one, (base, head), rules)


def cell(report: Report, metric: str = "elapsed", workload: int = 0) -> Cell:
    """Returns one cell of a summarized report."""
    return next(c for c in _summary(report).workloads[workload].cells if c.metric == metric)


def signals(report: Report) -> list[tuple[str, str]]:
    """Returns the workload and the metric of each cell that signals in a summarized report."""
    workloads = _summary(report).workloads
    return [(w.name, c.metric) for w in workloads for c in w.cells if c.verdict in SIGNALS]


def note_codes(report: Report) -> set[str]:
    """Returns the codes of all the notes of a summarized report."""
    outcome = _summary(report)
    notes = [*outcome.notes, *(note for one in outcome.workloads for note in one.notes)]
    return {note.code for note in notes}


def _summary(report: Report) -> Summarized:
    if report.outcome.kind != "summarized":
        raise AssertionError(f"not summarized: {report.outcome}")
    return report.outcome
