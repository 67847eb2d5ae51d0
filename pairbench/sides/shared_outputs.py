"""Checks that two finished builds did not share their outputs.

Otherwise both sides can run one revision's code, and any change is called equivalent.
"""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pairbench.errors import AbortError
from pairbench.formats.contract import SideName
from pairbench.formats.suite import Build
from pairbench.sides.binaries import BuiltSide
from pairbench.sides.build_record import BuildRecord
from pairbench.sides.stale_builds import Reading, skipped_source, uncompiled_source
from pairbench.sides.used_files import replaced_file
from pairbench.text import printable

_REMEDY = (
    "Have [build] command keep all that it makes inside the checkout: give it a relative output "
    "folder, prefix or virtual environment."
)


class Finished(NamedTuple):
    """A side that is built, with the record of its build."""

    side: BuiltSide
    checkout: Path
    record: BuildRecord


class Sharing(NamedTuple):
    """The sides whose builds cannot be trusted, and the error that says why."""

    sides: Sequence[SideName]
    error: AbortError


def find_sharing(built: Mapping[SideName, Finished], build: Build) -> Sharing | None:
    """Returns the evidence that a build replaced or took another's outputs, if there is any."""
    for name, other in itertools.permutations(built, 2):
        if file := replaced_file(built[name].record.outside):
            return _sharing(
                [name, other],
                f"The builds share their outputs: {name} runs {printable(_shown(file))}, which "
                f"changed when {other} was built.",
            )
    readings = {
        name: Reading(one.checkout, frozenset(one.record.read), frozenset(one.record.made))
        for name, one in built.items()
        if one.record.read is not None
    }
    same_output = len({one.side.record.binary_sha256 for one in built.values()}) == 1
    for other, name in itertools.permutations(readings, 2):
        if source := skipped_source(readings[name], readings[other], same_output=same_output):
            return _sharing(
                [name],
                f"The build of {name} is stale: it never opened {printable(source)}, which differs "
                f"between the sides, and which the build of {other} read. So it took an earlier "
                "build's outputs for its own.",
            )
    # If an earlier build's outputs were there before either side's, neither has read anything.
    made = all(one.record.made_binary for one in built.values())
    runs_sources = build.files or any(one.side.record.runfiles_sha256 for one in built.values())
    if len(readings) == 2 and same_output and made and not runs_sources:
        source = uncompiled_source(readings["head"], readings["base"], build.directory)
        if source:
            return _sharing(
                list(built),
                f"Both builds are stale: they gave one binary, and compiled nothing, although "
                f"{printable(source)} differs between the sides. So they took an earlier build's "
                "outputs for their own.",
            )
    return None


def _sharing(sides: Sequence[SideName], reason: str) -> Sharing:
    return Sharing(sides, AbortError("side-setup-failed", reason, _REMEDY))


def _shown(file: Path) -> Path:
    """Returns where a file really lies or, for the record of a Python package, the package."""
    return (file.parent if file.name == "RECORD" else file).resolve()
