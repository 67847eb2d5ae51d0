"""Records what a finished build left, so that it can be checked before it is reused."""

import contextlib
import json
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

_FILE_NAME = "built.json"
# Builds expire, since a compiler can be replaced unseen and must not pass for a change of code.
_MAX_AGE_SECONDS = 24 * 3600


class BuildRecord(NamedTuple):
    """The state of a build when it finished. It is stored beside the checkout."""

    binary: str | None
    digest: str
    """A digest of the binary, its runfiles and the build identity."""
    contents: dict[str, str]
    """The mode, size and time of each file in the checkout, and its folders, by path."""
    overlaid: list[str]
    """The files that the overlay added, replaced or removed."""
    read: list[str] | None
    """The sources that the build opened, or None if that is unknown."""
    made: list[str]
    """The files that the build wrote in the checkout, apart from installed packages."""
    made_binary: bool
    """Whether the binary is a compiled program, which the checkout lacked before the build."""
    outside: dict[str, list[str]]
    """The states of the programs and libraries outside the checkout that the side runs."""

    def added_paths(self, checkout: Path) -> list[Path] | None:
        """Returns the paths added since the build, or None if any was changed or removed."""
        try:
            now = dict(contents_of(checkout))
        except OSError:
            return None
        if not self.contents.items() <= now.items():
            return None
        added = now.keys() - self.contents.keys()
        return [checkout / name for name in added if os.path.dirname(name) not in added]


def record_build(checkout: Path, record: BuildRecord) -> None:
    """Stores the record of a finished build, which allows its reuse."""
    checkout.with_name(_FILE_NAME).write_text(json.dumps(record))


def recorded_build(checkout: Path) -> BuildRecord | None:
    """Returns the record of a checkout's build, or None if there is none or it has expired."""
    path = checkout.with_name(_FILE_NAME)
    with contextlib.suppress(FileNotFoundError, TypeError, ValueError):
        if 0 <= time.time() - path.stat().st_mtime < _MAX_AGE_SECONDS:
            return BuildRecord(*json.loads(path.read_text()))
    return None


def forget_build(folder: Path) -> None:
    """Deletes a build folder's record, so that a half-removed build is never reused."""
    (folder / _FILE_NAME).unlink(missing_ok=True)


def written_since(before: Mapping[str, str], contents: Mapping[str, str]) -> Iterator[str]:
    """Yields the files that are new or have another size or time. A change of mode is no write."""
    for name, state in contents.items():
        if state.split()[1:] != before.get(name, "").split()[1:]:
            yield name


def contents_of(folder: str | Path, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yields each entry's path and state, except in `.git`, which git may tidy at any time."""
    for entry in list(os.scandir(folder)):
        if entry.name == ".git":
            continue
        if entry.is_dir(follow_symlinks=False):
            yield prefix + entry.name, "folder"
            if os.access(entry, os.R_OK | os.X_OK):
                yield from contents_of(entry.path, f"{prefix}{entry.name}/")
        else:
            stat = entry.stat(follow_symlinks=False)
            yield prefix + entry.name, f"{stat.st_mode:o} {stat.st_size} {stat.st_mtime_ns}"
