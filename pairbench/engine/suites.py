"""Reads the suite that a measurement uses, and picks its entry."""

import fnmatch
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pairbench.errors import AbortError, PairbenchError, UsageError
from pairbench.formats.contract import title
from pairbench.formats.model import listed, nearest
from pairbench.formats.suite import Build, Suite
from pairbench.formats.suite_file import load_suite
from pairbench.formats.trees import composed
from pairbench.formats.workload import Workload
from pairbench.text import printable
from pairbench.workloads.scenarios import ScenarioSpec, expand


@dataclass(frozen=True)
class SuiteEntry:
    """The entry of a suite that is to be measured: how to build it, and what to run."""

    suite: Suite
    name: str
    build: Build
    scenarios: Sequence[ScenarioSpec]
    folder: Path
    """Where the suite's relative paths start."""

    @property
    def workloads(self) -> list[Workload]:
        """The workloads of its scenarios, each once."""
        return list({spec.workload.name: spec.workload for spec in self.scenarios}.values())


def read_suite(path: Path, name: str | None = None) -> Suite:
    """Returns the suite in a file, or aborts. Messages call the file `name`, if that is given."""
    try:
        return load_suite(path, name or printable(path))
    except PairbenchError as error:
        absent = "Write one with `pairbench init`, or name it with --suite."
        remedy = "Correct the suite." if path.exists() else absent
        raise AbortError("corpus-unreadable", str(error), remedy) from error


def choose_entry(
    suite: Suite, wanted: str | None, path: Path, workloads: Sequence[str] = ()
) -> SuiteEntry:
    """Returns the one entry that `choose_entries` gives. Aborts if it gives several."""
    entries = choose_entries(suite, wanted, path, workloads)
    if len(entries) > 1:
        which = " with those workloads" if workloads else ""
        reason = f"The suite has several entries{which}: {_names(one.name for one in entries)}."
        raise AbortError("entry-unknown", reason, "Name one with --entry.")
    return entries[0]


def choose_entries(
    suite: Suite, wanted: str | None, path: Path, workloads: Sequence[str] = ()
) -> list[SuiteEntry]:
    """Returns the wanted entry, or else all, of the suite that lies at `path`.

    With `workloads`, they have only the scenarios that one of those globs matches, and an entry
    with none is left out. A glob that matches nothing is wrong usage.
    """
    entries = suite.entries
    if wanted is not None and (name := composed(wanted)) not in entries:
        reason = f"The suite has no entry {name!r}. It has {_names(entries)}."
        raise AbortError("entry-unknown", reason, f"The nearest is {nearest(name, entries)!r}.")
    everything = [
        _Listed(name, spec)
        for name, entry in entries.items()
        for workload in entry.workload
        for spec in expand(workload, suite.fixture)
    ]
    offered = [one for one in everything if wanted is None or one.entry == composed(wanted)]
    chosen = set()
    for glob in map(composed, workloads):
        if not (found := _matching(offered, glob)):
            raise _no_workload(glob, offered, everything)
        chosen |= {one.key for one in found}
    kept = (one for one in offered if not workloads or one.key in chosen)
    folder = path.absolute().parent
    return [
        SuiteEntry(suite, name, entries[name].build, [one.spec for one in group], folder)
        for name, group in itertools.groupby(kept, key=lambda one: one.entry)
    ]


class _Listed(NamedTuple):
    """A scenario, with the name of its entry."""

    entry: str
    spec: ScenarioSpec

    @property
    def key(self) -> tuple[str, str, str | None]:
        return self.entry, *self.spec.key

    @property
    def names(self) -> tuple[str, ...]:
        """The names that select it: its workload's, that with its parameter, and its title."""
        return self.spec.workload.name, self.spec.name, title(*self.spec.key)


def _matching(scenarios: Sequence[_Listed], glob: str) -> list[_Listed]:
    """Returns the scenarios that have this name or, failing that, one that the glob matches."""
    return [one for one in scenarios if glob in one.names] or [
        one for one in scenarios if any(fnmatch.fnmatchcase(name, glob) for name in one.names)
    ]


def _no_workload(
    glob: str, offered: Sequence[_Listed], everything: Sequence[_Listed]
) -> UsageError:
    if elsewhere := dict.fromkeys(one.entry for one in _matching(everything, glob)):
        return UsageError(
            f"The entry {offered[0].entry!r} has no workload {glob!r}. It is in "
            f"{_names(elsewhere)}, so correct --entry."
        )
    known = nearest(glob, dict.fromkeys(name for one in offered for name in one.names))
    return UsageError(
        f"The suite has no workload {glob!r}. The nearest is {known!r}, and `pairbench list` "
        "shows them all."
    )


def _names(names: Iterable[str]) -> str:
    return listed([repr(name) for name in names], 20)


def check_buildable(entry: SuiteEntry) -> None:
    """Aborts if a workload needs a binary that the entry's build would not give."""
    for workload in entry.workloads:
        if "binary" in workload.placeholders and not (entry.build.binary or entry.build.target):
            raise AbortError(
                "corpus-unreadable",
                f"The workload {workload.name!r} uses {{binary}}, and [build] names none.",
                "Add `binary` or `target` to [build], or reach the program through {checkout}.",
            )


def check_names(entry: SuiteEntry) -> None:
    """Aborts if two scenarios or two fixtures have one name, as a parameter can bring about."""
    fixtures = {(spec.fixture, spec.fixture_spec) for spec in entry.scenarios}
    keys = {spec.key for spec in entry.scenarios}
    if len(keys) < len(entry.scenarios) or len(fixtures) > len(dict(fixtures)):
        reason = "A workload or a fixture has the name that a parameter gives to another."
        raise AbortError("corpus-unreadable", reason, "Rename it.")
