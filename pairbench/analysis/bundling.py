"""Gathers the reports of one change's entries into a bundle."""

from collections.abc import Sequence

from pairbench.analysis.ranking import rankings
from pairbench.analysis.summary import recomputed
from pairbench.errors import PairbenchError
from pairbench.formats.contract import SIDES
from pairbench.formats.report import Bundle, Report


def bundle(reports: Sequence[Report], expected: Sequence[str]) -> Bundle:
    """Returns the reports as a bundle, which also lists the entries that have no report.

    An entry is expected if it is in `expected`, or in the suite of any report. The suites give the
    order.
    """
    by_entry: dict[str, Report] = {}
    for report in reports:
        if by_entry.setdefault(report.entry, report) != report:
            raise PairbenchError(f"There are two different reports for the entry {report.entry!r}.")
    for side in SIDES:
        commits = {commit: r.entry for r in reports if (commit := r.sides.of(side).commit)}
        if len(commits) > 1:
            which = ", ".join(f"{entry!r} has {commit[:12]}" for commit, entry in commits.items())
            raise PairbenchError(
                f"The reports are not of one change, as their {side}s differ: {which}."
            )
    known = (name for report in reports for name in report.contract.entries)
    names = dict.fromkeys([*known, *expected, *by_entry])
    present = [by_entry[name] for name in names if name in by_entry]
    return Bundle(
        schema_version="1.0",
        reports=present,
        missing=[name for name in names if name not in by_entry],
        rankings=rankings(present),
    )


def recomputed_bundle(stored: Bundle) -> Bundle:
    """Returns the bundle with its outcomes and rankings derived again from the raw runs."""
    reports = [recomputed(one) for one in stored.reports]
    return stored.model_copy(update={"reports": reports, "rankings": rankings(reports)})
