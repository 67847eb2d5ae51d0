"""Decides which results have a row in the index, and in what order."""

import collections
import datetime
from collections.abc import Iterable
from typing import NamedTuple, get_args

from pairbench.formats.history import EntryRecord, History, Pull, Record, State


class Row(NamedTuple):
    """A row of the index: the newest result of a pull request, of main or of a release.

    `older` has the earlier results of the same thing, newest first. A local result has its own row.
    """

    record: Record
    older: list[Record]
    pull: Pull | None

    @property
    def leading(self) -> EntryRecord:
        """Returns the entry with the most important state: a regression before all else."""
        return min(self.record.entries, key=lambda entry: get_args(State).index(entry.state))


def sections(history: History) -> dict[str, list[Row]]:
    """Returns the index's rows by heading, leaving out the headings that have none."""
    pulls = {pull.number: pull for pull in history.pulls}
    groups: dict[object, list[Record]] = collections.defaultdict(list)
    for record in reversed(history.records):
        source = record.source
        groups[
            record.key if source.kind == "local" else (source.kind, source.pull, source.tag)
        ].append(record)
    rows = []
    for records in groups.values():
        # By commit time, since a re-run of an old commit is not the state of main.
        newest, *older = sorted(records, key=_commit_time, reverse=True)
        rows.append(Row(newest, older, pulls.get(newest.source.pull or 0)))

    def of_kind(kind: str) -> Iterable[Row]:
        return (row for row in rows if row.record.source.kind == kind and not row.pull)

    merged = [
        (row.pull.merged, row.pull.number, row) for row in rows if row.pull and row.pull.merged
    ]
    merged.sort(key=lambda one: (*one[:2], one[2].record.source.kind == "main"), reverse=True)
    found = {
        "Open pull requests": [row for row in rows if row.pull and row.pull.state == "open"],
        "Main": list(of_kind("main")),
        "Merged pull requests": [row for *_, row in merged],
        "Releases": sorted(
            of_kind("release"), key=lambda row: _commit_time(row.record), reverse=True
        ),
        "Results": list(of_kind("local")),
    }
    return {heading: some for heading, some in found.items() if some}


def _commit_time(record: Record) -> datetime.datetime:
    return record.source.committed or record.source.measured
