"""Groups runs by scenario, and into pairs."""

import collections
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pairbench.analysis.estimators import Values
from pairbench.errors import PairbenchError
from pairbench.formats.contract import SideName, title
from pairbench.formats.run import Run, RunKind


class Pair(NamedTuple):
    """A run of base and a run of head that were made together."""

    base: Run
    head: Run
    head_first: bool


def by_scenario(runs: Iterable[Run]) -> dict[tuple[str, str | None], list[Run]]:
    """Returns the runs of each scenario, in order, by the scenario's key."""
    grouped = collections.defaultdict(list)
    for run in runs:
        grouped[run.key].append(run)
    return grouped


def pairs_of(runs: Iterable[Run], kind: RunKind) -> list[Pair]:
    """Returns one scenario's pairs of this kind, in order.

    Raises PairbenchError unless the two runs of each pair follow each other.
    """
    chosen = [run for run in runs if run.kind == kind]
    pairs = []
    for number, index in enumerate(range(0, len(chosen), 2)):
        first, second = chosen[index], chosen[min(index + 1, len(chosen) - 1)]
        if first.side == second.side or not first.pair == second.pair == number:
            raise PairbenchError(
                f"The report is damaged: {kind} pair {number} of {title(*first.key)} does not "
                "have one run of each side."
            )
        head_first = first.side == "head"
        pairs.append(Pair(second, first, True) if head_first else Pair(first, second, False))
    return pairs


def runs_of(pairs: Iterable[Pair], side: SideName) -> list[Run]:
    """Returns one side's run from each pair."""
    return [pair.base if side == "base" else pair.head for pair in pairs]


def order_of(pairs: Sequence[Pair]) -> Values:
    """Returns 1 for each pair in which head went first, and -1 where base did."""
    return np.array([1.0 if pair.head_first else -1.0 for pair in pairs])
