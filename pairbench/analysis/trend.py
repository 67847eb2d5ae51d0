"""Chains the paired ratios of successive commits into trends.

Only ratios are combined. A time from one measurement is never compared with one from another.
"""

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
"""About the chance that any band of a history misses the truth at its end."""

_MOST_SHIFT = 100.0


class Break(enum.Enum):
    """Why two successive steps cannot be chained."""

    BUILD_CHANGED = enum.auto()
    FIXTURE_CHANGED = enum.auto()
    SCENARIO_CHANGED = enum.auto()
    STEP_NOT_COMPARED = enum.auto()
    COMMIT_NOT_MEASURED = enum.auto()


class Commit(NamedTuple):
    """One entry's measurement of a commit against its parent."""

    record: Record
    entry: EntryRecord


class Point(NamedTuple):
    """The change from a segment's start to the commit at this position, in log ratios."""

    position: int
    shift: float
    low: float
    high: float


@dataclass
class Segment:
    """An unbroken chain of steps. `cause` says why it does not continue the one before."""

    cause: Break | None
    points: list[Point] = field(default_factory=list)
    margin: float = 0.0
    higher_is_better: bool = False
    _variance: float = 0.0
    _welch_denominator: float = 0.0

    def add(self, position: int, step: Step, z: float) -> None:
        """Appends the point that this step leads to. `z` is the band's normal quantile.

        Variances add up, and the Welch-Satterthwaite equation gives their degrees of freedom.
        """
        self._variance += step.variance
        self._welch_denominator += step.variance**2 / step.freedom
        freedom = (
            self._variance**2 / self._welch_denominator if self._welch_denominator else math.inf
        )
        half_width = min(_student_quantile(z, freedom) * math.sqrt(self._variance), _MOST_SHIFT)
        shift = (self.points[-1].shift if self.points else 0.0) + step.shift
        shift = min(max(shift, -_MOST_SHIFT), _MOST_SHIFT)
        self.points.append(Point(position, shift, shift - half_width, shift + half_width))
        self.margin, self.higher_is_better = step.margin, step.better == "higher"

    @property
    def drift(self) -> int:
        """Returns 1 for a rise or -1 for a fall that is sure and passes the margin, else 0."""
        last = self.points[-1]
        matters = abs(math.expm1(last.shift)) >= self.margin
        return matters * ((last.low > 0) - (last.high < 0))

    @property
    def verdict(self) -> Verdict | None:
        """Returns whether the drift is for the worse or the better, or None if there is none."""
        if not self.drift:
            return None
        return "regressed" if (self.drift > 0) != self.higher_is_better else "improved"


class Trend(NamedTuple):
    """One entry's commits in order, with its segments by scenario and then by metric."""

    entry: str
    commits: list[Commit]
    series: dict[tuple[str, str | None], dict[str, list[Segment]]]


def trends(records: Sequence[Record]) -> list[Trend]:
    """Returns each entry's trend, from records that are sorted with the oldest first."""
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
    """Returns the commits of the main line, each after its base.

    Times only break ties, since measurements finish out of order and commits' times can be wrong.
    """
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


_StepsByPosition = dict[int, WorkloadSteps]


def _by_series(commits: Sequence[Commit]) -> dict[tuple[str, str | None, str], _StepsByPosition]:
    found: dict[tuple[str, str | None, str], _StepsByPosition] = collections.defaultdict(dict)
    for position, commit in enumerate(commits):
        for workload in commit.entry.workloads:
            for metric in workload.metrics:
                found[workload.name, workload.fixture, metric][position] = workload
    return found


def _chain(
    commits: Sequence[Commit], measured: _StepsByPosition, metric: str, z: float
) -> list[Segment]:
    """Returns one metric's steps as segments, with a new segment at each break."""
    segments: list[Segment] = []
    before = None
    for position, workload in measured.items():
        cause = None if before is None else next(_breaks(commits, measured, before, position), None)
        if before is None or cause:
            segments.append(Segment(cause))
        segments[-1].add(position, workload.metrics[metric], z)
        before = position
    return segments


def _breaks(
    commits: Sequence[Commit], measured: _StepsByPosition, old: int, new: int
) -> Iterator[Break]:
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


def _student_quantile(z: float, freedom: float) -> float:
    """Returns about the quantile of Student's t that matches the normal quantile `z`.

    With few degrees of freedom it is too large, which errs on the safe side.
    """
    if freedom > 1e6:
        return z
    return math.sqrt(freedom * math.expm1(min(z * z / (freedom - 0.5), _MOST_SHIFT)))
