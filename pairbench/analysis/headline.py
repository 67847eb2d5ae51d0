"""Sums up a report: in a sentence for people, and in one word for a gate."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from pairbench.analysis.outcomes import Located, cells_with, size_of_change
from pairbench.formats.contract import title
from pairbench.formats.metrics import BENCHMARK_TIME, PHASE
from pairbench.formats.model import listed
from pairbench.formats.outcome import Cell, WorkloadResult

_WORK_IN_DOUBT = ("changed", "unverified")


def gate(workloads: Sequence[WorkloadResult]) -> Literal["regressed", "blind", "clear"]:
    """Returns the answer for `--fail-on-regression`.

    It is `blind` if no cell was put to a test that it could have failed.
    """
    if cells_with(workloads, "regressed"):
        return "regressed"
    return "clear" if any(map(_was_tested, workloads)) else "blind"


def _was_tested(workload: WorkloadResult) -> bool:
    """Returns whether elapsed time was tested, or else a benchmark's time, or else any other cell.

    CPU time in shared pairs counts too. Memory and allocations can be tested sooner than time,
    which is no reason to pass a gate.
    """
    judged = [cell for cell in workload.cells if cell.verdict]
    times = [c for c in judged if c.measure == BENCHMARK_TIME and c.verdict != "not-measured"]
    deciding = [cell for cell in judged if cell.metric == "elapsed"] or times or judged
    return any(cell.judged_on for cell in deciding) or any(c.judged_on == "shared" for c in judged)


def headline(
    workloads: Sequence[WorkloadResult], lead: Callable[[Sequence[WorkloadResult], bool], str]
) -> str:
    """Returns the sentences that open a report whose sides are comparable.

    `lead` words its signals, and is told whether any is a regression. One that is comes first.
    """
    regressed = bool(cells_with(workloads, "regressed"))
    in_doubt = [w for w in workloads if w.same_work.status in _WORK_IN_DOUBT]
    if regressed or cells_with(workloads, "improved"):
        sentence = lead(workloads, regressed)
    elif len(in_doubt) == len(workloads):
        return f"Not judged: {in_doubt[0].same_work.reason}."
    else:
        sentence = _no_signal_sentence(
            [w for w in workloads if w.same_work.status not in _WORK_IN_DOUBT]
        )
    if in_doubt:
        count = f"{len(in_doubt)} of {len(workloads)}"
        sentence += f" Not shown to do the same work: {count} workloads."
    if failed := [
        c.name for w in workloads for c in w.cells if c.absence == "failed" and _is_time(c)
    ]:
        sentence += f" Failed in the harness: {listed(failed, 3)}."
    return sentence


def _importance(located: Located) -> tuple[bool, float]:
    """Returns a sort key that puts times above other metrics, and then larger changes."""
    _, cell = located
    return _is_time(cell), size_of_change(cell)


def _is_time(cell: Cell) -> bool:
    return cell.metric in ("elapsed", "service_cpu") or cell.measure == BENCHMARK_TIME


def leading(found: Sequence[Located]) -> Located:
    """Returns the signal that a headline names."""
    return max(found, key=_importance)


def signal_sentence(
    word: str, found: list[Located], workloads: int, names: Mapping[str, str] | None = None
) -> str:
    """Returns the sentence for signals of one direction. `names` may reword some metrics."""
    workload, cell = leading(found)
    sentence = f"{word}: {(names or {}).get(cell.metric, cell.name)} {_movement(cell)}"
    if workloads > 1:
        sentence += f" in {title(workload.name, workload.fixture)}"
    if others := len({(w.name, w.fixture) for w, _ in found}) - 1:
        sentence += f", with signals in {others} more"
    phases = [c for w, c in found if w is workload and c.metric.startswith(PHASE)]
    if phases and cell not in phases:
        phase = max(phases, key=lambda one: abs(one.difference or 0))
        sentence += f". The phase {phase.metric.removeprefix(PHASE)} {_movement(phase)}"
    return sentence + "."


def _movement(cell: Cell) -> str:
    """Returns words such as "rose by 4.0%" for a cell that has a signal."""
    size = ""
    if cell.ratio:
        size = f" to {cell.ratio:.2f}x" if cell.ratio >= 2 else f" by {abs(cell.ratio - 1):.1%}"
    return ("rose" if (cell.verdict == "regressed") != (cell.better == "higher") else "fell") + size


def _no_signal_sentence(workloads: Sequence[WorkloadResult]) -> str:
    if not any(cell.verdict for workload in workloads for cell in workload.cells):
        return "No verdict: these figures only describe the runs."
    if {cell.verdict for w in workloads for cell in w.cells} <= {None, "not-measured"}:
        return "Not judged: no judged figure was measured by both sides."
    if gate(workloads) == "blind":
        return "Not judged: too few pairs were measured to decide anything."
    equivalent, undecided = (len(cells_with(workloads, v)) for v in ("equivalent", "no-signal"))
    if not undecided:
        return "Equivalent: every judged metric lies within its threshold or floor."
    if not equivalent:
        return "No signal: no change was found, and none was ruled out."
    return f"No signal: of the judged figures, {equivalent} equivalent and {undecided} undecided."
