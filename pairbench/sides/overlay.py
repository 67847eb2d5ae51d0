"""Lays one revision's version of some files over other checkouts, for `[build] overlay`."""

import glob
import os
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.formats.suite import Build
from pairbench.sides.checkout import check_out
from pairbench.sides.digests import combined
from pairbench.sides.snapshot import Snapshot, file_state, remove_from_checkout
from pairbench.temporary import remove_tree


@dataclass(frozen=True)
class Overlay:
    """The files that every side gets. Paths start at the repository's root."""

    directory: str = "."
    patterns: Sequence[str] = ()
    """The paths, folders and globs, which start at `directory`."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """Where the wanted version of each file lies."""

    def digest(self) -> str:
        """Returns a digest of the files' names, modes and contents."""
        return combined({name: file_state(path) for name, path in self.files.items()})

    def lay_over(self, checkout: Path, kept: Collection[str] = ()) -> list[str]:
        """Makes the matching files of a checkout the overlay's, and returns those that changed.

        The files in `kept` are not removed. A link that is in the way is replaced, not followed.
        """
        found = {name for one in self.patterns for name in _matches(checkout, self.directory, one)}
        changed = found.difference(self.files, kept)
        for name in changed:
            remove_from_checkout(checkout / name)
        for name, source in self.files.items():
            if file_state(checkout / name) != file_state(source):
                changed.add(name)
                for parent in reversed(Path(name).parents):
                    if (checkout / parent).is_symlink() or (checkout / parent).is_file():
                        (checkout / parent).unlink()
                        changed.add(str(parent))
                    (checkout / parent).mkdir(exist_ok=True)
                remove_tree(checkout / name)
                shutil.copy(source, checkout / name, follow_symlinks=False)
        return sorted(changed)


def collect_overlay(build: Build, sources: Mapping[str, Snapshot], folder: Path) -> Overlay:
    """Returns the build's overlay. Each pattern's files come from the first source that has any.

    The sources, whose keys name them in an error, are checked out below `folder`.
    """
    files: dict[str, Path] = {}
    for pattern in build.overlay:
        for number, snapshot in enumerate(sources.values()):
            checkout = folder / f"overlay-{number}"
            if not checkout.exists():
                check_out(snapshot, checkout)
            if names := list(_matches(checkout, build.directory, pattern)):
                files = {name: checkout / name for name in names} | files
                break
        else:
            raise AbortError(
                "side-setup-failed",
                f"The overlay pattern {pattern!r} matches no file in {' or '.join(sources)}.",
                "Correct [build] overlay. A file that git ignores belongs in [build] copy.",
            )
    return Overlay(build.directory, build.overlay, files)


def _matches(checkout: Path, directory: str, pattern: str) -> Iterator[str]:
    """Yields the files and links that a path, folder or glob names, except through a link."""
    names = [os.path.normpath(Path(directory, pattern))]
    if not os.path.lexists(checkout / names[0]):
        whole = os.path.normpath(Path(glob.escape(directory), pattern))
        names = glob.glob(whole, root_dir=checkout, recursive=True, include_hidden=True)
    waiting = [checkout / name for name in names]
    while waiting:
        path = waiting.pop()
        name = path.relative_to(checkout)
        if ".git" in name.parts or path.parent.resolve() != path.parent:
            continue
        if path.is_symlink() or path.is_file():
            yield str(name)
        elif path.is_dir():
            waiting += path.iterdir()
