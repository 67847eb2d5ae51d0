"""Reads the suite that a measurement uses, and picks its entry."""

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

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
    """Returns the wanted entry, or the only one, of the suite that lies at `path`.

    With `workloads`, it has only the scenarios that one of those globs matches.
    """
    entries = suite.entries
    names = listed([repr(name) for name in entries], 20)
    if wanted is None and len(entries) > 1:
        reason = f"The suite has several entries: {names}."
        raise AbortError("entry-unknown", reason, "Name one with --entry.")
    name = next(iter(entries)) if wanted is None else composed(wanted)
    if name not in entries:
        reason = f"The suite has no entry {name!r}. It has {names}."
        raise AbortError("entry-unknown", reason, f"The nearest is {nearest(name, entries)!r}.")
    scenarios = [spec for one in entries[name].workload for spec in expand(one, suite.fixture)]
    if workloads:
        chosen = {spec.key for glob in workloads for spec in _matching(scenarios, composed(glob))}
        scenarios = [spec for spec in scenarios if spec.key in chosen]
    return SuiteEntry(suite, name, entries[name].build, scenarios, path.absolute().parent)


def _matching(scenarios: Sequence[ScenarioSpec], glob: str) -> list[ScenarioSpec]:
    """Returns the scenarios that have this name or, failing that, one that the glob matches."""
    named = [(spec, (spec.workload.name, spec.name, title(*spec.key))) for spec in scenarios]
    found = [spec for spec, names in named if glob in names] or [
        spec for spec, names in named if any(fnmatch.fnmatchcase(name, glob) for name in names)
    ]
    if not found:
        known = nearest(glob, (name for _, names in named for name in names))
        raise UsageError(f"The suite has no workload {glob!r}. The nearest is {known!r}.")
    return found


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
