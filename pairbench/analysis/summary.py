"""Derives a report's outcome from its contract, sides and runs."""

from collections.abc import Sequence
from typing import cast, get_args

import numpy as np

from pairbench.analysis import benchmarks, comparability, phases
from pairbench.analysis.headline import headline
from pairbench.analysis.method_v1 import judges
from pairbench.analysis.method_v1.evidence import Evidence, series_error, weigh
from pairbench.analysis.pairs import Pair, by_scenario, pairs_of, runs_of
from pairbench.analysis.same_work import check_same_work
from pairbench.analysis.values import metrics_of, value_of
from pairbench.analysis.workload_notes import workload_notes
from pairbench.errors import PairbenchError
from pairbench.formats.contract import SIDES, Both, Contract, Scenario, Side, title
from pairbench.formats.metrics import Unit, is_phase, unit_of
from pairbench.formats.outcome import (
    Cell,
    Distribution,
    Failed,
    InvalidRun,
    Note,
    Observed,
    SameWork,
    Summarized,
    Verdict,
    WorkloadResult,
)
from pairbench.formats.report import Report
from pairbench.formats.run import FailureCode, Run

_ABBA_BOUND = Note(
    code="abba-bound",
    text=(
        "Under the eight-run rule a false signal can occur in up to 2 of 70 orderings a cell, "
        "so a lone signal is a reason to run again."
    ),
)


def recomputed(report: Report) -> Report:
    """The report with the outcome that its raw runs give."""
    if report.outcome.kind == "aborted":
        return report
    outcome = summarize(report.contract, report.sides, report.runs)
    return report.model_copy(update={"outcome": outcome})


def summarize(contract: Contract, sides: Both[Side], runs: Sequence[Run]) -> Summarized | Failed:
    """A pure function: the same arguments always give the same verdicts."""
    invalid = [
        InvalidRun(
            run=index,
            code=cast("FailureCode", run.status),
            exit_code=run.exit_code,
            stderr_tail=run.stderr_tail or "",
        )
        for index, run in enumerate(runs)
        if run.status in get_args(FailureCode) and run.kind != "sliced"
    ]
    if invalid:
        return Failed(invalid=invalid)
    if not contract.scenarios:
        raise PairbenchError("The report is damaged: it has no workloads.")

    own_runs = by_scenario(runs)
    refusal, error = comparability.refusal(contract, sides), series_error(contract)
    workloads = [
        _workload(scenario, own_runs[scenario.key], contract, refusal, error)
        for scenario in contract.scenarios
    ]
    notes = comparability.side_notes(contract, sides)
    if not refusal and any(scenario.schedule == "abba" for scenario in contract.scenarios):
        notes.insert(0, _ABBA_BOUND)
    return Summarized(
        headline=headline(workloads, refusal),
        identical_binaries=comparability.identical_binaries(sides),
        workloads=workloads,
        notes=notes,
    )


def _workload(
    scenario: Scenario, runs: list[Run], contract: Contract, refusal: str | None, error: float
) -> WorkloadResult:
    pairs = pairs_of(runs, "sample")
    if not pairs or any(run.status != "ok" for run in runs if run.kind == "sample"):
        raise PairbenchError(f"The report is damaged: {title(*scenario.key)} lacks samples.")
    same_work = check_same_work(scenario, runs)
    barred = _barred(refusal, same_work)
    evidence = None
    if scenario.schedule == "adaptive" and not barred:
        evidence = weigh(scenario, runs, contract, error)

    cells = []
    figures = {figure.metric: figure for figure in scenario.figures}
    labels = benchmarks.labels(scenario.figures)
    metrics = metrics_of(scenario)
    sides = [_distributions(runs_of(pairs, side), metrics) for side in SIDES]
    for metric, base, head in zip(metrics, *sides, strict=True):
        if figure := figures.get(metric):
            absence, unlike = benchmarks.absence(pairs, figure)
            facts = {"label": labels[metric], "absence": absence}
            facts |= {"measure": figure.measure, "better": figure.better}
            cell = _describe(metric, figure.unit, base, head, unlike, compare=not refusal)
            cell = cell.model_copy(update=facts)
        else:
            unlike = phases.obstacle(pairs, metric, scenario.phases)
            cell = _describe(metric, unit_of(metric), base, head, unlike, compare=not refusal)
        if scenario.schedule != "alternate" and metric in scenario.floors:
            cell = (
                cell.model_copy(update=barred)
                if barred
                else _judge(cell, scenario, pairs, evidence, contract)
            )
        cells.append(cell)

    notes = list(workload_notes(scenario, runs, contract.policy))
    wanted = any(run.kind in ("watch", "sliced") for run in runs) or any(
        cell.metric == "elapsed" and cell.verdict == "no-signal" for cell in cells
    )
    if evidence and evidence.obstacle and wanted:
        text = f"Judged on whole runs only: {evidence.obstacle}."
        notes.append(Note(code="not-sliced", text=text))
    return WorkloadResult(
        name=scenario.name,
        fixture=scenario.fixture,
        same_work=same_work,
        cells=cells,
        observed=_observed(runs),
        notes=notes,
    )


