"""Lists the scenarios' results of several reports, for the exports."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pairbench.formats.contract import title
from pairbench.formats.outcome import WorkloadResult
from pairbench.formats.report import Report
from pairbench.formats.suite import DEFAULT_ENTRY


class Row(NamedTuple):
    """One scenario's result, with its report."""

    report: Report
    workload: WorkloadResult

    @property
    def name(self) -> str:
        """Returns the scenario's name among those of all the reports."""
        return scenario_name(self.report, self.workload.name, self.workload.fixture)


def scenario_name(report: Report, workload: str, fixture: str | None) -> str:
    """Returns a scenario's title, after its entry's name unless that is the default."""
    return ("" if report.entry == DEFAULT_ENTRY else f"{report.entry}: ") + title(workload, fixture)


def rows_of(reports: Sequence[Report]) -> Iterator[Row]:
    """Yields a row for each scenario. A failed or aborted report has none."""
    for report in reports:
        if report.outcome.kind == "summarized":
            yield from (Row(report, workload) for workload in report.outcome.workloads)
