"""What a history holds after a record is added. These are pure functions."""

from collections.abc import Iterable
from typing import NamedTuple

from pairbench.errors import PairbenchError
from pairbench.formats.history import History, Pull, Record


class Bounds(NamedTuple):
    """The most that a site keeps."""

    attempts: int
    bytes: int


def is_replay(history: History, record: Record) -> bool:
    """Whether it is there already. Other measurements under its identity are an error."""
    digests = {entry.id: entry.digest for entry in record.entries}
    for stored in history.records:
        known = {entry.id: entry.digest for entry in stored.entries}
        # A job that is run again replaces its artifact, so a replay may find fewer.
        if stored.key == record.key and digests.items() <= known.items():
            return True
        both_local = stored.source.kind == record.source.kind == "local"
        altered = both_local and any(
            digests.get(i, digest) != digest for i, digest in known.items()
        )
        if stored.key == record.key or altered:
            raise PairbenchError(
                f"This attempt is already published as {stored.key}, with other measurements. "
                "A published result never changes: measure again."
            )
    return False


def with_record(history: History, record: Record, pulls: Iterable[Pull]) -> History:
    """A record that is older than one already removed stays out."""
    if history.horizon and record.place <= history.horizon:
        return history
    records = sorted([*history.records, record], key=lambda one: one.place)
    by_age = sorted([*history.pulls, *pulls], key=lambda pull: pull.updated)
    latest = {pull.number: pull for pull in by_age}
    return history.model_copy(
        update={"records": records, "pulls": [latest[n] for n in sorted(latest)]}
    )


def within(history: History, bounds: Bounds) -> History:
    """Less the oldest records, and the pull requests that no record is left for."""
    records, total = history.records, sum(record.bytes for record in history.records)
    gone = 0
    while gone < len(records) and (len(records) - gone > bounds.attempts or total > bounds.bytes):
        total -= records[gone].bytes
        gone += 1
    needed = {record.source.pull for record in records[gone:]}
    return History(
        schema_version=history.schema_version,
        records=records[gone:],
        pulls=[pull for pull in history.pulls if pull.number in needed],
        horizon=records[gone - 1].place if gone else history.horizon,
    )
