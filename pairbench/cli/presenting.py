"""Prints a report, and turns it into an exit status."""

import argparse
import shutil
import sys

from rich.console import Console

from pairbench.analysis.headline import gate
from pairbench.formats.report import Report
from pairbench.render import terminal
from pairbench.render.markdown import render_markdown

REGRESSION_STATUS = 3


def present(report: Report, options: argparse.Namespace) -> int:
    """Results go to stdout. Why there are none goes to stderr, unless a format was asked for."""
    outcome = report.outcome
    if options.format == "json":
        sys.stdout.buffer.write(report.model_dump_json(indent=2).encode() + b"\n")
    elif options.format == "markdown":
        sys.stdout.write(render_markdown(report))
    else:
        stream = (
            sys.stdout if outcome.kind == "summarized" or options.command == "show" else sys.stderr
        )
        columns = shutil.get_terminal_size().columns if stream.isatty() else terminal.WIDTH
        console = Console(
            file=stream, width=max(min(columns, 100), terminal.WIDTH), highlight=False
        )
        with console.capture() as captured:
            terminal.print_report(report, console, details=options.details)
        stream.writelines(line.rstrip(" ") + "\n" for line in captured.get().splitlines())

    if outcome.kind != "summarized":
        return int(options.command != "show" or options.fail_on_regression)
    if not options.fail_on_regression:
        return 0
    answer = gate(outcome.workloads)
    if answer == "blind":
        print("pairbench: nothing could be judged, so the gate does not pass.", file=sys.stderr)
    return {"clear": 0, "blind": 1, "regressed": REGRESSION_STATUS}[answer]
