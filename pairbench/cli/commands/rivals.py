"""`pairbench rivals`: a suite's program against the other programs that its workloads name."""

import argparse

from pairbench.cli import measuring
from pairbench.cli.flags import from_flags
from pairbench.cli.listener import TerminalListener
from pairbench.cli.presenting import View
from pairbench.engine.request import Settings
from pairbench.engine.rivals import rank_rivals
from pairbench.engine.subjects import OneSide
from pairbench.errors import UsageError


def main(args: argparse.Namespace) -> int:
    """Prints the ranking, and returns the exit status."""
    if args.fail_on_regression:
        raise UsageError("A slower rival is no regression. Leave out --fail-on-regression.")
    measuring.check_output(args.output)
    ranked = rank_rivals(from_flags(OneSide, args), from_flags(Settings, args), TerminalListener())
    return measuring.deliver(ranked, from_flags(View, args), args.output)
