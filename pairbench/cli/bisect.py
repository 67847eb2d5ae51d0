"""`pairbench bisect`: from a regression to its commit."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from pairbench.analysis.headline import worst
from pairbench.cli import measuring, suites
from pairbench.cli.output import print_lines
from pairbench.cli.presenting import present
from pairbench.cli.revision_sides import check_buildable
from pairbench.cli.session import session
from pairbench.engine.search import OutOfTimeError, Search
from pairbench.errors import UsageError
from pairbench.fixtures.cache import FixtureCache
from pairbench.formats.contract import SIDES, title
from pairbench.formats.model import nearest
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Report
from pairbench.render import bisection as words
from pairbench.sampling.draft import Draft
from pairbench.sampling.suite_cases import Setting, add_suite_cases
from pairbench.sides.repository import Repository
from pairbench.sides.revisions import Revision, build_sides
from pairbench.sides.snapshot import Snapshot
from pairbench.temporary import temporary_folder
from pairbench.workloads.scenarios import Variant


def main(options: argparse.Namespace) -> int:
    """Returns 0 only if it names a commit."""
    measuring.check_output(options.output)
    draft = measuring.new_draft(options)
    # Whatever the budget, the range must be known before it can be given back.
    draft.policy = draft.policy.model_copy(update={"budget": None})
    with session(draft, options) as (setting, _, _):
        chosen = suites.choose(options.suite, options.entry, draft)
        check_buildable(chosen.entry)
        with setting.setup.step("find the revisions"):
            repository = Repository.around(Path.cwd(), setting.setup)
            line = repository.line(options.good, options.bad)
    variants = _wanted(chosen, options.workload)
    with temporary_folder(patience=0) as folder:
        stock = FixtureCache(folder)
        bench = _Bench(options, chosen, repository, stock, list(line), variants, options.metric)
        try:
            return _search(bench, line)
        finally:
            if options.output and bench.latest:
                measuring.save(bench.latest, options.output)


def _search(bench: "_Bench", subjects: dict[str, str]) -> int:
    commits, last = bench.commits, len(bench.commits) - 1
    report = bench.measure(0, last, bench.options.threshold, effort=1)
    if _is_undecided(report):
        report = bench.measure(0, last, bench.options.threshold, effort=3)
    found = worst(report.outcome.workloads) if report.outcome.kind == "summarized" else None
    if found is None:
        _check_metric(bench.metric, report)
        present(report, bench.options)
        ruled_out = not _is_undecided(report) and any(cell.judged_on for cell in _cells(report))
        print_lines(*words.unconfirmed(commits[0], commits[last], ruled_out=ruled_out))
        return 1
    workload, cell = found
    key = (workload.name, workload.fixture)
    bench.variants = [v for v in bench.variants if (v.name, v.fixture) == key]
    bench.metric = cell.metric
    print_lines(words.confirmed(title(*key), cell, last))
    threshold = next(s.threshold for s in report.contract.scenarios if s.key == key)
    answer = Search(last, cell, threshold, bench.compare).run()
    good, bad = commits[answer.good], commits[answer.bad]
    if answer.cell:
        print_lines("", *words.culprit(bad, subjects[bad], answer.cell, cell))
    else:
        print_lines("", *words.range_left(good, bad, answer.bad - answer.good, answer.why))
    return int(answer.cell is None)


@dataclass
class _Bench:
    """Measures two commits of the line, with the working tree's suite."""

    options: argparse.Namespace
    chosen: suites.Chosen
    repository: Repository
    stock: FixtureCache
    commits: list[str]
    variants: list[Variant]
    metric: str | None
    latest: Report | None = None

    def compare(self, base: int, head: int, threshold: float, effort: float) -> Cell | None:
        report = self.measure(base, head, threshold, effort)
        outcome, cell = report.outcome, None
        if outcome.kind == "aborted" and outcome.code in ("budget-exceeded", "interrupted"):
            raise OutOfTimeError
        if outcome.kind == "summarized":
            cell = next((c for c in outcome.workloads[0].cells if c.metric == self.metric), None)
            cell = cell if cell and cell.pairs else None
        print_lines(words.step(self.commits[head], self.commits[base], report, cell))
        return cell

    def measure(self, base: int, head: int, threshold: float | None, effort: float) -> Report:
        options = argparse.Namespace(**vars(self.options) | {"threshold": threshold})

        def prepare(draft: Draft, setting: Setting) -> None:
            setting.budget.effort = effort
            repository = self.repository.through(setting.setup)
            revisions = {
                side: Revision("a commit", Snapshot(repository, self.commits[position]))
                for side, position in zip(SIDES, (base, head), strict=True)
            }
            build = self.chosen.entry.build
            built = build_sides(revisions, build, setting.build_cache, setting.setup, reuse=True)
            draft.sides = (built["base"], built["head"])
            add_suite_cases(draft, self.variants, self.chosen.folder, setting, stock=self.stock)
            for case in draft.cases:
                case.only_metric = self.metric

        draft = measuring.new_draft(options)
        self.chosen.describe(draft)
        self.latest = measuring.measure(draft, options, prepare, quiet=self.latest is not None)
        return self.latest


def _wanted(chosen: suites.Chosen, name: str | None) -> list[Variant]:
    variants = chosen.variants
    names = [(v.workload.name, title(v.name, v.fixture)) for v in variants]
    wanted = [variant for variant, own in zip(variants, names, strict=True) if name in (None, *own)]
    if not wanted:
        known = nearest(str(name), (one for own in names for one in own))
        raise UsageError(f"The suite has no workload {name!r}. The nearest is {known!r}.")
    return wanted


def _cells(report: Report) -> list[Cell]:
    outcome = report.outcome
    return [c for w in outcome.workloads for c in w.cells] if outcome.kind == "summarized" else []


def _is_undecided(report: Report) -> bool:
    """Whether it shows no regression, and more pairs might."""
    cells = _cells(report)
    return "regressed" not in {cell.verdict for cell in cells} and any(
        cell.verdict == "no-signal" and cell.pairs for cell in cells
    )


def _check_metric(metric: str | None, report: Report) -> None:
    """Which phases and benchmarks there are is known only after a run."""
    cells = _cells(report)
    if metric and cells and not any(cell.verdict for cell in cells):
        if any(cell.metric == metric for cell in cells):
            raise UsageError(f"The suite only describes {metric!r}. List it in `metrics`.")
        known = nearest(metric, (cell.metric for cell in cells))
        raise UsageError(f"The suite judges no metric {metric!r}. The nearest is {known!r}.")
