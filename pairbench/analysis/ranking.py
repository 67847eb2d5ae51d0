"""Ranks contestants by their ratios to the one that each was paired with."""

from collections.abc import Sequence

from pairbench.formats.outcome import Cell, Ranking, Standing, WorkloadResult
from pairbench.formats.report import Report

_Results = list[tuple[str, WorkloadResult]]
_RESULTS = {"same": "same", "changed": "differ", "unverified": "unverified"}


def rankings(reports: Sequence[Report]) -> list[Ranking]:
    """One for each workload. There are none unless every report is of a contest."""
    if not all(report.contract.policy.contest for report in reports):
        return []
    results: dict[tuple[str, str | None], _Results] = {}
    for report in reports:
        for one in report.outcome.workloads if report.outcome.kind == "summarized" else ():
            results.setdefault((one.name, one.fixture), []).append((report.entry, one))
    return [
        Ranking(name=name, fixture=fixture, standings=_standings(reports[0].sides.base.label, some))
        for (name, fixture), some in results.items()
    ]


def _standings(first: str, results: _Results) -> list[Standing]:
    base = _elapsed(results[0][1]).base
    assert base
    others = [_unranked(name, result) for name, result in results]
    exact = (1.0, 1.0) if any(other.interval for other in others) else None
    standings = [
        Standing(
            name=first, rank=None, median=base.median, ratio=1, interval=exact, results="first"
        ),
        *others,
    ]
    intervals = [one.interval for one in standings if one.interval]
    ranked = [
        one.model_copy(update={"rank": _rank(one.interval[0], intervals)}) if one.interval else one
        for one in standings
    ]
    return sorted(ranked, key=lambda one: (one.rank is None, one.rank, one.ratio or 0))


def _rank(low: float, intervals: Sequence[tuple[float, float]]) -> int:
    """Overlaps chain, so that a better rank always means an interval that lies wholly lower."""
    while (lower := min(start for start, end in intervals if end >= low)) < low:
        low = lower
    return 1 + sum(end < low for _, end in intervals)


def _unranked(name: str, result: WorkloadResult) -> Standing:
    cell = _elapsed(result)
    assert cell.head
    differ = any(note.code == "outputs-differ" for note in result.notes)
    return Standing(
        name=name,
        rank=None,
        median=cell.head.median,
        ratio=cell.ratio,
        interval=cell.interval if cell.ratio is not None else None,
        results=_RESULTS.get(result.same_work.status, "differ" if differ else "unchecked"),
    )


def _elapsed(result: WorkloadResult) -> Cell:
    return next(cell for cell in result.cells if cell.metric == "elapsed")
