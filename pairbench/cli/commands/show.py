"""`pairbench show`: renders a stored report, bundle or timing."""

import argparse

from pairbench.analysis.bundling import recomputed_bundle
from pairbench.analysis.summary import recomputed
from pairbench.analysis.timing import recomputed_timing
from pairbench.cli.flags import from_flags
from pairbench.cli.output import say
from pairbench.cli.presenting import View, present
from pairbench.formats.report import Bundle
from pairbench.formats.report_file import Result, load_result
from pairbench.formats.timing import Timing


def main(args: argparse.Namespace) -> int:
    """Shows what the raw runs give, whatever summary the file holds."""
    stored = load_result(args.report)
    fresh = _recomputed(stored)
    if fresh != stored:
        say("the stored summary differs from this one, which is recomputed from the raw runs.")
    return present(fresh, from_flags(View, args, stored=True))


def _recomputed(stored: Result) -> Result:
    if isinstance(stored, Timing):
        return recomputed_timing(stored)
    return recomputed_bundle(stored) if isinstance(stored, Bundle) else recomputed(stored)
