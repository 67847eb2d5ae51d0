"""`pairbench merge`: one bundle from the reports of a suite's entries."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from pairbench.analysis.bundling import bundle
from pairbench.analysis.summary import recomputed
from pairbench.cli.flags import from_flags
from pairbench.cli.output import say
from pairbench.cli.presenting import View, present
from pairbench.errors import PairbenchError
from pairbench.formats.report import Bundle
from pairbench.formats.report_file import LIMIT_MIB, load_report_or_bundle, save_report
from pairbench.formats.suite_file import load_suite


def main(args: argparse.Namespace) -> int:
    """Returns the exit status."""
    expected = list(load_suite(args.suite).entries) if args.suite else []
    reports = []
    paths = list(_files(args.reports, args.output))
    if sum(path.stat().st_size for path in paths) > LIMIT_MIB << 20:
        raise PairbenchError(f"Together the reports are over the limit of {LIMIT_MIB} MiB.")
    for path in paths:
        stored = load_report_or_bundle(path)
        reports += stored.reports if isinstance(stored, Bundle) else [stored]
        expected += stored.missing if isinstance(stored, Bundle) else []
    if not reports and not expected:
        raise PairbenchError("No report was found. To list all entries as missing, pass --suite.")
    merged = bundle([recomputed(report) for report in reports], expected)
    if args.output:
        save_report(merged, args.output)
    shown_as = args.format or ("terminal" if args.output else "json")
    return present(merged, from_flags(View, args, format=shown_as, stored=True))


def _files(paths: Sequence[Path], output: Path | None) -> Iterator[Path]:
    """A job that died left no file, and its entry is to be listed as missing."""
    for path in paths:
        if path.is_dir():
            found = sorted(filter(Path.is_file, path.rglob("*.json")))
            yield from (one for one in found if not output or one.resolve() != output.resolve())
        elif path.exists():
            yield path
        else:
            say(f"{path} does not exist, and is passed over.")
