"""Finds the commit that made a program slower or faster, by measuring commits in pairs."""

import glob
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pairbench.analysis.headline import leading
from pairbench.analysis.outcomes import Located, benchmark_name, cells_with, results
from pairbench.engine.explaining import USUAL_SECONDS, explain
from pairbench.engine.listener import Listener
from pairbench.engine.measurement import Measurement, measure
from pairbench.engine.request import Request, Settings
from pairbench.engine.revisions import working_revision
from pairbench.engine.search import Answer, Comparison, Search, StopSearchError
from pairbench.engine.session import open_session
from pairbench.engine.subjects import Commits, FromSuite
from pairbench.engine.suites import check_buildable, choose_entry, read_suite
from pairbench.errors import PairbenchError, UsageError
from pairbench.fixtures.cache import FixtureCache
from pairbench.formats.contract import title
from pairbench.formats.metrics import INSTRUCTIONS
from pairbench.formats.model import nearest
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Report
from pairbench.sides.overlay import Overlay, collect_overlay
from pairbench.sides.repository import Repository
from pairbench.sides.snapshot import Snapshot
from pairbench.temporary import temporary_folder
from pairbench.text import os_error_text

_EXPLAINING_SHARE = 0.25


@dataclass(frozen=True, kw_only=True)
class BisectRange(FromSuite):
    """The commits to search, from before a change to after it, and the suite for them all."""

    good: str
    bad: str = "HEAD"
    workload: str | None = None
    """The workload or scenario to follow, if not the one that changed most."""
    metric: str | None = None
    """The metric to follow, if not the one that a headline would name."""


@dataclass(frozen=True)
class Unconfirmed:
    """The result when the bad commit was not shown to differ from the good one."""

    report: Report
    good: str
    bad: str
    ruled_out: bool
    """Whether it was shown not to differ, and not merely left undecided."""


@dataclass(frozen=True)
class Unbuilt:
    """The result when an end of the range does not build. The report says why."""

    report: Report
    good: str
    bad: str
    end: Literal["good", "bad"]


@dataclass(frozen=True)
class Searched:
    """The result when a change was confirmed, and its commit was searched for."""

    commits: Mapping[str, str]
    """Each commit's subject line, from the good one on. The answer gives positions among them."""
    scenario: tuple[str, str | None]
    """The key of the scenario that was followed."""
    whole: Cell
    """The regression or improvement over the whole range."""
    answer: Answer
    report: Report | None = None
    """The culprit against its parent, if there is one."""
    unexplained: str | None = None
    """Why that report has no explanation, although one was asked for."""


Bisection = Unbuilt | Unconfirmed | Searched


class BisectListener(Listener):
    """A listener that is also told of each measurement of a bisection."""

    def measured(self, report: Report) -> None:
        """A measurement has ended."""

    def confirmed(self, scenario: str, cell: Cell, commits: int) -> None:
        """The change in this scenario's cell is real, and lies within that many commits."""

    def compared(self, base: str, head: str, report: Report, cell: Cell | None) -> None:
        """A step of the search has ended. It has no cell if the commits could not be compared."""


def bisect(wanted: BisectRange, settings: Settings, listener: BisectListener) -> Bisection:
    """Confirms a change from the good commit to the bad one, and searches for its cause.

    It follows a regression if there is one, and else an improvement. With `settings.explain`, it
    then profiles the culprit against its parent.
    """
    with temporary_folder(cleanup_seconds=0) as folder:
        line, ends = find_range(wanted, settings, listener, folder)
        searching = replace(
            settings, only_metric=wanted.metric, explain=False, budget=_search_budget(settings)
        )
        result = _search(line, ends, searching, listener)
        if settings.explain and isinstance(result, Searched):
            result = _explained(result, ends, settings, listener)
        listener.series_finished()
        return result


def _search_budget(settings: Settings) -> float | None:
    """Returns the search's budget, which leaves time for an explanation if one is wanted."""
    allowed = settings.seconds_allowed
    if not (settings.explain and allowed):
        return settings.budget
    return allowed - min(USUAL_SECONDS, allowed * _EXPLAINING_SHARE)


def find_range(
    wanted: BisectRange, settings: Settings, listener: Listener, folder: Path
) -> tuple[Mapping[str, str], Commits]:
    """Returns the line of commits, and its ends. What all steps share is kept in `folder`."""
    # Whatever the budget, the range must be known before it can be given back.
    with open_session(replace(settings, budget=None, deadline=None), listener, []) as session:
        named = [wanted.workload] if wanted.workload else wanted.workloads
        entry = choose_entry(read_suite(wanted.suite), wanted.entry, wanted.suite, named)
        check_buildable(entry)
        with session.setup.step("find the revisions"):
            repository = Repository.containing(Path.cwd(), session.setup)
            line = repository.first_parent_commits(wanted.good, wanted.bad)
        good, *_, bad = line
        overlay = Overlay()
        if entry.build.overlay:
            with session.setup.step("collect the overlay"):
                tree = working_revision(repository, entry.build, session, None)
                sources = {tree.label: tree.snapshot, "the bad commit": Snapshot(repository, bad)}
                overlay = collect_overlay(entry.build, sources, folder)
    return line, Commits(entry, repository, good, bad, FixtureCache(folder), overlay, set())


