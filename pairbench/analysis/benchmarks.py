"""Names the cells of a harness's benchmarks, and says why one may lack a value."""

import collections
import re
from collections.abc import Iterator, Mapping, Sequence

from pairbench.analysis.pairs import Pair, runs_of
from pairbench.formats.contract import SIDES, Figure
from pairbench.formats.outcome import Absence
from pairbench.formats.run import Mishap


def labels(figures: Sequence[Figure]) -> dict[str, str]:
    """Returns the label of each figure's cell, by metric.

    A label names the package or file only if two of them have a benchmark of the same name.
    """
    groups = collections.defaultdict(set)
    for figure in figures:
        groups[figure.name].add(figure.group)
    return {f.metric: f.group * (len(groups[f.name]) > 1) + f.label for f in figures}


def absence(pairs: Sequence[Pair], figure: Figure) -> tuple[Absence | None, str | None]:
    """Returns why some run has no value for a figure, as a code and in words.

    Both are None if every run has one. The code alone is None if the value just comes and goes.
    """
    sides = {side: runs_of(pairs, side) for side in SIDES}
    lacking = {
        side: [run for run in runs if figure.metric not in (run.figures or ())]
        for side, runs in sides.items()
    }
    if not any(lacking.values()):
        return None, None
    name = figure.full_name
    mishaps: tuple[Mishap, Mishap] = ("failed", "skipped")
    for mishap in mishaps:
        if hit := [
            s for s in SIDES if any(mishap_of(name, r.mishaps) == mishap for r in lacking[s])
        ]:
            return mishap, f"{mishap} in {' and '.join(hit)}"
    base, head = (len(lacking[side]) / len(pairs) for side in SIDES)
    if (base, head) == (1, 0):
        return "added", "only head has it"
    if (base, head) == (0, 1):
        return "removed", "only base has it"
    return None, f"{SIDES[not base]} did not report it every time"


def mishap_of(name: str, mishaps: Mapping[str, Mishap] | None) -> Mishap | None:
    """Returns the mishap of this benchmark, or of a group that contains it."""
    return next((mishaps[one] for one in lineage(name) if mishaps and one in mishaps), None)


def lineage(name: str) -> Iterator[str]:
    """Yields the names under which a benchmark's mishap may be listed.

    They are its own name, its file's, its parents', and its own without Go's count of CPUs.
    """
    yield name
    yield from (name[: cut.start()] for cut in re.finditer(r"/|::| > |-[0-9]+$", name))
