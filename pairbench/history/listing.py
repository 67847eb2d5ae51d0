"""Which results have a row in the index, and in what order."""

import collections
import datetime
from collections.abc import Iterable
from typing import NamedTuple, get_args

from pairbench.formats.history import EntryRecord, History, Pull, Record, State


class Row(NamedTuple):
    """The newest result of its kind. The older ones, newest first, add no rows."""

    record: Record
    older: list[Record]
    pull: Pull | None

    @property
    def leading(self) -> EntryRecord:
        """The entry that most needs a reader."""
        return min(self.record.entries, key=lambda entry: get_args(State).index(entry.state))


def sections(history: History) -> dict[str, list[Row]]:
    """The headings that have rows."""
    pulls = {pull.number: pull for pull in history.pulls}
    groups: dict[object, list[Record]] = collections.defaultdict(list)
    for record in reversed(history.records):
        source = record.source
        groups[
            record.key if source.kind == "local" else (source.kind, source.pull, source.tag)
        ].append(record)
    rows = []
    for records in groups.values():
        # A re-run of an old commit is not the state of main.
        newest, *older = sorted(records, key=_committed, reverse=True)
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
            of_kind("release"), key=lambda row: _committed(row.record), reverse=True
        ),
        "Results": list(of_kind("local")),
    }
    return {heading: some for heading, some in found.items() if some}


def _committed(record: Record) -> datetime.datetime:
    return record.source.committed or record.source.measured
