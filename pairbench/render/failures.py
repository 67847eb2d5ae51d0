"""The explanation that the views share for a failed or aborted report."""

import collections
import shlex
import signal
from collections.abc import Iterator
from typing import NamedTuple

from pairbench.formats.contract import Contract, Scenario, title
from pairbench.formats.outcome import Aborted, InvalidRun
from pairbench.formats.report import Report
from pairbench.formats.run import DISTURBED, HOOKS, Run
from pairbench.render import numbers, wording
from pairbench.text import visible

_TAIL_LINES = 12
_MOST_TIMES = 6
_MOST_RUN_LINES = 24
_LEAST_STEP_SECONDS = 0.05


class Failure(NamedTuple):
    """One reason why a report has no comparison, with what to do about it."""

    what: str
    next_action: str | None = None
    command: str | None = None
    tail: tuple[str, ...] = ()
    """The last lines that the program printed, with control characters spelled out."""
    finished: tuple[tuple[str, str], ...] = ()
    """A label and a text for each group of setup steps or runs that had finished."""

    def lines(self) -> Iterator[str]:
        """Yields the failure as lines of plain text."""
        yield from filter(None, (self.what, self.next_action, self.command and f"$ {self.command}"))
        yield from self.tail
        yield from (f"{label}: {text}" for label, text in self.finished)


def failures(report: Report) -> list[Failure]:
    """Returns why the report has no comparison: empty if it has one."""
    outcome = report.outcome
    if outcome.kind == "aborted":
        return [_abort(report, outcome)]
    return [_failure(report, one) for one in outcome.invalid] if outcome.kind == "failed" else []


def _abort(report: Report, outcome: Aborted) -> Failure:
    out_of_time = outcome.code in ("budget-exceeded", "interrupted")
    return Failure(
        f"Aborted ({outcome.code}): {outcome.reason}",
        outcome.next_action,
        tail=last_lines(outcome.output_tail or ""),
        finished=tuple(_finished(report)) if out_of_time else (),
    )


def _finished(report: Report) -> Iterator[tuple[str, str]]:
    """Yields the times of the setup steps and runs that finished before an abort."""
    steps = [step for step in report.setup_steps if step.seconds >= _LEAST_STEP_SECONDS]
    if steps:
        yield "steps", wording.steps(steps)
    times = collections.defaultdict(list)
    for run in report.runs:
        if run.status == "ok" and run.kind not in DISTURBED:
            times[run.side, title(*run.key)].append(numbers.amount(run.elapsed, "seconds"))
    for (side, name), texts in list(times.items())[:_MOST_RUN_LINES]:
        rest = f" and {len(texts) - _MOST_TIMES:,} more" if len(texts) > _MOST_TIMES else ""
        yield side, f"{name} took {', '.join(texts[:_MOST_TIMES])}{rest}"


def _failure(report: Report, invalid: InvalidRun) -> Failure:
    run = report.runs[invalid.run]
    scenario = next(one for one in report.contract.scenarios if one.key == run.key)
    wanted = "results" if scenario.harness else "verdict line"
    unusable = f"gave no usable {wanted}{_exit_clause(run.exit_code)}"
    what = {
        "nonzero-exit": f"exited with {run.exit_code}",
        "signal": f"was ended by signal {run.signal}{signal_name(run.signal)}",
        "timeout": f"timed out after {numbers.amount(run.elapsed, 'seconds')}",
        "not-started": "did not start",
        "never-ready": _never_ready(run, scenario),
        "stream-invalid": unusable,
        "stream-undecodable": unusable,
    }[invalid.code]
    service = scenario.service.commands if scenario.service else None
    hooks = {"setup": scenario.setup, "teardown": scenario.teardown, "service": service}
    who = f"the {run.kind} of {run.side}" if run.kind in HOOKS else run.side
    cause = f": {run.stream_fault}" if run.stream_fault else ""
    return Failure(
        f"Failed: {who} {what} in {title(*run.key)} (run {invalid.run}, {invalid.code}){cause}.",
        _remedy(run, invalid, scenario, report.contract),
        " ".join(map(_quoted, (hooks.get(run.kind) or scenario.commands).of(run.side))),
        last_lines(invalid.stderr_tail),
    )


def _never_ready(run: Run, scenario: Scenario) -> str:
    if run.kind != "service" or not scenario.service:
        return f"exited before it printed {scenario.until!r}"
    if run.exit_code is None and run.signal == signal.SIGKILL:
        seconds = numbers.amount(run.elapsed, "seconds")
        return f"did not print {scenario.service.ready!r} within {seconds}"
    how = f"was ended by signal {run.signal}" if run.signal else f"exited with {run.exit_code}"
    return f"{how} before it printed {scenario.service.ready!r}"


def _remedy(run: Run, invalid: InvalidRun, scenario: Scenario, contract: Contract) -> str:
    if run.kind == "service" and invalid.code == "never-ready" and run.exit_code is None:
        return (
            "Correct `ready`, have the server flush that line (python3 -u), or allow it more time "
            "with --timeout."
        )
    if run.kind == "service":
        return "Run the server yourself to see why. It must stay in the foreground."
    if invalid.code == "timeout":
        return "Raise --timeout, or give the program less to do."
    if invalid.code == "never-ready":
        return "Run the command to see what it prints, and correct it or `until`."
    if scenario.harness and run.kind not in HOOKS:
        built = run.side == "base" and contract.policy.baseline
        overlay = " If only head has these benchmarks, list their files in [build] overlay."
        return "Run the command yourself to see why." + (overlay if built else "")
    if invalid.code == "nonzero-exit" and contract.versions.suite is None:
        if flag := {"setup": "--prepare", "teardown": "--conclude"}.get(run.kind):
            return f"Fix {flag}, or end it with `|| true` if that is no fault."
        return "Fix the command, or pass --ignore-failure if that is no fault."
    if invalid.code == "nonzero-exit" and run.kind not in HOOKS:
        return (
            f"Fix the command, or list {run.exit_code} in a suite's `exit_codes` if it is success."
        )
    return "Run the command yourself to see why."


def _quoted(word: str) -> str:
    """Quotes a word so that it can be pasted into a shell.

    A control character is spelled out, which a shell undoes only within $'...'.
    """
    if visible(word) == word:
        return shlex.quote(word)
    escapes = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\t": "\\t"}

    def spelled(character: str) -> str:
        if visible(character) == character:
            return character
        return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="replace"))

    return f"$'{''.join(escapes.get(c) or spelled(c) for c in word)}'"


def _exit_clause(code: int | None) -> str:
    return "" if code is None else f", and exited with {code},"


def last_lines(text: str) -> tuple[str, ...]:
    lines = text.replace("\r\n", "\n").rstrip().split("\n")[-_TAIL_LINES:]
    return tuple(visible(line.expandtabs()[-400:]) for line in lines) if any(lines) else ()


def signal_name(number: int | None) -> str:
    return next((f" ({known.name})" for known in signal.Signals if known == number), "")
