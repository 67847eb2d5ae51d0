"""Rebuilds the records of results that a site holds, and that its `history.json` does not list."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import pydantic

from pairbench.analysis.bundling import bundle, recomputed_bundle
from pairbench.errors import PairbenchError
from pairbench.formats.history import KEY, VERSION, History, Provenance, Source
from pairbench.formats.model import first_problem, parse_json, read_text
from pairbench.formats.report import Bundle
from pairbench.formats.report_file import load_report_or_bundle
from pairbench.history import pages
from pairbench.history.recording import Result, result_of


def result_folders(site: Path) -> list[Path]:
    """Returns the site's folders that are named as results are."""
    return sorted(one for one in site.glob(f"{pages.RESULTS}/*") if re.fullmatch(KEY, one.name))


def unlisted_results(site: Path, history: History, tell: Callable[[str], None]) -> Iterator[Result]:
    """Yields each result that the history lacks, with only the files that its folder lacks.

    `tell` hears of each folder that cannot be read. That one is left as it is.
    """
    listed = {record.key for record in history.records}
    for folder in result_folders(site):
        if folder.name not in listed and (folder / pages.RAW).is_file():
            try:
                yield _result_in(folder)
            except PairbenchError as error:
                tell(f"{pages.RESULTS}/{folder.name} is left as it is, and is not listed. {error}")


def _result_in(folder: Path) -> Result:
    stored = load_report_or_bundle(folder / pages.RAW)
    reports = recomputed_bundle(stored if isinstance(stored, Bundle) else bundle([stored], []))
    if {report.outcome.kind for report in reports.reports} != {"summarized"}:
        raise PairbenchError(f"Its {pages.RAW} has no comparison.")
    provenance = _provenance(folder, reports)
    record, files, pull = result_of(reports, provenance.source, provenance.pull)
    missing = {name: data for name, data in files.items() if not (folder / name).is_file()}
    there = sum((folder / name).stat().st_size for name in files.keys() - missing.keys())
    size = there + sum(map(len, missing.values()))
    return Result(record.model_copy(update={"key": folder.name, "bytes": size}), missing, pull)


def _provenance(folder: Path, reports: Bundle) -> Provenance:
    """Returns where a result came from. One that does not say counts as published by hand."""
    path = folder / pages.PROVENANCE
    if not path.exists():
        source = Source(kind="local", measured=max(report.created for report in reports.reports))
        return Provenance(schema_version="1.0", source=source)
    try:
        return parse_json(Provenance, read_text(path, "provenance", 1))
    except pydantic.ValidationError as error:
        raise PairbenchError(f"Cannot read {path}: {first_problem(error, VERSION)}.") from error
