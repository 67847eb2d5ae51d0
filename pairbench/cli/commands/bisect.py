"""`pairbench bisect`: from a regression or an improvement to its commit."""

import argparse

from pairbench.cli import measuring
from pairbench.cli.flags import from_flags
from pairbench.cli.listener import TerminalListener
from pairbench.cli.output import print_lines, say
from pairbench.cli.presenting import View, present
from pairbench.engine.bisect import (
    Bisection,
    BisectListener,
    BisectRange,
    Unbuilt,
    Unconfirmed,
    bisect,
)
from pairbench.engine.request import Settings
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Report
from pairbench.render import bisection


class _StepPrinter(TerminalListener, BisectListener):
    """Prints a line for each step of the search, and keeps the latest report."""

    latest: Report | None = None

    def measured(self, report: Report) -> None:
        self.latest = report
        self.quiet = True

    def profiling_started(self, scenario: str, seconds: float) -> None:
        self.quiet = False
        super().profiling_started(scenario, seconds)

    def confirmed(self, scenario: str, cell: Cell, commits: int) -> None:
        print_lines(bisection.confirmed(scenario, cell, commits))
        if self.latest:
            print_lines(*bisection.overlay(self.latest))

    def compared(self, base: str, head: str, report: Report, cell: Cell | None) -> None:
        print_lines(bisection.step(head, base, report, cell))


def main(args: argparse.Namespace) -> int:
    """Prints the commit that was found, or the range left. Returns 0 only for a commit."""
    measuring.check_output(args.output)
    printer = _StepPrinter()
    try:
        return _print(bisect(from_flags(BisectRange, args), from_flags(Settings, args), printer))
    finally:
        if args.output and printer.latest:
            measuring.save(printer.latest, args.output)


def _print(result: Bisection) -> int:
    if isinstance(result, Unbuilt):
        present(result.report, View())
        print_lines(*bisection.unbuilt(result.end, result.good, result.bad))
        return 1
    if isinstance(result, Unconfirmed):
        present(result.report, View())
        print_lines(*bisection.unconfirmed(result.good, result.bad, ruled_out=result.ruled_out))
        return 1
    answer, commits = result.answer, list(result.commits)
    good, bad = commits[answer.good], commits[answer.bad]
    if answer.cell:
        if result.unexplained:
            say(f"the culprit was not explained. {result.unexplained}")
        elif result.report and result.report.profiles:
            print_lines("")
            present(result.report, View())
        print_lines("", *bisection.culprit(bad, result.commits[bad], answer.cell, result.whole))
        return 0
    count = answer.bad - answer.good
    print_lines("", *bisection.range_left(good, bad, count, answer.why, result.whole))
    return 1
