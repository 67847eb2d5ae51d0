"""Whether a scenario's sides may share a CPU, and which of its metrics that can judge."""

from collections.abc import Sequence

import numpy as np

from pairbench.analysis.pairs import Pair, pairs_of, runs_of
from pairbench.analysis.values import cpu_clocks, value_of, values_of
from pairbench.formats.contract import SIDES, Host, Scenario, SideName
from pairbench.formats.run import Run, Tasks

WAITING_LIMIT = 0.005
"""The share of a run that a side may wait for, if its elapsed time is to follow its CPU time."""
_SHORTEST_CPU_SECONDS = 0.008
_CLOCK_TOLERANCE = 0.1
_FASTEST_RUN_FACTOR = 1.25
_PARALLEL_LIMIT = 0.01
_NEARLY_SERIAL = 0.1
_MEMORY_FACTOR = 2.5
_CPU_FACTOR_LIMIT = 3.0
_RATIO_FACTOR_LIMIT = 1.6
_PAIRS_TO_COMPARE = 3


def shared_metrics(scenario: Scenario) -> dict[str, str]:
    """Returns the judged metrics that shared runs might judge, each with its CPU clock's metric."""
    clocks = cpu_clocks(scenario)
    return {m: clock for m, clock in clocks.items() if scenario.slicing and m in scenario.floors}


def computes_long_enough(runs: Sequence[Run]) -> bool:
    """Returns whether the sides would take turns. One that is done in a few slices hardly does."""
    return min(run.service_cpu or run.cpu for run in runs[:2]) >= _SHORTEST_CPU_SECONDS


def clocks_agree(whole: list[Pair], metric: str, clock: str) -> bool:
    """Returns whether a benchmark's time came close to its CPU time in some run of each side.

    It does not if the benchmark sets its own time, or has threads do its work.
    """
    return all(
        np.isclose(
            values_of(whole, side, clock), values_of(whole, side, metric), _CLOCK_TOLERANCE, 0
        ).any()
        for side in SIDES
    )


def clocked_pairs(
    whole: list[Pair], shared: list[Pair], metric: str, clock: str
) -> list[Pair] | None:
    """Returns the shared pairs that have the CPU time of a benchmark that ran by itself.

    It is None if they cannot judge it: too little of its process is timed, or its time in whole
    runs is not its CPU time. The fastest runs tell that, since no neighbour disturbed them.
    """
    tried = [pair for pair in shared if value_of(pair.base, metric) is not None]
    pairs = [pair for pair in tried if value_of(pair.base, clock) and value_of(pair.head, clock)]
    if len(tried) - len(pairs) > max(len(pairs), 1):
        return None
    for side in SIDES if pairs else ():
        time, cpu_time = values_of(whole, side, metric).min(), values_of(pairs, side, clock).min()
        if max(time, cpu_time) > _FASTEST_RUN_FACTOR * min(time, cpu_time):
            return None
    return pairs


def watched(runs: Sequence[Run], side: SideName) -> list[Tasks]:
    """Returns what each watched run of a side showed, the latest last."""
    return [run.tasks for run in runs if run.side == side and run.tasks]


def is_serial(runs: Sequence[Run]) -> bool:
    """Returns whether each side has one runnable task at a time, so that one CPU is all it uses."""
    latest = [tasks for side in SIDES for tasks in watched(runs, side)[-1:]]
    return (
        len(latest) == len(SIDES)
        and all(not t.escaped and t.parallel <= _PARALLEL_LIMIT * t.watched for t in latest)
        and all(run.cpu <= (1 + 2 * _PARALLEL_LIMIT) * run.elapsed for run in runs)
    )


def time_is_cpu_time(runs: Sequence[Run]) -> bool:
    """Returns whether each side is serial and never waits.

    Its elapsed time is then its CPU time, plus what neighbours took from it.
    """
    return is_serial(runs) and not any(
        _slept(tasks) or tasks[-1].waiting > WAITING_LIMIT * tasks[-1].watched
        for tasks in (watched(runs, side) for side in SIDES)
    )


def sides_to_watch_again(runs: Sequence[Run]) -> list[SideName]:
    """Returns the sides whose time may be CPU time after all, if that can be true of both.

    A cold disk looks like a wait, and so does a probe that had to wait for a CPU. A parent that
    waits for a CPU after a fork looks parallel.
    """
    unsure = []
    for side in SIDES:
        tasks = watched(runs, side)
        if not tasks or _slept(tasks) or tasks[-1].parallel > _NEARLY_SERIAL * tasks[-1].watched:
            return []
        last = tasks[-1]
        if max(last.waiting / WAITING_LIMIT, last.parallel / _PARALLEL_LIMIT) > last.watched:
            unsure.append(side)
    return unsure


def _slept(tasks: Sequence[Tasks]) -> bool:
    return any(one.sleeping > WAITING_LIMIT * one.watched for one in tasks)


def obstacle(scenario: Scenario, runs: Sequence[Run], host: Host) -> str | None:
    """Returns why the sides cannot be alive at once, or why their shared runs mislead."""
    base, head = (watched(runs, side) for side in SIDES)
    if not base or not head:
        return "this system does not show what a program's tasks do"
    # An earlier run may have been filling a cache.
    if common := set(base[-1].written or ()) & set(head[-1].written or ()):
        return f"both sides write to {min(common)}"
    peaks = (run.peak_rss for run in runs if run.kind != "counted")
    resident = max(*(tasks.resident for tasks in (*base, *head)), *peaks)
    resident += max(run.service_peak_rss or 0 for run in runs)
    if _MEMORY_FACTOR * resident > host.available_memory:
        return "both sides would not fit in memory at once"
    if any(run.kind == "shared" and run.status != "ok" for run in runs):
        return "a side failed or hung when both were alive at once"
    shared = pairs_of(runs, "shared")
    return _interference(scenario, pairs_of(runs, "sample"), shared) if shared else None


def _interference(scenario: Scenario, whole: list[Pair], shared: list[Pair]) -> str | None:
    """Returns how sharing a CPU has changed what the sides do, if it has."""
    for side in SIDES if scenario.has_steady_output and not scenario.harness else ():
        sizes = {run.stdout_bytes for run in runs_of(whole, side)}
        if len(sizes) == 1 and any(run.stdout_bytes not in sizes for run in runs_of(shared, side)):
            return f"{side} prints something else when both sides are alive at once"
    warm = [pair for pair in shared if not pair.base.cold]
    if len(warm) < _PAIRS_TO_COMPARE or scenario.harness:
        return None
    cpu = "service_cpu" if scenario.service else "cpu"
    base, head = (
        np.log((values_of(warm, side, cpu) + 1e-6) / np.median(values_of(whole, side, cpu) + 1e-6))
        for side in SIDES
    )
    far = np.maximum(abs(base), abs(head)) > np.log(_CPU_FACTOR_LIMIT)
    apart = abs(head - base) > np.log(_RATIO_FACTOR_LIMIT)
    return "the sides do other work when they share a CPU" if (far | apart).mean() > 0.5 else None
