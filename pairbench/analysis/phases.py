"""Reads the phases that a program times itself, and decides whether the sides' compare."""

import math
from collections.abc import Sequence

from pairbench.analysis.pairs import Pair, runs_of
from pairbench.formats.contract import SIDES, PhaseRules
from pairbench.formats.metrics import PHASE, PHASE_TOTAL, is_phase
from pairbench.formats.run import PhaseValue, Run

_VERBS = {"not-run": "run", "not-recorded": "record"}


def value_of(run: Run, metric: str) -> float | None:
    """Returns a run's seconds for a phase or the total, or None if it has none.

    The total leaves out the phases that overlap others.
    """
    if metric == PHASE_TOTAL:
        overlapping = run.overlapping or ()
        states = (state for name, state in (run.phases or {}).items() if name not in overlapping)
        times = [state for state in states if not isinstance(state, str)]
        return math.fsum(times) if times else None
    state = _state(run, metric.removeprefix(PHASE))
    return None if isinstance(state, str) else state


def shares_of(runs: Sequence[Run], metrics: Sequence[str]) -> dict[str, list[float | None]]:
    """Returns each phase's share of its run's total, by metric, for the runs that have it."""
    totals = [(run, value_of(run, PHASE_TOTAL)) for run in runs]
    return {
        metric: [
            value / total if total else None
            for run, total in totals
            if (value := value_of(run, metric)) is not None
        ]
        for metric in filter(is_phase, metrics)
    }


def obstacle(pairs: Sequence[Pair], metric: str, rules: PhaseRules | None) -> str | None:
    """Returns why the sides' values of a phase or the total do not measure the same thing.

    It is None if they do, and for any other metric.
    """
    if rules is None or not is_phase(metric):
        return None
    if metric == PHASE_TOTAL:
        return _total_obstacle(pairs, rules)
    name = metric.removeprefix(PHASE)
    for side in SIDES:
        states = [_state(run, name) for run in runs_of(pairs, side)]
        if absent := [state for state in states if isinstance(state, str)]:
            sometimes = "" if len(absent) == len(states) else " every time"
            return f"{side} did not {_VERBS[absent[0]]} it{sometimes}"
    for inner in rules.contained.get(name, ()):
        if older := _side_lacking(pairs, inner):
            return f"in {older} it contains {inner}"
    return None


def _total_obstacle(pairs: Sequence[Pair], rules: PhaseRules) -> str | None:
    """Returns why the totals do not compare. Each phase must be in both, or in neither."""
    runs = [run for side in SIDES for run in runs_of(pairs, side)]
    for name in rules.names:
        measured = (run for run in runs if not isinstance(_state(run, name), str))
        if len({name in (run.overlapping or ()) for run in measured}) > 1:
            return f"{name} is sequential in some runs, and overlapping in others"
        if older := _side_lacking(pairs, name):
            outers = (outer for outer, inners in rules.contained.items() if name in inners)
            in_older = any(outer not in rules.overlapping for outer in outers)
            if in_older and name in rules.overlapping:
                return f"in {older} it contains {name}"
            if not in_older and name not in rules.overlapping:
                return f"{older} did not record {name}"
    if any(value_of(run, PHASE_TOTAL) is None for run in runs):
        return "a side measured no sequential phase"
    return None


def _side_lacking(pairs: Sequence[Pair], name: str) -> str | None:
    """Returns a side that does not always record this phase, unless no run records it."""
    unrecorded = {
        side: [_state(run, name) == "not-recorded" for run in runs_of(pairs, side)]
        for side in SIDES
    }
    if all(all(flags) for flags in unrecorded.values()):
        return None
    return next((side for side in SIDES if any(unrecorded[side])), None)


def _state(run: Run, name: str) -> PhaseValue:
    return (run.phases or {}).get(name, "not-recorded")
