"""`pairbench merge`: one bundle from the reports of a suite's entries."""

import argparse

from pairbench.cli.flags import from_flags
from pairbench.cli.output import say
from pairbench.cli.presenting import View, present
from pairbench.formats.report_file import save_report
from pairbench.formats.suite_file import load_suite
from pairbench.publishing.merging import merge, report_files


def main(args: argparse.Namespace) -> int:
    """Saves or prints the bundle, and returns the exit status."""
    entries = list(load_suite(args.suite).entries) if args.suite else []
    files = report_files(
        args.reports, args.output, lambda path: say(f"{path} does not exist, and is passed over.")
    )
    merged = merge(list(files), entries)
    if args.output:
        save_report(merged, args.output)
    shown_as = args.format or ("terminal" if args.output else "json")
    return present(merged, from_flags(View, args, format=shown_as, stored=True))
