"""`pairbench check`: runs each workload once to see that it works, and times nothing."""

import argparse

from pairbench.cli.flags import from_flags
from pairbench.cli.listener import TerminalListener
from pairbench.cli.output import print_lines
from pairbench.cli.presenting import View, present
from pairbench.engine.check import check
from pairbench.engine.request import Settings
from pairbench.engine.subjects import OneSide
from pairbench.formats.report import Report


def main(args: argparse.Namespace) -> int:
    """Prints a line for each scenario, and returns 1 if any has a fault."""
    result = check(from_flags(OneSide, args), from_flags(Settings, args), TerminalListener())
    if isinstance(result, Report):
        return present(result, View())
    for title, fault in result.items():
        print_lines(f"FAILED  {title}: {fault}" if fault else f"ok  {title}")
    return int(any(result.values()))
