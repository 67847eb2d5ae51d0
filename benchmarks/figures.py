"""Prints pairbench's figures beside its peers' and the targets."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks import tools


class Figure(NamedTuple):
    """One measurement of pairbench, the same of its peer, and the ratios that meet the target."""

    name: str
    ours: float
    peers: float
    unit: str
    low: float
    high: float

    @property
    def met(self) -> bool:
        """Returns whether the ratio is within the target."""
        return self.low <= self.ours / self.peers <= self.high


def print_figures(figures: Sequence[Figure]) -> int:
    """Prints the figures as a table, and returns 1 if a target is missed."""
    print(tools.machine(), end="\n\n")
    rows = [
        [
            f.name,
            *(f"{value:,.{2 if f.unit == 's' else 0}f} {f.unit}" for value in (f.ours, f.peers)),
            f"{f.ours / f.peers:.2f}",
            (f"{f.low} to " if f.low else "at most ") + f"{f.high}" + ("" if f.met else ", missed"),
        ]
        for f in figures
    ]
    tools.print_table(["Figure", "pairbench", "Peer", "Ratio", "Target"], rows)
    return 0 if all(figure.met for figure in figures) else 1
