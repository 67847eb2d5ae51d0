"""Turns revisions into built sides, reusing what an earlier measurement built."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pairbench.errors import AbortError
from pairbench.formats.contract import Side, SideName
from pairbench.formats.model import listed
from pairbench.formats.suite import Build
from pairbench.formats.workload import Workload
from pairbench.sides.binaries import BuiltSide, describe
from pairbench.sides.build_cache import BuildCache, environment_digest, remove_leftovers
from pairbench.sides.build_record import (
    BuildRecord,
    contents_of,
    forget_build,
    record_build,
    recorded_build,
    written_since,
)
from pairbench.sides.building import build_checkout
from pairbench.sides.checkout import check_out, freshen
from pairbench.sides.digests import combined
from pairbench.sides.file_roles import is_dependency
from pairbench.sides.git import Git
from pairbench.sides.installations import is_native
from pairbench.sides.overlay import Overlay
from pairbench.sides.setup_commands import SetupCommands
from pairbench.sides.shared_outputs import Finished, find_sharing
from pairbench.sides.snapshot import Snapshot, untracked_files
from pairbench.sides.stale_builds import SourceWatch
from pairbench.sides.used_files import named_programs, outside_states, replaced_file
from pairbench.text import printable


class Revision(NamedTuple):
    """A side that is yet to be built."""

    label: str
    snapshot: Snapshot

    @property
    def record(self) -> Side:
        """The report's record of the side, as far as it is known before the build."""
        return Side(label=self.label, commit=self.snapshot.commit, dirty=self.snapshot.dirty)


class BuildFailedError(AbortError):
    """The build of one side failed."""

    def __init__(self, side: SideName, cause: AbortError, overlaid: list[str]) -> None:
        """Takes the cause's words, and adds that the overlay may be why if it changed any file."""
        reason = cause.reason
        if overlaid:
            reason += (
                f" The overlay may be why: it changed {printable(listed(overlaid))}, which may "
                f"need code that {side} lacks."
            )
        super().__init__(cause.code, reason, cause.next_action, cause.output_tail)
        self.side: SideName = side


@dataclasses.dataclass(frozen=True)
class Recipe:
    """What all sides are built with."""

    build: Build
    overlay: Overlay
    workloads: Sequence[Workload]
    """What will run, whose programs the builds must not share."""


def build_sides(
    revisions: Mapping[SideName, Revision],
    recipe: Recipe,
    build_cache: BuildCache,
    setup: SetupCommands,
    *,
    reuse: bool,
) -> dict[SideName, BuiltSide]:
    """Checks out and builds head, and base if given. With `reuse`, intact cached builds are used.

    Every side is checked out before any is built, so that edits made during a build reach none.
    Aborts if the builds shared their outputs.
    """
    with setup.step("find earlier builds"):
        builders = _builders(revisions, recipe, build_cache, setup)
    fresh = [one for one in builders if not (reuse and one.reuse())]
    while True:
        for one in fresh:
            one.check_out(build_cache)
        for one in fresh:
            one.build()
        built = {one.name: one.finished for one in builders}
        with setup.step(f"identify {builders[-1].name}"):
            sharing = find_sharing(built, recipe.build)
        if sharing is None:
            break
        suspects = [one for one in builders if one.name in sharing.sides]
        for one in suspects:
            forget_build(one.checkout.parent)
        # What spoiled an earlier build may have been put right since.
        fresh = [one for one in suspects if one.finished.side.record.reused]
        if not fresh:
            raise sharing.error
    root = revisions["head"].snapshot.repository.root
    return {
        name: dataclasses.replace(one.side, working_tree=root, made=frozenset(one.record.made))
        for name, one in built.items()
    }


def _builders(
    revisions: Mapping[SideName, Revision],
    recipe: Recipe,
    build_cache: BuildCache,
    setup: SetupCommands,
) -> list["_Builder"]:
    """Claims a folder of the cache for each revision."""
    build, repository = recipe.build, revisions["head"].snapshot.repository
    patterns = [str(Path(build.directory, pattern)) for pattern in build.copied]
    extras = list(untracked_files(repository, patterns))
    key = {
        "build": build.model_dump_json(),
        "environment": environment_digest(setup.environment),
        "replacements": repository.replacements(),
        "overlay": recipe.overlay.digest(),
    }
    builders = []
    for name, revision in revisions.items():
        snapshot = dataclasses.replace(revision.snapshot, extras=extras)
        digest = snapshot.digest()
        source = {"store": str(snapshot.repository.store), "snapshot": digest}
        checkout = build_cache.claim(combined(key | source)) / "checkout"
        whole = revision._replace(snapshot=snapshot)
        builders.append(_Builder(name, whole, digest, checkout, recipe, setup))
    return builders


