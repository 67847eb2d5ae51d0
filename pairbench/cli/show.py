"""`pairbench show`: renders a stored report."""

import argparse
import sys

from pairbench.analysis.summary import recomputed
from pairbench.cli.presenting import present
from pairbench.formats.report_file import load_report


def main(options: argparse.Namespace) -> int:
    """Shows what the raw runs give, whatever summary the file holds."""
    stored = load_report(options.report)
    report = recomputed(stored)
    if report.outcome != stored.outcome:
        print(
            "pairbench: the stored summary differs from what the raw runs give. "
            "This one is recomputed.",
            file=sys.stderr,
        )
    return present(report, options)
