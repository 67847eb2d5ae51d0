"""The words that the terminal and Markdown views share. They hold users' text, not yet escaped."""

import collections
import shlex
import signal
from collections.abc import Iterator

from pairbench.formats.contract import SIDES, title
from pairbench.formats.outcome import Cell, InvalidRun, Note, Summarized, WorkloadResult
from pairbench.formats.report import Report
from pairbench.render import figures
from pairbench.render.text import visible

_TAIL_LINES = 12
_MOST_NAMES = 3


def side_lines(report: Report) -> Iterator[tuple[str, str]]:
    """Each side's name, and what it is."""
    for name in SIDES:
        side = report.sides.of(name)
        yield name, side.label + (f" at {side.commit[:12]}" if side.commit else "")


def method(report: Report) -> str:
    """How the runs were made, and what a verdict is worth."""
    policy, scenarios = report.contract.policy, report.contract.scenarios
    kinds = collections.Counter(run.kind for run in report.runs)
    text = f"{kinds['sample'] // 2:,} whole"
    if kinds["sliced"]:
        text += f" and {kinds['sliced'] // 2:,} sliced"
    text += f" pairs, {policy.schedule} schedule"
    if any(scenario.schedule == "adaptive" for scenario in scenarios):
        cells = "here" if all(s.schedule == "adaptive" for s in scenarios) else "in adaptive cells"
        chance = f"{policy.method.error_share * 100:g}%"
        text += f", seed {policy.seed}. The chance of any false signal {cells} is at most {chance}"
    return text + "."


def verdict(cell: Cell) -> str:
    """The verdict, starred if it rests on sliced runs."""
    return (cell.verdict or "") + ("*" if cell.judged_on == "sliced" else "")


def remarks(report: Report, outcome: Summarized) -> Iterator[Note]:
    """The report's notes. One that several workloads share is given once."""
    if any(cell.judged_on == "sliced" for w in outcome.workloads for cell in w.cells):
        text = "* Judged on runs that took turns. Base and head are medians of whole runs."
        yield Note(code="sliced", text=text)
    shared: dict[Note, list[str]] = collections.defaultdict(list)
    for workload in outcome.workloads:
        for note in (
            *_open_questions(workload, alone=len(outcome.workloads) == 1),
            *workload.notes,
        ):
            shared[note].append(title(workload.name, workload.fixture))
    for note, names in shared.items():
        about = ", ".join(names) if len(names) <= _MOST_NAMES else f"{len(names)} workloads"
        everywhere = len(names) == len(report.contract.scenarios)
        yield note if everywhere else note.model_copy(update={"text": f"{about}: {note.text}"})
    yield from outcome.notes


def _open_questions(workload: WorkloadResult, *, alone: bool) -> Iterator[Note]:
    if workload.same_work.reason:
        text = f"Workload {workload.same_work.status}: {workload.same_work.reason}."
        yield Note(code="same-work", text=text, warning=True)
    waits = [
        f"{figures.duration(cell.seconds_to_decide)} more for {cell.metric}"
        for cell in workload.cells
        if cell.seconds_to_decide and (alone or cell.metric == "elapsed")
    ]
    signalled = any(cell.verdict in ("regressed", "improved") for cell in workload.cells)
    if waits and not signalled:
        yield Note(code="undecided", text=f"Deciding would take about {', '.join(waits)}.")


def failure(report: Report, invalid: InvalidRun) -> str:
    """What happened to a run."""
    run = report.runs[invalid.run]
    what = {
        "nonzero-exit": f"exited with {run.exit_code}",
        "signal": f"was ended by signal {run.signal}{_signal_name(run.signal)}",
        "timeout": f"timed out after {figures.amount(run.elapsed, 'seconds')}",
        "not-started": "did not start",
    }[invalid.code]
    return f"Failed: {run.side} {what} in {title(*run.key)} (run {invalid.run}, {invalid.code})."


def failed_command(report: Report, invalid: InvalidRun) -> str:
    """The command of a run, as a shell would take it."""
    run = report.runs[invalid.run]
    scenario = next(s for s in report.contract.scenarios if s.key == run.key)
    return shlex.join(scenario.commands.of(run.side))


def tail_lines(invalid: InvalidRun) -> list[str]:
    """The last lines of stderr, made safe to print."""
    lines = invalid.stderr_tail.replace("\r\n", "\n").rstrip().split("\n")[-_TAIL_LINES:]
    return [visible(line.expandtabs()[-400:]) for line in lines] if any(lines) else []


def _signal_name(number: int | None) -> str:
    return next((f" ({known.name})" for known in signal.Signals if known == number), "")
