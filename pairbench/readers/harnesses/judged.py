"""Chooses which of a harness's figures are judged."""

from collections.abc import Sequence

from pairbench.errors import AbortError
from pairbench.formats.contract import Figure
from pairbench.formats.metrics import BENCHMARK_TIME
from pairbench.formats.model import listed
from pairbench.formats.workload import Workload
from pairbench.readers.harnesses.reader import HarnessReader

_MOST_NAMES = 30


def judged_figures(
    workload: Workload, reader: HarnessReader, figures: Sequence[Figure]
) -> list[Figure]:
    """Returns the figures that the workload's `figures` name, or else the harness's defaults.

    Raises `AbortError` for a name that would judge nothing.
    """
    if workload.figures is None:
        return [
            figure
            for figure in figures
            if figure.better
            if figure.measure in workload.better or reader.is_judged_by_default(figure)
        ]
    reported = dict.fromkeys(figure.measure for figure in figures)
    directed = {figure.measure for figure in figures if figure.better}
    chosen = set()
    for name in workload.figures:
        measure = BENCHMARK_TIME if name in reader.time_names and name not in reported else name
        if measure not in reported:
            raise AbortError(
                "environment-incomplete",
                f"The harness of {workload.name!r} reports no figure {name!r}.",
                f"Choose its `figures` from: {listed(list(reported), _MOST_NAMES)}.",
            )
        if measure not in directed:
            raise AbortError(
                "environment-incomplete",
                f"The figure {name!r} of {workload.name!r} cannot be judged without a direction.",
                'Give it "higher" or "lower" in the workload\'s `better`.',
            )
        chosen.add(measure)
    return [figure for figure in figures if figure.better and figure.measure in chosen]
