"""Method 1's entry point: which rule judges a scenario, and the notes that go with each rule."""

from collections.abc import Sequence

from pairbench.analysis import headline
from pairbench.analysis.method_v1.evidence import series_error, weigh
from pairbench.analysis.method_v1.judges import judge_abba, judge_adaptive
from pairbench.analysis.methods import VerdictMethod
from pairbench.analysis.outcomes import cells_with
from pairbench.analysis.pairs import pairs_of
from pairbench.formats.contract import Contract, Scenario
from pairbench.formats.outcome import Cell, Note, WorkloadResult
from pairbench.formats.run import Run

_ABBA_BOUND = Note(
    code="abba-bound",
    text=(
        "Under the eight-run rule a false signal can occur in up to 2 of 70 orderings a cell, "
        "so a lone signal is a reason to run again."
    ),
)


class Rules(VerdictMethod):
    """Judges abba scenarios by the eight-run rule, and adaptive ones by the betting test."""

    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._error = series_error(contract)

    def judge(
        self, scenario: Scenario, runs: Sequence[Run], cells: Sequence[Cell]
    ) -> tuple[list[Cell], list[Note]]:
        if scenario.schedule == "adaptive":
            return self._judge_adaptive(scenario, runs, cells)
        # The eight-run rule has no floors. They apply when an adaptive schedule fell back to it,
        # so that a few pages of memory do not become a signal.
        fell_back = self._contract.policy.schedule == "adaptive"
        floors = scenario.floors if fell_back else {}
        return [judge_abba(c, scenario.threshold, floors.get(c.metric, 0)) for c in cells], []

    def report_notes(self) -> list[Note]:
        return [_ABBA_BOUND] if any(s.schedule == "abba" for s in self._contract.scenarios) else []

    def headline(self, workloads: Sequence[WorkloadResult]) -> str:
        return headline.headline(workloads, _lead)

    def _judge_adaptive(
        self, scenario: Scenario, runs: Sequence[Run], cells: Sequence[Cell]
    ) -> tuple[list[Cell], list[Note]]:
        evidence = weigh(scenario, runs, self._contract, self._error)
        pairs = pairs_of(runs, "sample")
        seconds = sum(pair.base.elapsed + pair.head.elapsed for pair in pairs) / len(pairs)
        judged = [
            judge_adaptive(cell, evidence.cells[cell.metric], scenario.threshold, seconds)
            for cell in cells
        ]
        if scenario.pair_limit:  # The report is full, so more time would not help.
            judged = [cell.model_copy(update={"seconds_to_decide": None}) for cell in judged]
        slicing_wanted = any(run.kind in ("watch", "sliced") for run in runs) or any(
            cell.metric == "elapsed" and cell.verdict == "no-signal" for cell in judged
        )
        if evidence.obstacle and slicing_wanted:
            text = f"Judged on whole runs only: {evidence.obstacle}."
            return judged, [Note(code="not-sliced", text=text)]
        return judged, []


def _lead(workloads: Sequence[WorkloadResult], regressed: bool) -> str:
    """Returns the sentences that open a report with signals."""
    found = cells_with(workloads, "regressed" if regressed else "improved")
    sentence = headline.signal_sentence(
        "Regressed" if regressed else "Improved", found, len(workloads)
    )
    # Less CPU is what a program that lost its parallelism, or now sleeps, shows first.
    there = [] if regressed else [workload for workload, _ in found]
    if any(cell.metric == "elapsed" for _, cell in cells_with(there, "no-signal")):
        sentence += " Elapsed time is undecided there."
    return sentence
