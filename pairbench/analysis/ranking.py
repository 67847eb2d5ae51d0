"""Ranks a contest's contestants by their ratios to the first, with which each was paired."""

import collections
from collections.abc import Sequence

from pairbench.analysis import outcomes
from pairbench.formats.outcome import Cell, Ranking, Standing, WorkloadResult
from pairbench.formats.report import Bundle, Report

_Results = list[tuple[str, WorkloadResult]]
_RESULTS = {"same": "same", "changed": "differ", "unverified": "unverified"}


def rankings(reports: Sequence[Report]) -> list[Ranking]:
    """Returns a ranking for each scenario, or none unless every report is part of a contest."""
    if not all(report.contract.policy.contest for report in reports):
        return []
    results: dict[tuple[str, str | None], _Results] = {}
    for report in reports:
        for _, one in outcomes.results(report):
            results.setdefault((one.name, one.fixture), []).append((report.entry, one))
    return [
        Ranking(name=name, fixture=fixture, standings=_standings(reports[0].sides.base.label, some))
        for (name, fixture), some in results.items()
    ]


def leaders(ranking: Ranking) -> list[str]:
    """Returns the contestants that have the first rank."""
    return [standing.name for standing in ranking.standings if standing.rank == 1]


def wins(bundle: Bundle) -> list[tuple[str, int]]:
    """Returns how many rankings each contestant leads alone, the most first.

    The empty name stands for the rankings that have no single leader.
    """
    groups = map(leaders, bundle.rankings)
    return collections.Counter(g[0] if len(g) == 1 else "" for g in groups).most_common()


def with_other_results(bundle: Bundle) -> list[str]:
    """Returns the contestants whose results differ from the first's in some scenario."""
    standings = (standing for ranking in bundle.rankings for standing in ranking.standings)
    return list(dict.fromkeys(one.name for one in standings if one.results == "differ"))


def error_bound(bundle: Bundle) -> float:
    """Returns the greatest chance that any interval of a contest misses its true ratio."""
    return sum(report.contract.policy.method.error_share for report in bundle.reports)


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
    """Returns the rank of the interval whose lower bound is `low`.

    Intervals that overlap, even through others, share a rank. So a better rank always means an
    interval that lies wholly lower.
    """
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
        interval=_interval(cell, result),
        results=_RESULTS.get(result.same_work.status, "differ" if differ else "unchecked"),
    )


def _interval(cell: Cell, result: WorkloadResult) -> tuple[float, float] | None:
    """Returns the cell's interval. Where the mean tells another story, it reaches to that too."""
    if cell.ratio is None or cell.interval is None:
        return None
    if cell.verdict != "no-signal" or all(note.code != "uneven" for note in result.notes):
        return cell.interval
    ratios = (*cell.interval, 1.0, outcomes.mean_ratio(cell))
    return min(ratios), max(ratios)


def _elapsed(result: WorkloadResult) -> Cell:
    return next(cell for cell in result.cells if cell.metric == "elapsed")
