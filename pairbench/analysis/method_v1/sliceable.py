"""Decides whether a scenario may be time-sliced, and whether CPU time may stand for elapsed.

A look is what watching one run's threads and processes showed: a `Tasks` record. An obstacle is a
reason against slicing, in words for a note. Callers ask only whether there is one.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from pairbench.analysis.pairs import Pair, pairs_of, runs_of
from pairbench.analysis.values import values_of
from pairbench.formats.contract import SIDES, Host, SideName
from pairbench.formats.run import Run, Tasks

WAITING_LIMIT = 0.005
"""The greatest share of a run that a side may spend waiting.

A wait goes on while its side is stopped, so time-sliced runs can miss that much of the time.
"""

_PARALLEL_LIMIT = 0.01
# The limits for time-sliced runs are looser, since their tasks are inspected only as a turn ends.
# They only have to catch what slicing itself brings about.
_SLICED_WAITING_LIMIT = 0.01
_SLICED_PARALLEL_LIMIT = 0.1
_CPU_FACTOR_LIMIT = 1.6
_PAIRS_TO_COMPARE = 3
_SHARING_OBSTACLE = "the sides might share a socket, or a file that they write outside {scratch}"


def last_look(runs: Sequence[Run], side: SideName) -> Tasks | None:
    """Returns what the side's tasks did in its latest whole run that was watched."""
    watched = (r for r in reversed(runs) if r.side == side and r.kind != "sliced" and r.tasks)
    return next((run.tasks for run in watched), None)


def lasting_obstacle(runs: Sequence[Run], side: SideName) -> str | None:
    """Returns an obstacle in a side's runs that no later look can clear, or None."""
    looks = [run for run in runs if run.kind != "sliced" and run.tasks]
    own = [run.tasks for run in looks if run.side == side and run.tasks]
    if not own:
        return "this system does not show what a program waits for"
    if any(tasks.escaped for tasks in own):
        return f"a process of {side} leaves its process group"
    if any(run.leftovers for run in runs if run.side == side):
        return f"{side} leaves processes behind"
    if any(tasks.sleeping > WAITING_LIMIT * tasks.watched for tasks in own):
        return f"{side} waits for a timer, a lock or something else outside it"
    # A single run that writes may only have been filling a cache.
    if sum(bool(run.tasks and run.tasks.writes) for run in looks) > 1:
        return _SHARING_OBSTACLE
    return None


def passing_obstacle(runs: Sequence[Run], side: SideName) -> str | None:
    """Returns an obstacle in a side's latest look that another look may clear, or None.

    A cold disk or a busy machine could also explain what it showed.
    """
    tasks = last_look(runs, side)
    if tasks and tasks.writes:
        return _SHARING_OBSTACLE
    if tasks and tasks.waiting > WAITING_LIMIT * tasks.watched:
        share = tasks.waiting / tasks.watched
        return f"{side} may be waiting for something outside it, for {share:.1%} of a run"
    return None


def obstacle(runs: Sequence[Run], host: Host) -> str | None:
    """Returns why the scenario cannot be sliced, or its sliced runs not trusted, or None."""
    for check, side in itertools.product((lasting_obstacle, passing_obstacle), SIDES):
        if reason := check(runs, side):
            return reason
    resident = max(run.tasks.resident for run in runs if run.tasks)
    if 2.5 * max(resident, *(run.peak_rss for run in runs)) > host.available_memory:
        return "both sides would not fit in memory at once"
    if any(run.kind == "sliced" and run.status != "ok" for run in runs):
        return "a side failed or hung when both were alive at once"
    whole, sliced = pairs_of(runs, "sample"), pairs_of(runs, "sliced")
    return _changed_by_slicing(whole, sliced, serial=is_serial(runs)) if sliced else None


def _changed_by_slicing(whole: list[Pair], sliced: list[Pair], *, serial: bool) -> str | None:
    """Returns how a side behaves differently when it is time-sliced, or None."""
    for side in SIDES:
        turns = runs_of(sliced, side)
        looks = [run.tasks for run in turns if run.tasks]
        if len(looks) < len(turns) or any(look.escaped for look in looks):
            return f"not all processes of {side} could be stopped"
        elapsed = sum(run.elapsed for run in turns)
        if sum(look.waiting for look in looks) > _SLICED_WAITING_LIMIT * elapsed:
            return f"{side} waits when both sides are alive at once"
        parallel = sum(look.parallel for look in looks) > _SLICED_PARALLEL_LIMIT * elapsed
        if serial and parallel and len(sliced) >= _PAIRS_TO_COMPARE:
            return f"{side} runs in parallel only in some runs"
        # A program that reports its phases may print longer times when it is sliced.
        sizes = {run.stdout_bytes for run in runs_of(whole, side) if run.phases is None}
        if len(sizes) == 1 and any(run.stdout_bytes not in sizes for run in turns):
            return f"{side} prints something else when both sides are alive at once"
    usual = np.array([[np.median(values_of(whole, side, "cpu"))] for side in SIDES])
    warm = [pair for pair in sliced if not pair.base.cold]
    used = np.array([values_of(warm, side, "cpu") for side in SIDES])
    unusual = (used > usual * _CPU_FACTOR_LIMIT) | (used < usual / _CPU_FACTOR_LIMIT)
    if len(warm) >= _PAIRS_TO_COMPARE and unusual.any(axis=0).mean() > 0.5:
        return "the sides do other work when both are alive at once"
    return None


def nearly_serial(look: Tasks) -> bool:
    """Returns whether tasks overlapped, but so little that another look may find no overlap.

    All of it may have been a parent that waited for a CPU after a fork.
    """
    return _PARALLEL_LIMIT < look.parallel / max(look.watched, 1e-9) < _SLICED_PARALLEL_LIMIT


def is_serial(runs: Sequence[Run]) -> bool:
    """Returns whether each side had one runnable task at all times, before slicing began.

    Such a side's turns add up to its CPU time plus what other processes took from it. So its CPU
    time is its elapsed time with that noise left out.
    """
    earlier = list(itertools.takewhile(lambda run: run.kind != "sliced", runs))
    looks = [last_look(earlier, side) for side in SIDES]
    return all(
        look and not look.unreaped and look.parallel <= _PARALLEL_LIMIT * look.watched
        for look in looks
    ) and all(run.cpu <= (1 + 2 * _PARALLEL_LIMIT) * run.elapsed for run in earlier)
