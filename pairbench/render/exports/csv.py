"""Exports CSV with a row for each cell, for spreadsheets and data frames."""

import csv
import io
import unicodedata
from collections.abc import Sequence

from pairbench.formats.outcome import Distribution
from pairbench.formats.report import Report
from pairbench.render.exports.rows import rows_of
from pairbench.text import visible

_STATISTICS = ("count", "median", "min", "max", "stdev")
_HEADINGS = (
    *("entry", "workload", "fixture", "same_work", "metric", "unit"),
    *(f"{side}_{name}" for side in ("base", "head") for name in _STATISTICS),
    *("ratio", "difference", "interval_low", "interval_high", "verdict", "reason"),
)


def export(reports: Sequence[Report]) -> str:
    """Returns the reports as CSV. Text is quoted, numbers are not, and absent values are empty."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_HEADINGS)
    for report, workload in rows_of(reports):
        for cell in workload.cells:
            fields = (
                *(report.entry, workload.name, workload.fixture, workload.same_work.status),
                *(cell.metric, cell.unit, *_statistics(cell.base), *_statistics(cell.head)),
                *(cell.ratio, cell.difference, *(cell.interval or (None, None))),
                *(cell.verdict, cell.reason),
            )
            writer.writerow(
                formula_safe(field) if isinstance(field, str) else field for field in fields
            )
    return text.getvalue()


def _statistics(side: Distribution | None) -> list[float | None]:
    return [getattr(side, name) if side else None for name in _STATISTICS]


def formula_safe(text: str) -> str:
    """Puts an apostrophe before text that starts like a formula.

    A spreadsheet would evaluate it, even in a quoted field.
    """
    text = visible(text)
    return f"'{text}" if unicodedata.normalize("NFKC", text).lstrip()[:1] in tuple("=+-@") else text
