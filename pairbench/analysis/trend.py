"""Chains the paired ratios of successive commits. No figure of one run meets one of another."""

import collections
import enum
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pairbench.formats.history import EntryRecord, Record, Step, WorkloadSteps
from pairbench.formats.outcome import Verdict

ERROR_SHARE = 0.01
_MOST_SHIFT = 100.0


class Break(enum.Enum):
    """Why two successive steps cannot be chained."""

    BUILD_CHANGED = enum.auto()
    FIXTURE_CHANGED = enum.auto()
    SCENARIO_CHANGED = enum.auto()
    STEP_NOT_COMPARED = enum.auto()
    COMMIT_NOT_MEASURED = enum.auto()


class Commit(NamedTuple):
    """One entry's measurement of one commit against the one before it."""

    record: Record
    entry: EntryRecord


class Point(NamedTuple):
    """The change since a segment began, as log ratios, after the commit with this position."""

    position: int
    shift: float
    low: float
    high: float


@dataclass
class Segment:
    """An unbroken chain. `cause` is what parts it from the one before."""

    cause: Break | None
    points: list[Point] = field(default_factory=list)
    margin: float = 0.0
    higher_is_better: bool = False
    _variance: float = 0.0
    _doubt: float = 0.0

    def add(self, position: int, step: Step, z: float) -> None:
        """Variances add, and Welch and Satterthwaite's rule gives their degrees of freedom."""
        self._variance += step.variance
        self._doubt += step.variance**2 / step.freedom
        freedom = self._variance**2 / self._doubt if self._doubt else math.inf
        reach = min(_student(z, freedom) * math.sqrt(self._variance), _MOST_SHIFT)
        shift = (self.points[-1].shift if self.points else 0.0) + step.shift
        shift = min(max(shift, -_MOST_SHIFT), _MOST_SHIFT)
        self.points.append(Point(position, shift, shift - reach, shift + reach))
        self.margin, self.higher_is_better = step.margin, step.better == "higher"

    @property
    def drift(self) -> int:
        """1 or -1 if the band excludes no change and the estimate passes the margin."""
        last = self.points[-1]
        news = abs(math.expm1(last.shift)) >= self.margin
        return news * ((last.low > 0) - (last.high < 0))

    @property
    def verdict(self) -> Verdict | None:
        """Returns whether the drift is for the worse or the better, or None if there is none."""
        if not self.drift:
            return None
        return "regressed" if (self.drift > 0) != self.higher_is_better else "improved"


class Trend(NamedTuple):
    """One entry's commits in order, and the segments for each workload and fixture, and metric."""

    entry: str
    commits: list[Commit]
    series: dict[tuple[str, str | None], dict[str, list[Segment]]]


def trends(records: Sequence[Record]) -> list[Trend]:
    """`records` are the oldest first. The bands' ends hold together, but for `ERROR_SHARE`."""
    newest: dict[str, dict[str | None, Commit]] = collections.defaultdict(dict)
    for record in records:
        for entry in record.entries:
            if entry.workloads:
                newest[entry.name][entry.head] = Commit(record, entry)
    lines = {name: _in_order(list(commits.values())) for name, commits in newest.items()}
    steps = {name: _by_series(commits) for name, commits in lines.items()}
    count = max(sum(map(len, steps.values())), 1)
    z = statistics.NormalDist().inv_cdf(1 - ERROR_SHARE / count / 2)
    found = [Trend(name, line, {}) for name, line in lines.items()]
    for trend in found:
        for (workload, fixture, metric), measured in steps[trend.entry].items():
            segments = _chain(trend.commits, measured, metric, z)
            trend.series.setdefault((workload, fixture), {})[metric] = segments
    return found


def _in_order(commits: list[Commit]) -> list[Commit]:
    """A commit follows its base, since runs finish out of order and commits' times can lie."""
    commits.sort(key=lambda one: one.record.source.committed or one.record.source.measured)
    # Of two commits on one base, the one that was not built upon and is older has left the line.
    bases, last = {c.entry.base for c in commits}, {c.entry.base: c for c in commits}
    followed = {c.entry.base for c in commits if c.entry.head in bases}
    commits = [
        c
        for c in commits
        if c.entry.head in bases or (last[c.entry.base] is c and c.entry.base not in followed)
    ]
    following: dict[str | None, Commit] = {}
    for commit in commits:
        following.setdefault(commit.entry.base, commit)
    heads = {commit.entry.head for commit in commits}
    starts = [c for c in commits if c.entry.base not in heads or following[c.entry.base] is not c]
    ordered: dict[str | None, Commit] = {}
    for start in (*starts, *commits):
        link: Commit | None = start
        while link and link.entry.head not in ordered:
            ordered[link.entry.head] = link
            link = following.get(link.entry.head)
    return list(ordered.values())


_Measured = dict[int, WorkloadSteps]


def _by_series(commits: Sequence[Commit]) -> dict[tuple[str, str | None, str], _Measured]:
    found: dict[tuple[str, str | None, str], _Measured] = collections.defaultdict(dict)
    for position, commit in enumerate(commits):
        for workload in commit.entry.workloads:
            for metric in workload.metrics:
                found[workload.name, workload.fixture, metric][position] = workload
    return found


def _chain(commits: Sequence[Commit], measured: _Measured, metric: str, z: float) -> list[Segment]:
    segments: list[Segment] = []
    before = None
    for position, workload in measured.items():
        cause = None if before is None else next(_breaks(commits, measured, before, position), None)
        if before is None or cause:
            segments.append(Segment(cause))
        segments[-1].add(position, workload.metrics[metric], z)
        before = position
    return segments


def _breaks(commits: Sequence[Commit], measured: _Measured, old: int, new: int) -> Iterator[Break]:
    if commits[old].entry.build_identity != commits[new].entry.build_identity:
        yield Break.BUILD_CHANGED
    if measured[old].fixture_identity != measured[new].fixture_identity:
        yield Break.FIXTURE_CHANGED
    if measured[old].scenario_identity != measured[new].scenario_identity:
        yield Break.SCENARIO_CHANGED
    if new > old + 1:
        yield Break.STEP_NOT_COMPARED
    if commits[old].entry.head != commits[new].entry.base:
        yield Break.COMMIT_NOT_MEASURED


def _student(z: float, freedom: float) -> float:
    """The quantile of Student's t that matches a normal one. With few degrees it errs wide."""
    if freedom > 1e6:
        return z
    return math.sqrt(freedom * math.expm1(min(z * z / (freedom - 0.5), _MOST_SHIFT)))
