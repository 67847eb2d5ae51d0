"""What a side is made from: a commit, and files of the working tree that go on top of it."""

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
    """Paths start at the repository's root."""

    repository: Repository
    commit: str
    changed: Sequence[str] = ()
    """Tracked paths that were edited, added or removed."""
    untracked: Sequence[str] = ()
    submodules: Mapping[str, "Snapshot"] = field(default_factory=dict)
    """Those among the changed paths that are repositories."""
    extras: Sequence[str] = ()
    """Files that a build needs, and that are no change to the commit."""

    @property
    def dirty(self) -> bool:
        """Whether it differs from the commit."""
        return bool(self.changed or self.untracked)

    def digest(self) -> str:
        """Equal digests mean equal checkouts."""
        root, names = self.repository.root, (*self.changed, *self.untracked, *self.extras)
        parts = {name: _state(root / name) for name in names}
        parts |= {name: inner.digest() for name, inner in self.submodules.items()}
        return combined({**parts, "": self.commit})

    def lay_over(self, checkout: Path) -> None:
        """Changes a checkout of the commit, all but its changed submodules."""
        root = self.repository.root
        for name in sorted(self.changed):
            if (checkout / name).is_dir() and not (checkout / name).is_symlink():
                shutil.rmtree(checkout / name)
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                (checkout / name).unlink()
        # Tracked files are new, and the rest keep their times. So make rebuilds any stray object
        # file that came along.
        for names, copy in (
            (self.changed, shutil.copy),
            (self.untracked, shutil.copy2),
            (self.extras, shutil.copy2),
        ):
            for name in names:
                if _is_entry(root / name) and not os.path.lexists(checkout / name):
                    (checkout / name).parent.mkdir(parents=True, exist_ok=True)
                    copy(root / name, checkout / name, follow_symlinks=False)


def working_tree(
    repository: Repository, left_out: Callable[[Path], bool] = lambda _: False
) -> Snapshot:
    """All that `git add --all` would take, less the untracked files that are `left_out`."""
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
            if not tracked and _is_entry(root / name) and not left_out(root / name)
        ],
        submodules={
            name: working_tree(Repository.around(root / name, git.setup))
            for name in changed
            if os.path.lexists(root / name / ".git") and not (root / name).is_symlink()
        },
    )


def untracked_files(repository: Repository, patterns: Sequence[str]) -> Iterator[str]:
    """Ignored ones too. A tracked file is never among them, since each side has its own."""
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


def _is_entry(path: Path) -> bool:
    """Whether it is a file or a link, and is not reached through a link."""
    return (path.is_symlink() or path.is_file()) and path.parent.resolve() == path.parent


def _state(path: Path) -> str:
    if not _is_entry(path):
        return "absent"
    content = os.readlink(path) if path.is_symlink() else file_digest(path)
    return f"{path.lstat().st_mode:o} {content}"
