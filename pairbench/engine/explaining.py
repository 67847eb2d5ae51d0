"""Chooses what to profile in a report, shares out the time, and adds the profiles to it."""

import fnmatch
import math
from collections.abc import Sequence

from pairbench.analysis.method_v2 import sharing
from pairbench.analysis.outcomes import is_main_time, results, size_of_change
from pairbench.analysis.summary import recomputed
from pairbench.engine.clock import lift_hard_deadline
from pairbench.engine.profiling import Task, empty_profile, take_profile
from pairbench.engine.session import Session
from pairbench.errors import AbortError, UsageError
from pairbench.formats.contract import Figure, Scenario, title
from pairbench.formats.metrics import BENCHMARK_TIME
from pairbench.formats.model import listed
from pairbench.formats.outcome import SIGNALS, Cell, WorkloadResult
from pairbench.formats.profile import MAX_CALLS, MAX_PROFILES, MAX_TESTED, Profile
from pairbench.formats.report import Report
from pairbench.profiles.condensing import Room
from pairbench.profiles.tools import UnavailableError
from pairbench.text import os_error_text
from pairbench.workloads.prepared import PreparedScenario

USUAL_SECONDS = 30.0
"""The time for one workload's explanation, unless a budget says otherwise."""
_RUNS_WITHOUT_A_BUDGET = 20
"""A long workload gets the time of this many runs, so that it has enough pairs."""


def signalling(report: Report) -> list[tuple[str, str | None]]:
    """Returns the keys of the scenarios whose time or instructions signal, the worst first."""
    found = [
        (cell.verdict == "regressed", size_of_change(cell), scenario.key)
        for scenario, workload in results(report)
        for cell in _signals(workload)
    ]
    ranked = sorted(found, key=lambda one: one[:2], reverse=True)
    return list(dict.fromkeys(key for *_, key in ranked))


def explain(
    report: Report,
    scenarios: Sequence[PreparedScenario],
    session: Session,
    benchmark: str | None = None,
    most_seconds: float = math.inf,
) -> Report:
    """Returns the report with profiles of these scenarios, in place of any that it had of them.

    They share what is left of the budget, up to `most_seconds` each. `benchmark` is a glob that
    chooses among a harness's benchmarks. The verdicts do not change.
    """
    lift_hard_deadline()
    scenarios = scenarios[:MAX_PROFILES]
    keys = {prepared.scenario.key for prepared in scenarios}
    profiles = _kept(report.profiles or [], keys)
    calls = MAX_CALLS - sum(len(profile.calls) for profile in profiles)
    room = Room(calls // len(scenarios), MAX_TESTED // min(len(scenarios) + len(profiles), 3))
    found = {scenario.key: (scenario, workload) for scenario, workload in results(report)}
    benchmarks = {key: _benchmark(*found[key], benchmark) for key in keys}
    for number, prepared in enumerate(scenarios):
        scenario, workload = found[key := prepared.scenario.key]
        if scenario.harness and not benchmarks[key]:
            absent = UnavailableError("no-benchmark", "No benchmark was timed on both sides.")
            profiles.append(empty_profile(prepared, absent))
            continue
        seconds = min(session.budget.remaining / (len(scenarios) - number), most_seconds)
        if math.isinf(session.budget.remaining):
            longest = max(r.elapsed for r in report.runs if r.key == key and r.kind != "counted")
            usual = min(USUAL_SECONDS, most_seconds)
            seconds = max(usual, 0 if scenario.harness else _RUNS_WITHOUT_A_BUDGET * longest)
        session.listener.profiling_started(title(*key), max(seconds, 0))
        share = _may_share(report, scenario, workload)
        task = Task(prepared, benchmarks[key], share, max(seconds, 0), room)
        try:
            profiles.append(take_profile(task, session))
        except (KeyboardInterrupt, AbortError, OSError) as error:
            profiles.append(empty_profile(prepared, _stopped(error)))
            break  # The session's probes may be unusable now.
    return recomputed(report.model_copy(update={"profiles": profiles}))


def _stopped(error: KeyboardInterrupt | AbortError | OSError) -> UnavailableError:
    """Returns the note for what would have aborted a measurement. Its verdicts still stand."""
    if isinstance(error, KeyboardInterrupt):
        return UnavailableError("profile-interrupted", "pairbench was told to stop.")
    text = os_error_text(error) if isinstance(error, OSError) else str(error)
    return UnavailableError("profiler-failed", text)


def _kept(earlier: Sequence[Profile], replaced: set[tuple[str, str | None]]) -> list[Profile]:
    """Returns the earlier profiles that stay, with their call trees cut to make room."""
    kept = [one for one in earlier if one.key not in replaced][: MAX_PROFILES - len(replaced)]
    most = MAX_CALLS // (len(kept) + len(replaced))
    return [one.model_copy(update={"calls": one.calls[:most]}) for one in kept]


def _signals(workload: WorkloadResult) -> list[Cell]:
    """Returns the cells with a signal that a profile of time can explain."""
    return [
        cell
        for cell in workload.cells
        if cell.verdict in SIGNALS and (cell.unit == "seconds" or cell.metric == "instructions")
    ]


def _benchmark(
    scenario: Scenario, workload: WorkloadResult, glob: str | None
) -> tuple[Figure, float] | None:
    """Returns the benchmark that regressed most, or else changed most, with its time."""
    figures = {f.metric: f for f in scenario.figures if f.measure == BENCHMARK_TIME}
    cells = [cell for cell in workload.cells if cell.metric in figures and cell.ratio]
    if glob is not None and scenario.harness:
        names = [cell.name for cell in cells]
        cells = [
            cell
            for cell in cells
            if any(
                name == glob or fnmatch.fnmatchcase(name, glob)
                for name in (cell.name, figures[cell.metric].name, figures[cell.metric].full_name)
            )
        ]
        if not cells:
            raise UsageError(
                f"No benchmark of {title(*scenario.key)} matches {glob!r}. It has {listed(names)}."
            )
    if not cells:
        return None
    cell = max(
        cells, key=lambda c: (c.verdict == "regressed", c.verdict in SIGNALS, size_of_change(c))
    )
    assert cell.base and cell.head
    return figures[cell.metric], max(cell.base.median, cell.head.median)


def _may_share(report: Report, scenario: Scenario, workload: WorkloadResult) -> bool:
    """Returns whether profiles may be taken on one CPU, where they are sharpest.

    A parallel program's change may not show there, unless that is where it was judged.
    """
    runs = [run for run in report.runs if run.key == scenario.key]
    judged_there = any(cell.judged_on == "shared" for cell in workload.cells if is_main_time(cell))
    return (
        scenario.slicing
        and report.contract.policy.method.version > 1  # Method 1 did not note the files written.
        and sharing.computes_long_enough(runs)
        and not sharing.obstacle(scenario, runs, report.contract.host)
        and (judged_there or sharing.is_serial(runs))
    )
