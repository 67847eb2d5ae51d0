"""Merges the report files of a suite's entries into one bundle."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pairbench.analysis.bundling import bundle
from pairbench.analysis.summary import recomputed
from pairbench.errors import PairbenchError
from pairbench.formats.report import Bundle
from pairbench.formats.report_file import LIMIT_MIB, load_report_or_bundle


def report_files(
    paths: Sequence[Path], output: Path | None, on_absent: Callable[[Path], None]
) -> Iterator[Path]:
    """Yields the named files, and every JSON file but `output` under the named folders.

    A path that does not exist goes to `on_absent`, and is no error: a job may have died.
    """
    for path in paths:
        if path.is_dir():
            found = sorted(filter(Path.is_file, path.rglob("*.json")))
            yield from (one for one in found if not output or one.resolve() != output.resolve())
        elif path.exists():
            yield path
        else:
            on_absent(path)


def merge(files: Sequence[Path], entries: Sequence[str]) -> Bundle:
    """Returns the files' reports as a bundle, which lists any of `entries` that has none."""
    if sum(path.stat().st_size for path in files) > LIMIT_MIB << 20:
        raise PairbenchError(f"Together the reports are over the limit of {LIMIT_MIB} MiB.")
    reports, expected = [], list(entries)
    for stored in map(load_report_or_bundle, files):
        reports += stored.reports if isinstance(stored, Bundle) else [stored]
        expected += stored.missing if isinstance(stored, Bundle) else []
    if not reports and not expected:
        raise PairbenchError("No report was found. To list all entries as missing, pass --suite.")
    return bundle([recomputed(report) for report in reports], expected)
