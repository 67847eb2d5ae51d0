"""How much longer the undecided cells of a scenario would have to be sampled."""

import statistics
from collections.abc import Sequence

from pairbench.analysis.method_v2 import sharing
from pairbench.analysis.method_v2.doubts import Doubt
from pairbench.analysis.method_v2.evidence import CellEvidence, Evidence
from pairbench.analysis.method_v2.finding import FEW_TAIL_PAIRS
from pairbench.analysis.pairs import pairs_of
from pairbench.formats.run import Run

_HOPELESS_PAIRS = 100_000


def seconds_to_decide(evidence: Evidence, runs: Sequence[Run], fewest: int) -> dict[str, float]:
    """Returns about how long each undecided cell needs, by the quicker kind of pair.

    `fewest` is the fewest pairs that can give a signal. A cell that has no hope is left out.
    """
    whole, shared = pairs_of(runs, "sample"), pairs_of(runs, "shared")
    whole_cost = statistics.fmean(pair.base.elapsed + pair.head.elapsed for pair in whole)
    shared_cost = statistics.fmean(
        [max(pair.base.elapsed, pair.head.elapsed) for pair in shared]
        or [max(whole_cost, pair.base.cpu + pair.head.cpu) for pair in whole]
    )
    waits = {}
    for metric, cell in evidence.cells.items():
        if cell.verdict != "no-signal" or cell.doubt is Doubt.CARRY_OVER:
            continue
        ways = [(cell.whole.pairs_to_decide, whole_cost)]
        if cell.shared_doubt is Doubt.UNCONFIRMED:
            ways.append((max(len(whole), FEW_TAIL_PAIRS - len(whole)), whole_cost))
        elif metric in evidence.shareable and sharing.computes_long_enough(runs):
            if cell.shared is None or cell.shared.interval is None:
                ways.append((max(2 * fewest - len(shared), fewest), shared_cost))
            elif cell.shared_doubt in (None, Doubt.UNTRIED_COLD):
                ways.append((cell.shared.pairs_to_decide, shared_cost))
        if seconds := [max(pairs, 1) * cost for pairs, cost in ways if pairs < _HOPELESS_PAIRS]:
            waits[metric] = float(f"{min(seconds):.2g}")
    return waits


def seconds_to_count(cell: CellEvidence, runs: Sequence[Run]) -> float | None:
    """Returns about how long undecided instructions need, or None if that does not apply."""
    early = FEW_TAIL_PAIRS - cell.whole.pairs
    pairs = early if early > 0 else max(cell.whole.pairs_to_decide, 1)
    if cell.verdict != "no-signal" or cell.doubt is Doubt.CARRY_OVER or pairs >= _HOPELESS_PAIRS:
        return None
    cost = 2 * statistics.fmean(run.elapsed for run in runs if run.kind == "counted")
    return float(f"{pairs * cost:.2g}")