@dataclasses.dataclass
class _Builder:
    """One side, on its way from a revision to a finished build in a folder of the cache."""

    name: SideName
    revision: Revision
    digest: str
    """The digest of its snapshot, for which the folder was claimed."""
    checkout: Path
    recipe: Recipe
    setup: SetupCommands
    finished: Finished = dataclasses.field(init=False)
    _repositories: Sequence[Git] = ()
    _overlaid: list[str] = dataclasses.field(default_factory=list)
    _was_edited: bool = False

    def reuse(self) -> bool:
        """Takes an unchanged earlier build, less what runs added. Returns whether there was one."""
        earlier = recorded_build(self.checkout)
        if earlier is None:
            return False
        with self.setup.step(f"check the earlier build of {self.name}"):
            added = earlier.added_paths(self.checkout)
            if added is None or replaced_file(earlier.outside):
                return False
            remove_leftovers(added)
            binary = Path(earlier.binary) if earlier.binary else None
            try:
                side = self._describe(binary, earlier.overlaid, reused=True)
            except AbortError as error:
                if error.code != "side-setup-failed":
                    raise
                return False
        self.finished = Finished(side, self.checkout, earlier)
        return _build_digest(side) == earlier.digest

    def check_out(self, build_cache: BuildCache) -> None:
        """Writes the sources, and the overlay over them."""
        snapshot = self.revision.snapshot
        with self.setup.step(f"check out {self.name}"):
            build_cache.empty(self.checkout.parent)
            build_cache.make_room()
            self._repositories = check_out(snapshot, self.checkout)
            self._overlaid = self.recipe.overlay.lay_over(self.checkout, snapshot.extras)
            self._was_edited = snapshot.digest() != self.digest

    def build(self) -> None:
        """Builds the checkout, and records the build unless it no longer matches its key."""
        build, checkout, setup = self.recipe.build, self.checkout, self.setup
        had_binary = os.path.lexists(checkout / build.directory / (build.binary or ""))
        with setup.step(f"build {self.name}", slow=bool(build.command or build.target)):
            if build.command:
                freshen(self._repositories)
            sources = dict(contents_of(checkout))
            checkout.parent.touch()  # The clock of files lags behind any other.
            start = checkout.parent.stat().st_mtime_ns
            binary, read = self._run_build()
        with setup.step(f"identify {self.name}"):
            side = self._describe(binary, self._overlaid, reused=False)
            programs = [binary] if binary else []
            programs += named_programs(
                self.recipe.workloads, checkout, build.directory, setup.environment
            )
            contents = dict(contents_of(checkout))
            record = BuildRecord(
                binary=str(binary) if binary else None,
                digest=_build_digest(side),
                contents=contents,
                overlaid=self._overlaid,
                read=read,
                made=[n for n in written_since(sources, contents) if not is_dependency(Path(n))],
                made_binary=bool(binary and not had_binary and is_native(binary)),
                outside=outside_states(programs, checkout, start, setup) if build.command else {},
            )
            if not self._was_edited:
                record_build(checkout, record)
        self.finished = Finished(side, checkout, record)

    def _run_build(self) -> tuple[Path | None, list[str] | None]:
        """Returns the binary that the build made, and the sources that it read if that is known."""
        build = self.recipe.build
        with contextlib.ExitStack() as stack:
            watch = None
            if build.command:  # For a `target`, each side has its own output base.
                watch = stack.enter_context(SourceWatch(self.checkout))
            try:
                binary = build_checkout(self.name, build, self.checkout, self.setup)
            except AbortError as error:
                if error.code != "side-setup-failed":
                    raise
                raise BuildFailedError(self.name, error, self._overlaid) from error
            return binary, watch.sources_read() if watch else None

    def _describe(self, binary: Path | None, overlaid: list[str], *, reused: bool) -> BuiltSide:
        known = {"overlaid": list(map(printable, overlaid)) or None, "reused": reused}
        record = self.revision.record.model_copy(update=known)
        return describe(self.name, record, binary, self.checkout, self.recipe.build, self.digest)


def _build_digest(side: BuiltSide) -> str:
    """Returns a digest of a build's identity and outputs, which may lie outside the checkout."""
    parts = {"binary_sha256", "runfiles_sha256", "build_identity"}
    return combined(side.record.model_dump(include=parts))