def _search(
    line: Mapping[str, str], ends: Commits, settings: Settings, listener: BisectListener
) -> Bisection:
    """Measures the ends of the line of commits, and searches between them if they differ."""
    signals: list[Located] = []
    for effort in (1, 3):
        report = measure(Request(ends, replace(settings, effort=effort)), listener)
        listener.measured(report)
        if found := _signals(report):
            signals, confirming = found, report
        if not _is_undecided(report):
            break
    if ends.unbuildable:
        end: Literal["good", "bad"] = "good" if ends.base in ends.unbuildable else "bad"
        return Unbuilt(report, ends.base, ends.head, end)
    if not signals:
        _check_metric(settings.only_metric, report)
        ruled_out = not _is_undecided(report) and any(cell.judged_on for cell in _cells(report))
        return Unconfirmed(report, ends.base, ends.head, ruled_out)
    result, cell = leading(signals)
    key = (result.name, result.fixture)
    listener.confirmed(title(*key), cell, len(line) - 1)
    settings = replace(settings, only_metric=cell.metric)
    latest = {len(line) - 1: confirming}
    compare = _comparison(list(line), _narrowed(ends, key), settings, listener, latest)
    threshold = next(s.threshold for s in confirming.contract.scenarios if s.key == key)
    answer = Search(len(line) - 1, cell, threshold, compare).run()
    return Searched(line, key, cell, answer, latest[answer.bad] if answer.cell else None)


def _narrowed(ends: Commits, key: tuple[str, str | None]) -> Commits:
    """Returns the subject with only the scenario that has this key."""
    scenarios = [spec for spec in ends.entry.scenarios if spec.key == key]
    return replace(ends, entry=replace(ends.entry, scenarios=scenarios))


def _explained(
    found: Searched, ends: Commits, settings: Settings, listener: BisectListener
) -> Searched:
    """Returns the result with the culprit's report explained. No mishap here loses the culprit."""
    if found.report is None:
        return found
    commits, answer, whole = list(found.commits), found.answer, found.whole
    base, head = commits[answer.good], commits[answer.bad]
    subject = replace(_narrowed(ends, found.scenario), base=base, head=head)
    benchmark = glob.escape(benchmark_name(whole)) if whole.measure else None
    measurement = Measurement(Request(subject, replace(settings, explain=False)))
    try:
        with measurement.prepare(listener) as session:
            scenarios = measurement.plan.scenarios
            report = explain(found.report, scenarios, session, benchmark, USUAL_SECONDS)
    except PairbenchError as error:
        return replace(found, unexplained=str(error))
    except OSError as error:
        return replace(found, unexplained=os_error_text(error))
    except KeyboardInterrupt:
        return replace(found, unexplained="pairbench was told to stop.")
    listener.measured(report)
    return replace(found, report=report)


def _comparison(
    commits: list[str],
    ends: Commits,
    settings: Settings,
    listener: BisectListener,
    latest: dict[int, Report],
) -> Comparison:
    """Returns how the search measures a step, of the one scenario and metric that changed.

    `latest` gets the latest report in which the commit at each position was head.
    """

    def compare(base: int, head: int, threshold: float, effort: float) -> Cell | None:
        subject = replace(ends, base=commits[base], head=commits[head])
        request = Request(subject, replace(settings, threshold=threshold, effort=effort))
        report = latest[head] = measure(request, listener)
        listener.measured(report)
        outcome = report.outcome
        if outcome.kind == "aborted" and outcome.code in ("budget-exceeded", "interrupted"):
            raise StopSearchError
        tested = (c for c in _cells(report) if c.metric == settings.only_metric and c.pairs)
        cell = next(tested, None)
        listener.compared(subject.base, subject.head, report, cell)
        return cell

    return compare


def _signals(report: Report) -> list[Located]:
    """Returns the report's regressions or, if it has none, its improvements."""
    workloads = report.outcome.workloads if report.outcome.kind == "summarized" else []
    return cells_with(workloads, "regressed") or cells_with(workloads, "improved")


def _cells(report: Report) -> list[Cell]:
    return [cell for _, result in results(report) for cell in result.cells]


def _is_undecided(report: Report) -> bool:
    """Returns whether the report shows no regression, although more pairs might."""
    cells = _cells(report)
    return "regressed" not in {cell.verdict for cell in cells} and any(
        cell.verdict == "no-signal" and cell.pairs for cell in cells
    )


def _check_metric(metric: str | None, report: Report) -> None:
    """Raises if the wanted metric is not judged. Only a run shows the phases and benchmarks."""
    cells = _cells(report)
    if metric == INSTRUCTIONS and (own := [cell for cell in cells if cell.metric == metric]):
        if all(cell.verdict == "not-measured" for cell in own):
            raise PairbenchError(str(own[0].reason))
    elif metric and cells and not any(cell.verdict for cell in cells):
        if metric == INSTRUCTIONS:
            raise UsageError(f"The suite does not count {metric}. List it in `metrics`.")
        if any(cell.metric == metric for cell in cells):
            raise UsageError(f"The suite only describes {metric!r}. List it in `metrics`.")
        known = nearest(metric, (cell.metric for cell in cells))
        raise UsageError(f"The suite judges no metric {metric!r}. The nearest is {known!r}.")
