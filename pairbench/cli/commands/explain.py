"""`pairbench explain`: profiles the sides of a stored report."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from pairbench.cli import measuring
from pairbench.cli.flags import from_flags
from pairbench.cli.listener import TerminalListener
from pairbench.cli.output import say
from pairbench.cli.presenting import View
from pairbench.engine.explaining_later import ExplainListener, ExplainRequest, explain_stored
from pairbench.engine.request import Settings
from pairbench.engine.restoring import StoredReport
from pairbench.engine.typed_commands import Commands
from pairbench.formats.model import listed
from pairbench.formats.profile import MAX_PROFILES


class _Printer(TerminalListener, ExplainListener):
    """Also says what a stored report is about to run, and what it is not."""

    def commands_found(self, commands: Commands, directory: Path) -> None:
        say(f"running the report's commands in {directory}:")
        for side, command in (("base", commands.base), ("head", commands.head)):
            parts = {
                " --prepare": command.prepare,
                "": command.text,
                " --conclude": command.conclude,
            }
            for flag, text in parts.items():
                if text is not None:
                    say(f"  {side}{flag}: {text}")

    def workloads_left_out(self, names: Sequence[str]) -> None:
        say(
            f"a report holds {MAX_PROFILES} profiles, so this leaves out {listed(names)}. "
            "Choose others with --workload."
        )


def main(args: argparse.Namespace) -> int:
    """Prints the report with its explanation, and returns the exit status."""
    measuring.check_output(args.output)
    stored, settings = from_flags(StoredReport, args), from_flags(Settings, args)
    request = from_flags(ExplainRequest, args, stored=stored, settings=settings)
    report = explain_stored(request, _Printer())
    return measuring.deliver(report, from_flags(View, args), args.output)
