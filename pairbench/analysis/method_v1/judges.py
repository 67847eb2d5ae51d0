"""Gives one cell its verdict and its reason, by the rule of each schedule."""

import math

from pairbench.analysis.method_v1.evidence import CellEvidence, Doubt
from pairbench.analysis.method_v1.finding import EQUIVALENCE_PAIRS, Finding
from pairbench.formats.outcome import SIGNALS, Cell, Verdict

ABBA_PAIRS = 4
"""The pairs that the eight-run rule takes."""

_MOST_PAIRS_TO_FORECAST = 100_000
_DOUBTS = {
    Doubt.TOO_FEW: "there are too few sliced pairs",
    Doubt.UNTRIED_COLD: "the sliced runs have not been checked for cache refill",
    Doubt.REFILL: "the signal in sliced runs may come from cache refill",
    Doubt.CONTRADICTED: "whole runs contradict the sliced ones",
    Doubt.UNSUPPORTED: "the sliced runs scatter, and whole runs do not show a change",
}


def judge_abba(cell: Cell, threshold: float, floor: float) -> Cell:
    """Returns the cell with the verdict of the eight-run rule.

    A signal needs samples that do not overlap, and medians that differ by at least `floor` and by
    at least `threshold` percent of base.
    """
    base, head = cell.base, cell.head
    assert base and head
    if base.count != ABBA_PAIRS:
        reason = f"undecided: the rule needs four runs a side, and there are {base.count}"
        return cell.model_copy(update={"verdict": "no-signal", "reason": reason})
    gap, needed = abs(head.median - base.median), base.median * threshold / 100
    verdict: Verdict = "no-signal"
    if head.min <= base.max and base.min <= head.max:
        reason = "undecided: the samples overlap"
    elif gap < needed and not math.isclose(gap, needed):
        reason = f"undecided: the medians differ by less than {threshold:g}%"
    elif gap < floor:
        reason = "undecided: the medians differ by less than the floor"
    else:
        verdict = "regressed" if head.median > base.median else "improved"
        reason = "the samples do not overlap"
    verdict = _oriented(verdict, cell)
    return cell.model_copy(
        update={"verdict": verdict, "reason": reason, "judged_on": "whole", "pairs": ABBA_PAIRS}
    )


def judge_adaptive(
    cell: Cell, evidence: CellEvidence, threshold: float, pair_seconds: float
) -> Cell:
    """Returns the cell with the verdict, estimate and interval of its best finding.

    The paired estimate replaces the ratio of medians, since a drift in the machine's speed does not
    affect it. `pair_seconds` is how long a pair takes.
    """
    assert cell.base
    finding = evidence.best
    shift, unit = finding.shift, finding.unit

    def scaled(value: float) -> float:
        # Rounding keeps the last bits of one machine's exp() out of the report.
        return float(f"{math.exp(min(value, 700)) if unit is None else value * unit:.9g}")

    estimate = scaled(shift.estimate)
    kind = "whole" if finding is evidence.whole else "sliced"
    more_pairs = finding.pairs_to_decide() if finding.verdict == "no-signal" else math.inf
    reason = _reason(finding, evidence.doubt, threshold)
    if kind == "sliced" and evidence.tested_metric != cell.metric:
        reason += ", going by CPU time, as each side runs one task at a time and never waits"
    return cell.model_copy(
        update={
            "ratio": estimate if unit is None else None,
            "difference": cell.base.median * (estimate - 1) if unit is None else estimate,
            "interval": shift.interval and tuple(map(scaled, shift.interval)),
            "verdict": _oriented(finding.verdict, cell),
            "reason": reason,
            "judged_on": kind if shift.interval else None,
            "pairs": finding.pairs,
            "seconds_to_decide": (
                float(f"{more_pairs * pair_seconds:.2g}")
                if more_pairs < _MOST_PAIRS_TO_FORECAST
                else None
            ),
        }
    )


def _oriented(verdict: Verdict, cell: Cell) -> Verdict:
    """Swaps the signals of a cell where higher is better. The tests call any rise a regression."""
    if cell.better == "higher" and verdict in SIGNALS:
        return "improved" if verdict == "regressed" else "regressed"
    return verdict


def _reason(finding: Finding, doubt: Doubt | None, threshold: float) -> str:
    low, high = finding.margins
    by_floor = finding.unit is not None or high > math.log1p(threshold / 100) + 1e-12
    margin = "the floor" if by_floor else f"{threshold:g}%"
    interval = finding.shift.interval
    if finding.verdict == "equivalent":
        return f"the interval lies within {margin}"
    if finding.verdict != "no-signal":
        return f"the interval excludes no change, and the estimate passes {margin}"
    if interval is None:
        return "undecided: too few pairs for an interval"
    if low <= interval[0] and interval[1] <= high:
        return f"undecided: within {margin}, but equivalence takes {EQUIVALENCE_PAIRS} pairs"
    return f"undecided: {_DOUBTS[doubt] if doubt else f'the interval reaches past {margin}'}"
