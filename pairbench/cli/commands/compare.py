"""`pairbench compare`: two commands or more, and no suite."""

import argparse

from pairbench.cli import measuring
from pairbench.cli.flags import from_flags
from pairbench.cli.listener import TerminalListener
from pairbench.cli.presenting import View
from pairbench.engine.contest import rank_commands
from pairbench.engine.request import Request, Settings
from pairbench.engine.typed_commands import Commands, parse_commands
from pairbench.errors import UsageError
from pairbench.formats.workload import MAX_RIVALS


def main(args: argparse.Namespace) -> int:
    """Compares two commands or ranks more, and returns the exit status."""
    if len(args.commands) == 1:
        raise UsageError(
            "`compare` takes two commands or more. To measure one alone, use `pairbench time`."
        )
    if len(args.commands) > MAX_RIVALS + 1:
        raise UsageError(f"compare takes at most {MAX_RIVALS + 1} commands.")
    base, *heads = parse_commands(
        args.commands, shell=args.shell, prepare=args.prepare, conclude=args.conclude
    )
    pairings = [from_flags(Commands, args, base=base, head=head) for head in heads]
    settings = from_flags(Settings, args)
    if len(pairings) == 1:
        return measuring.run_request(Request(pairings[0], settings), args)
    if settings.explain:
        raise UsageError(
            "--explain says why two commands differ. Rank them without it, and then compare the "
            "two that interest you."
        )
    measuring.check_output(args.output)
    ranked = rank_commands(pairings, settings, TerminalListener())
    return measuring.deliver(ranked, from_flags(View, args), args.output)
