"""`pairbench show`: renders a stored report or bundle."""

import argparse

from pairbench.analysis.bundling import recomputed_bundle
from pairbench.analysis.summary import recomputed
from pairbench.cli.flags import from_flags
from pairbench.cli.output import say
from pairbench.cli.presenting import View, present
from pairbench.formats.report import Bundle
from pairbench.formats.report_file import load_report_or_bundle


def main(args: argparse.Namespace) -> int:
    """Shows what the raw runs give, whatever summary the file holds."""
    stored = load_report_or_bundle(args.report)
    fresh = recomputed_bundle(stored) if isinstance(stored, Bundle) else recomputed(stored)
    if fresh != stored:
        say("the stored summary differs from this one, which is recomputed from the raw runs.")
    return present(fresh, from_flags(View, args, stored=True))
