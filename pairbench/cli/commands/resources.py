"""`pairbench resources`: one invocation's usage, as JSON."""

import argparse

from pairbench.cli.flags import from_flags
from pairbench.engine.request import Settings
from pairbench.engine.resources import usage_of
from pairbench.errors import UsageError


def main(args: argparse.Namespace) -> int:
    """Prints what the command used, and returns 1 if it did not succeed."""
    argv = args.argv[1:] if args.argv[:1] == ["--"] else args.argv
    if not argv:
        raise UsageError("Give a command, as in: pairbench resources -- sort big.txt")
    usage = usage_of(argv, args.stdin, from_flags(Settings, args))
    print(usage.model_dump_json(indent=2, ensure_ascii=True))
    return int(usage.status != "ok")
