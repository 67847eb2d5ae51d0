"""The words that the terminal and Markdown views share. They hold users' text, not yet escaped."""

import collections
import shlex
import signal
from collections.abc import Iterable, Iterator

from pairbench.formats.contract import SIDES, Scenario, title
from pairbench.formats.metrics import UNITS, Metric
from pairbench.formats.outcome import Cell, InvalidRun, WorkloadResult
from pairbench.formats.report import Report
from pairbench.render import figures
from pairbench.render.text import visible

_TAIL_LINES = 12


def side_lines(report: Report) -> Iterator[tuple[str, str]]:
    """Each side's name, and what it is."""
    for name in SIDES:
        side = report.sides.of(name)
        yield name, side.label + (f" at {side.commit[:12]}" if side.commit else "")


def method(report: Report) -> str:
    """How the runs were made, and what a verdict is worth."""
    policy, scenarios = report.contract.policy, report.contract.scenarios
    kinds = collections.Counter(run.kind for run in report.runs)
    whole, sliced = kinds["sample"] // 2, kinds["sliced"] // 2
    text = f"{whole:,} whole and {sliced:,} sliced" if sliced else f"{whole:,}"
    text += f" {'pair' if whole + sliced == 1 else 'pairs'}, {policy.schedule} schedule"
    if thresholds := sorted(s.threshold for s in scenarios if _is_judged(s)):
        text += f", threshold {span(f'{thresholds[0]:g}%', f'{thresholds[-1]:g}%')}"
    if any(scenario.schedule == "adaptive" for scenario in scenarios):
        cells = "here" if all(s.schedule == "adaptive" for s in scenarios) else "in adaptive cells"
        chance = f"{policy.method.error_share * 100:g}%"
        text += f", seed {policy.seed}. The chance of any false signal {cells} is at most {chance}"
    return text + "."


def verdict(cell: Cell) -> str:
    """The verdict, starred if it rests on sliced runs."""
    return (cell.verdict or "") + ("*" if cell.judged_on == "sliced" else "")


def rules(report: Report, workload: WorkloadResult) -> str:
    """A workload's threshold and floors, and how long its open cells would take to decide."""
    scenario = scenario_of(report, (workload.name, workload.fixture))
    if not _is_judged(scenario):
        return ""
    text = f"Threshold {scenario.threshold:g}%."
    if scenario.schedule == "adaptive":
        text += f" Floors: {floors(scenario.floors.items())}."
    return f"{text} {time_to_decide(workload)}".rstrip()


def floors(values: Iterable[tuple[Metric, float]]) -> str:
    """Each floor once, with the metrics that have it."""
    metrics: dict[str, list[str]] = collections.defaultdict(list)
    for metric, floor in dict.fromkeys(values):
        metrics[figures.amount(floor, UNITS[metric])].append(metric)
    return "; ".join(f"{floor} for {', '.join(names)}" for floor, names in metrics.items())


def time_to_decide(workload: WorkloadResult) -> str:
    """A sentence on the workload's undecided cells, or nothing."""
    waits = [
        f"{figures.duration(cell.seconds_to_decide)} more for {cell.metric}"
        for cell in workload.cells
        if cell.seconds_to_decide
    ]
    return f"Deciding would take about {', '.join(waits)}." if waits else ""


def span(least: str, most: str) -> str:
    """A range, or one figure if both ends read the same."""
    return least if least == most else f"{least} to {most}"


def scenario_of(report: Report, key: tuple[str, str | None]) -> Scenario:
    """The scenario with this name and fixture."""
    return next(scenario for scenario in report.contract.scenarios if scenario.key == key)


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
    return shlex.join(scenario_of(report, run.key).commands.of(run.side))


def tail_lines(invalid: InvalidRun) -> list[str]:
    """The last lines of stderr, made safe to print."""
    lines = invalid.stderr_tail.replace("\r\n", "\n").rstrip().split("\n")[-_TAIL_LINES:]
    return [visible(line.expandtabs()[-400:]) for line in lines] if any(lines) else []


def _is_judged(scenario: Scenario) -> bool:
    return scenario.schedule != "alternate" and bool(scenario.floors)


def _signal_name(number: int | None) -> str:
    return next((f" ({known.name})" for known in signal.Signals if known == number), "")
