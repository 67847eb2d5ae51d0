"""`pairbench time`: one command alone, with no verdict."""

import argparse

from pairbench.cli import measuring
from pairbench.cli.flags import from_flags
from pairbench.cli.listener import TerminalListener
from pairbench.cli.presenting import View
from pairbench.engine.request import Settings
from pairbench.engine.timing import TimingRequest, time_command
from pairbench.engine.typed_commands import OneCommand, parse_commands
from pairbench.errors import UsageError


def main(args: argparse.Namespace) -> int:
    """Prints the command's distribution, and returns the exit status."""
    if len(args.commands) > 1:
        raise UsageError(
            f"`time` takes one command, and got {len(args.commands)}. To compare them, use "
            "`pairbench compare`. If they are one command, put it in quotes."
        )
    (command,) = parse_commands(
        args.commands, shell=args.shell, prepare=args.prepare, conclude=args.conclude
    )
    subject = OneCommand(command, args.stdin, args.ignore_failure)
    measuring.check_output(args.output)
    listener = TerminalListener()
    request = TimingRequest(subject, from_flags(Settings, args))
    timing = time_command(request, listener, listener.runs_made)
    return measuring.deliver(timing, from_flags(View, args), args.output)
