"""Turns two snapshots into built sides, reusing what an earlier measurement built."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pairbench.errors import AbortError
from pairbench.formats.contract import Side, SideName
from pairbench.formats.suite import Build
from pairbench.sides import building
from pairbench.sides.binaries import BuiltSide, describe
from pairbench.sides.build_cache import (
    BuildCache,
    environment_digest,
    record_build,
    recorded_build,
    remove_leftovers,
)
from pairbench.sides.checkout import check_out
from pairbench.sides.contents import record_contents, strays
from pairbench.sides.digests import combined
from pairbench.sides.setup_commands import SetupCommands
from pairbench.sides.snapshot import Snapshot, untracked_files

_CHECKOUT = "checkout"


class Revision(NamedTuple):
    """A side that is yet to be built."""

    label: str
    snapshot: Snapshot

    @property
    def record(self) -> Side:
        """What is known of it already."""
        return Side(label=self.label, commit=self.snapshot.commit, dirty=self.snapshot.dirty)


def build_sides(
    revisions: Mapping[SideName, Revision],
    recipe: Build,
    build_cache: BuildCache,
    setup: SetupCommands,
    *,
    reuse: bool,
) -> dict[SideName, BuiltSide]:
    """Head, and any base. All are checked out before one is built, so later edits reach none."""
    built: dict[SideName, BuiltSide] = {}
    slots: dict[SideName, Path] = {}
    edited: set[SideName] = set()
    with setup.step("find earlier builds"):
        patterns = [str(Path(recipe.directory, pattern)) for pattern in recipe.copied]
        repository = revisions["head"].snapshot.repository
        extras = list(untracked_files(repository, patterns))
        how = {
            "recipe": recipe.model_dump_json(),
            "around": environment_digest(setup.environment),
            "replaced": repository.replacements(),
        }
        snapshots = {
            name: dataclasses.replace(revision.snapshot, extras=extras)
            for name, revision in revisions.items()
        }
        digests = {name: snapshot.digest() for name, snapshot in snapshots.items()}
        for name, snapshot in snapshots.items():
            store = str(snapshot.repository.store)
            slots[name] = build_cache.claim(combined({**how, "in": store, "of": digests[name]}))

    for name, slot in slots.items():
        if reuse and (earlier := recorded_build(slot)):
            with setup.step(f"check the earlier build of {name}"):
                if side := _if_intact(name, revisions[name], recipe, slot, earlier):
                    built[name] = side
                    continue
        with setup.step(f"check out {name}"):
            build_cache.empty(slot)
            build_cache.make_room()
            check_out(snapshots[name], slot / _CHECKOUT)
            if snapshots[name].digest() != digests[name]:
                edited.add(name)  # Its slot is named for other contents than it got.

    for name, slot in slots.items():
        if name not in built:
            with setup.step(f"build {name}", slow=bool(recipe.command or recipe.target)):
                binary = building.build(name, recipe, slot / _CHECKOUT, setup)
            with setup.step(f"identify {name}"):
                built[name] = describe(
                    name, revisions[name].record, binary, slot / _CHECKOUT, recipe
                )
                if name not in edited:
                    record_contents(slot / _CHECKOUT)
                    record_build(slot, binary, _seal(built[name]))
    return built


def _if_intact(
    name: SideName,
    revision: Revision,
    recipe: Build,
    slot: Path,
    earlier: tuple[Path | None, str],
) -> BuiltSide | None:
    """A workload may have written to the checkout, or the user may have cleared part of it."""
    added = strays(slot / _CHECKOUT)
    if added is None:
        return None
    remove_leftovers(added)
    binary, seal = earlier
    record = revision.record.model_copy(update={"reused": True})
    try:
        side = describe(name, record, binary, slot / _CHECKOUT, recipe)
        return side if _seal(side) == seal else None
    except AbortError as error:
        if error.code != "side-setup-failed":
            raise
        return None


def _seal(side: BuiltSide) -> str:
    """Bazel's outputs lie outside the checkout."""
    parts = {"binary_sha256", "runfiles_sha256", "build_identity"}
    return combined(side.record.model_dump(include=parts))
