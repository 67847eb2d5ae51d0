"""Describes the sources of a side: a commit, and any uncommitted changes."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.sides.digests import combined, file_digest
from pairbench.sides.repository import Repository


@dataclass(frozen=True)
class Snapshot:
    """A commit, and the working tree's files that go on top of it. Paths start at the root."""

    repository: Repository
    commit: str
    changed: Sequence[str] = ()
    """Tracked paths that were edited, added or removed."""
    untracked: Sequence[str] = ()
    submodules: Mapping[str, "Snapshot"] = field(default_factory=dict)
    """The snapshots of the changed paths that are submodules."""
    extras: Sequence[str] = ()
    """The files of `[build] copy`. A build needs them, but they do not count as a change."""

    @property
    def dirty(self) -> bool:
        """Whether it differs from the commit."""
        return bool(self.changed or self.untracked)

    def digest(self) -> str:
        """Returns a digest of the commit and the files. Equal digests mean equal checkouts."""
        root, names = self.repository.root, (*self.changed, *self.untracked, *self.extras)
        parts = {name: file_state(root / name) for name in names}
        parts |= {name: inner.digest() for name, inner in self.submodules.items()}
        return combined({**parts, "": self.commit})

    def lay_over(self, checkout: Path) -> None:
        """Applies the working tree's changes to a checkout of the commit, except in submodules."""
        root = self.repository.root
        for name in sorted(self.changed):
            if (checkout / name).is_dir() and not (checkout / name).is_symlink():
                shutil.rmtree(checkout / name)
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                remove_from_checkout(checkout / name)
        # Tracked files get the current time, and the rest keep theirs. So make rebuilds any old
        # object file that was copied along.
        for names, copy in (
            (self.changed, shutil.copy),
            (self.untracked, shutil.copy2),
            (self.extras, shutil.copy2),
        ):
            for name in names:
                if _is_file_or_link(root / name) and not os.path.lexists(checkout / name):
                    (checkout / name).parent.mkdir(parents=True, exist_ok=True)
                    copy(root / name, checkout / name, follow_symlinks=False)


def working_tree(
    repository: Repository, left_out: Callable[[Path], bool] = lambda _: False
) -> Snapshot:
    """Returns a snapshot of what `git add --all` would take, except untracked `left_out` files."""
    git, root = repository.git, repository.root
    flags = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    entries = [(line[:2] != "??", line[3:]) for line in git.listed("status", *flags)]
    changed = [name for tracked, name in entries if tracked]
    return Snapshot(
        repository,
        repository.commit("HEAD"),
        changed,
        untracked=[
            name
            for tracked, name in entries
            if not tracked and _is_file_or_link(root / name) and not left_out(root / name)
        ],
        submodules={
            name: working_tree(Repository.containing(root / name, git.setup))
            for name in changed
            if os.path.lexists(root / name / ".git") and not (root / name).is_symlink()
        },
    )


def untracked_files(repository: Repository, patterns: Sequence[str]) -> Iterator[str]:
    """Yields the untracked or ignored files that match. Each side has its own tracked files."""
    for pattern in patterns:
        names = repository.git.listed("ls-files", "--others", "--", f":(glob){pattern}")
        if not names:
            raise AbortError(
                "side-setup-failed",
                f"[build] copy names {pattern!r}, which is no ignored or untracked file.",
                "Make that file, or take it out of `copy`: each side has its own tracked files.",
            )
        for name in names:
            # git lists a repository within the tree as one folder.
            inner = (repository.root / name).rglob("*") if name.endswith("/") else ()
            yield from (name, *(str(path.relative_to(repository.root)) for path in inner))


def files_of(checkout: Path) -> Iterator[Path]:
    """Yields a checkout's files and its links to files, apart from git's own."""
    for folder, inner, names in os.walk(checkout):
        inner[:] = [name for name in inner if name != ".git"]
        yield from (Path(folder, name) for name in names)


def remove_from_checkout(file: Path) -> None:
    """Removes a file, and the folders that this leaves empty, since git keeps no empty folder."""
    file.unlink()
    with contextlib.suppress(OSError):
        os.removedirs(file.parent)


def _is_file_or_link(path: Path) -> bool:
    """Returns whether a path is a file or a link, and is not reached through a link."""
    return (path.is_symlink() or path.is_file()) and path.parent.resolve() == path.parent


def file_state(path: Path) -> str:
    """Returns text that changes with a file's mode or content, or with a link's target."""
    if not _is_file_or_link(path):
        return "absent"
    content = os.readlink(path) if path.is_symlink() else file_digest(path)
    return f"{path.lstat().st_mode:o} {content}"
