"""Turns revisions into built sides, reusing what an earlier measurement built."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pairbench.errors import AbortError
from pairbench.formats.contract import Side, SideName
from pairbench.formats.model import listed
from pairbench.formats.suite import Build
from pairbench.sides.binaries import BuiltSide, describe
from pairbench.sides.build_cache import BuildCache, environment_digest, remove_leftovers
from pairbench.sides.build_record import BuildRecord, record_build, recorded_build
from pairbench.sides.building import build_checkout
from pairbench.sides.checkout import check_out
from pairbench.sides.digests import combined
from pairbench.sides.overlay import Overlay
from pairbench.sides.setup_commands import SetupCommands
from pairbench.sides.snapshot import Snapshot, untracked_files
from pairbench.text import printable


class Revision(NamedTuple):
    """A side that is yet to be built."""

    label: str
    snapshot: Snapshot

    @property
    def record(self) -> Side:
        """The report's record of the side, as far as it is known before the build."""
        return Side(label=self.label, commit=self.snapshot.commit, dirty=self.snapshot.dirty)

    def record_with(self, overlaid: list[str]) -> Side:
        """Returns the record, with the files that the overlay changed."""
        return self.record.model_copy(update={"overlaid": list(map(printable, overlaid)) or None})


def build_sides(
    revisions: Mapping[SideName, Revision],
    build: Build,
    build_cache: BuildCache,
    setup: SetupCommands,
    *,
    overlay: Overlay,
    reuse: bool,
) -> dict[SideName, BuiltSide]:
    """Checks out and builds head, and base if given. With `reuse`, intact cached builds are used.

    Every side is checked out before any is built, so that edits made during a build reach none.
    """
    with setup.step("find earlier builds"):
        patterns = [str(Path(build.directory, pattern)) for pattern in build.copied]
        repository = revisions["head"].snapshot.repository
        extras = list(untracked_files(repository, patterns))
        key = {
            "build": build.model_dump_json(),
            "environment": environment_digest(setup.environment),
            "replacements": repository.replacements(),
            "overlay": overlay.digest(),
        }
        snapshots, digests, checkouts = {}, {}, {}
        for name, revision in revisions.items():
            snapshots[name] = dataclasses.replace(revision.snapshot, extras=extras)
            digests[name] = snapshots[name].digest()
            source = {"store": str(revision.snapshot.repository.store), "snapshot": digests[name]}
            checkouts[name] = build_cache.claim(combined(key | source)) / "checkout"

    built: dict[SideName, BuiltSide] = {}
    edited: set[SideName] = set()
    overlaid: dict[SideName, list[str]] = {}
    for name, checkout in checkouts.items():
        if reuse and (earlier := recorded_build(checkout)):
            with setup.step(f"check the earlier build of {name}"):
                if side := _reuse(name, revisions[name], build, checkout, earlier):
                    built[name] = side
                    continue
        with setup.step(f"check out {name}"):
            build_cache.empty(checkout.parent)
            build_cache.make_room()
            check_out(snapshots[name], checkout)
            overlaid[name] = overlay.lay_over(checkout, extras)
            if snapshots[name].digest() != digests[name]:
                edited.add(name)  # The checkout does not match its key, so it must not be reused.

    for name, checkout in checkouts.items():
        if name not in built:
            slow = bool(build.command or build.target)
            with setup.step(f"build {name}", slow=slow), _blaming_the_overlay(name, overlaid[name]):
                binary = build_checkout(name, build, checkout, setup)
            with setup.step(f"identify {name}"):
                record = revisions[name].record_with(overlaid[name])
                built[name] = describe(name, record, binary, checkout, build)
                if name not in edited:
                    record_build(checkout, binary, _build_digest(built[name]), overlaid[name])
    root = repository.root
    return {name: dataclasses.replace(side, working_tree=root) for name, side in built.items()}


@contextlib.contextmanager
def _blaming_the_overlay(name: SideName, overlaid: list[str]) -> Iterator[None]:
    """Adds to a build's error that the overlay may be its cause, if that changed any file."""
    try:
        yield
    except AbortError as error:
        if error.code != "side-setup-failed" or not overlaid:
            raise
        reason = (
            f"{error.reason} The overlay may be why: it changed {printable(listed(overlaid))}, "
            f"which may need code that {name} lacks."
        )
        raise AbortError(error.code, reason, error.next_action, error.output_tail) from error


def _reuse(
    name: SideName, revision: Revision, build: Build, checkout: Path, earlier: BuildRecord
) -> BuiltSide | None:
    """Returns an earlier build, cleared of files that runs added, or None if it has changed."""
    added = earlier.added_paths(checkout)
    if added is None:
        return None
    remove_leftovers(added)
    binary = Path(earlier.binary) if earlier.binary else None
    record = revision.record_with(earlier.overlaid).model_copy(update={"reused": True})
    try:
        side = describe(name, record, binary, checkout, build)
    except AbortError as error:
        if error.code != "side-setup-failed":
            raise
        return None
    return side if _build_digest(side) == earlier.digest else None


def _build_digest(side: BuiltSide) -> str:
    """Returns a digest of a build's identity and outputs, which may lie outside the checkout."""
    parts = {"binary_sha256", "runfiles_sha256", "build_identity"}
    return combined(side.record.model_dump(include=parts))
