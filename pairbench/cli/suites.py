"""Reads the suite that a measurement uses, and picks its entry."""

from pathlib import Path
from typing import NamedTuple

from pairbench.errors import AbortError, PairbenchError
from pairbench.formats.model import listed, nearest
from pairbench.formats.suite import Entry, Suite
from pairbench.formats.suite_file import load_suite
from pairbench.formats.trees import composed
from pairbench.sampling.draft import Draft
from pairbench.sides.digests import printable
from pairbench.sides.identity import build_arguments
from pairbench.workloads.scenarios import Variant, variants


class Chosen(NamedTuple):
    """What is to be measured."""

    suite: Suite
    name: str
    entry: Entry
    folder: Path
    """Where the suite's relative paths start."""

    def describe(self, draft: Draft) -> None:
        """Tells the draft what it is a measurement of."""
        draft.suite_version, draft.entries = self.suite.version, list(self.suite.entries)
        draft.entry, draft.build_arguments = self.name, build_arguments(self.entry.build)

    @property
    def variants(self) -> list[Variant]:
        """Each of its workloads, on each fixture and at each value of a parameter."""
        return [
            v for workload in self.entry.workload for v in variants(workload, self.suite.fixture)
        ]


def choose(path: Path, wanted: str | None, draft: Draft, shown: str | None = None) -> Chosen:
    """Also tells the draft. Messages call the file `shown`."""
    try:
        suite = load_suite(path, shown or printable(path))
    except PairbenchError as error:
        absent = "Write one with `pairbench init`, or name it with --suite."
        remedy = "Correct the suite." if path.exists() else absent
        raise AbortError("corpus-unreadable", str(error), remedy) from error
    entries = suite.entries
    draft.suite_version, draft.entries = suite.version, list(entries)

    names = listed([repr(name) for name in entries], 20)
    if wanted is None and len(entries) > 1:
        reason = f"The suite has several entries: {names}."
        raise AbortError("entry-unknown", reason, "Name one with --entry.")
    name = next(iter(entries)) if wanted is None else composed(wanted)
    if name not in entries:
        reason = f"The suite has no entry {name!r}. It has {names}."
        raise AbortError("entry-unknown", reason, f"The nearest is {nearest(name, entries)!r}.")
    chosen = Chosen(suite, name, entries[name], path.absolute().parent)
    chosen.describe(draft)
    return chosen
