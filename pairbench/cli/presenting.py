"""Prints a report, a bundle or a timing, and turns it into an exit status."""

import importlib
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TextIO

from rich.console import Console

from pairbench.analysis.comparability import refusal
from pairbench.analysis.headline import gate
from pairbench.cli import output
from pairbench.cli.flags import EXPORTS, TIMING_FORMATS
from pairbench.errors import PairbenchError, UsageError
from pairbench.formats import report_file
from pairbench.formats.report import Bundle, Report
from pairbench.formats.report_file import Result
from pairbench.formats.timing import Timing
from pairbench.render import terminal
from pairbench.render.exports.timing import export_timing
from pairbench.render.markdown import render_bundle_markdown, render_markdown
from pairbench.render.timing import print_timing, timing_markdown

REGRESSION_STATUS = 3


@dataclass(frozen=True)
class View:
    """How a result is to be shown, and whether a regression in it fails the command."""

    format: str = "terminal"
    details: bool = False
    fail_on_regression: bool = False
    stored: bool = False
    """Whether it was read from a file. Then a failed measurement is no failure of this command."""


def present(shown: Result, view: View) -> int:
    """Prints a result, and returns the exit status.

    Results go to stdout. Why there are none goes to stderr, unless a format was asked for.
    """
    if isinstance(shown, Timing):
        return _present_timing(shown, view)
    reports = shown.reports if isinstance(shown, Bundle) else [shown]
    outcomes = [report.outcome for report in reports if report.outcome.kind == "summarized"]
    # A rival that is not installed is listed, and is no fault.
    lacking = isinstance(shown, Bundle) and shown.missing and shown.contest != "rivals"
    complete = len(outcomes) == len(reports) and not lacking
    if view.format == "json":
        output.print_json(report_file.printed_json(shown))
    elif view.format in EXPORTS:
        try:
            _export(reports, view.format)
        except PairbenchError:
            if not view.stored:  # A measurement that cannot be exported is still worth reading.
                _print(shown, sys.stderr, details=view.details)
            raise
    elif view.format == "html":
        from pairbench.render.html import render_html

        output.print_html(render_html(shown))
    elif view.format == "markdown":
        text = (
            render_bundle_markdown(shown) if isinstance(shown, Bundle) else render_markdown(shown)
        )
        output.write(text, sys.stdout)
    else:
        ranked = isinstance(shown, Bundle) and shown.rankings
        _print(
            shown,
            sys.stdout if complete or view.stored or ranked else sys.stderr,
            details=view.details,
        )

    if not view.fail_on_regression:
        return int(not (complete or view.stored))
    answers = {gate(outcome.workloads) for outcome in outcomes}
    if "regressed" in answers:
        return REGRESSION_STATUS
    if "blind" in answers:
        where = " in some entry" if len(reports) > 1 else ""
        output.say(f"nothing could be judged{where}, so the gate does not pass.")
    return int(not complete or answers != {"clear"})


def _present_timing(timing: Timing, view: View) -> int:
    if view.fail_on_regression:
        raise UsageError("A timing has no verdict. Leave out --fail-on-regression.")
    if view.format not in TIMING_FORMATS:
        raise UsageError(f"The formats of a timing are {', '.join(TIMING_FORMATS)}.")
    outcome = timing.outcome
    fine = outcome.kind == "summarized" or view.stored
    if view.format == "json":
        output.print_json(report_file.printed_json(timing))
    elif view.format == "markdown":
        output.write(timing_markdown(timing), sys.stdout)
    elif view.format in EXPORTS:
        _print_export(export_timing(timing, view.format))
        if outcome.kind != "summarized":
            _print(timing, sys.stderr, details=False)
        for note in outcome.notes if outcome.kind == "summarized" else ():
            output.say(f"warning: {note.text}" if note.warning else note.text)
    else:
        _print(timing, sys.stdout if fine else sys.stderr, details=False)
    return int(not fine)


def _export(reports: Sequence[Report], name: str) -> None:
    """Prints the reports in another tool's format, and warns of what that has no place for."""
    for report in reports:
        outcome = report.outcome
        if outcome.kind != "summarized":
            output.say(
                f"the report of {report.entry!r} is {outcome.kind}, so it has no figures to export."
            )
        elif refusal(report.contract, report.sides) or any(
            w.same_work.reason for w in outcome.workloads
        ):
            output.say(f"warning: not all of these figures may be compared. {outcome.headline}")
    _print_export(importlib.import_module(f"pairbench.render.exports.{name}").export(reports))


def _print_export(text: str) -> None:
    if text.startswith("{"):
        output.print_json(text)
    else:
        output.print_data(text)


def _print(shown: Result, stream: TextIO, *, details: bool) -> None:
    columns = shutil.get_terminal_size().columns if stream.isatty() else terminal.WIDTH
    console = Console(file=stream, width=max(min(columns, 100), terminal.WIDTH), highlight=False)
    with console.capture() as captured:
        if isinstance(shown, Timing):
            print_timing(shown, console)
        elif isinstance(shown, Bundle):
            terminal.print_bundle(shown, console, details=details)
        else:
            terminal.print_report(shown, console, details=details)
    output.write("".join(line.rstrip(" ") + "\n" for line in captured.get().splitlines()), stream)