def _barred(refusal: str | None, same_work: SameWork) -> dict[str, Verdict | str] | None:
    """The verdict and reason of every judged cell, where no test may be made."""
    if refusal:
        return {"verdict": "not-comparable", "reason": refusal}
    if same_work.status == "changed":
        return {"verdict": "no-signal", "reason": f"workload changed: {same_work.reason}"}
    if same_work.status == "unverified":
        return {"verdict": "workload-unverified", "reason": str(same_work.reason)}
    return None


def _describe(
    metric: str,
    unit: Unit,
    base: Distribution | None,
    head: Distribution | None,
    unlike: str | None,
    *,
    compare: bool,
) -> Cell:
    """`unlike` is why the sides' values do not measure the same thing."""
    ratio = difference = None
    if base and head and compare and not unlike:
        ratio = head.median / base.median if base.median else None
        difference = head.median - base.median
    return Cell(
        metric=metric,
        unit=unit,
        base=base,
        head=head,
        ratio=ratio,
        difference=difference,
        reason=unlike,
    )


def _distributions(runs: list[Run], metrics: list[str]) -> list[Distribution | None]:
    shares = phases.shares_of(runs, metrics) if any(map(is_phase, metrics)) else {}
    return [_distribution(runs, metric, shares.get(metric)) for metric in metrics]


def _distribution(
    runs: list[Run], metric: str, shares: list[float | None] | None
) -> Distribution | None:
    samples = [value for run in runs if (value := value_of(run, metric)) is not None]
    if not samples:
        return None
    return Distribution(
        samples=samples,
        count=len(samples),
        median=float(np.median(samples)),
        min=min(samples),
        max=max(samples),
        stdev=float(f"{np.std(samples, ddof=1):.12g}") if len(samples) > 1 else None,
        shares=shares,
    )


def _judge(
    cell: Cell, scenario: Scenario, pairs: list[Pair], evidence: Evidence | None, contract: Contract
) -> Cell:
    base, head = cell.base, cell.head
    if cell.reason or base is None or head is None or min(base.count, head.count) < len(pairs):
        reason = "a side printed nothing" + (" in some runs" if base and head else "")
        return cell.model_copy(update={"verdict": "not-measured", "reason": cell.reason or reason})
    metric = cell.metric
    if evidence is None:
        # The rule itself has no floors, but falling back to it must not make news of a few pages.
        floor = scenario.floors[metric] if contract.policy.schedule == "adaptive" else 0
        return judges.judge_abba(cell, base, head, scenario.threshold, floor)
    seconds = sum(pair.base.elapsed + pair.head.elapsed for pair in pairs) / len(pairs)
    found = evidence.cells[metric]
    judged = judges.judge_adaptive(cell, base.median, found, scenario.threshold, seconds)
    return judged.model_copy(update={"seconds_to_decide": None}) if scenario.pair_limit else judged


def _observed(runs: list[Run]) -> Both[Observed] | None:
    figures = {
        run.side: Observed(
            read_bytes=run.read_bytes,
            read_calls=run.read_calls,
            tree_peak_memory=run.tree_peak_memory,
        )
        for run in runs
        if run.kind == "observe"
    }
    return Both[Observed](base=figures["base"], head=figures["head"]) if len(figures) == 2 else None
