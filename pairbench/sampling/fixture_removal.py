"""Removes an earlier fixture, after proving that the folder holds nothing else."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from pairbench.errors import PairbenchError
from pairbench.sampling.fixture_marker import FINISHED, UNFINISHED, read_marker
from pairbench.sampling.fixture_plan import ROOTS, File, Folder, Plan, Root


class ForeignContentError(PairbenchError):
    """The folder holds something that the generator did not write."""

    def __init__(self, directory: Path, path: str | Path, problem: str) -> None:
        super().__init__(
            f"Will not write a fixture into {directory}: {os.path.relpath(path, directory)} "
            f"{problem}. Choose a new or empty folder, or empty this one yourself."
        )


def remove_fixture(directory: Path, advance: Callable[[int], None]) -> None:
    """Empties a folder that holds a fixture, or part of one, and otherwise changes nothing.

    `advance` is told of each step of work, with the number of bytes that it read.
    """
    marker = _find_marker(directory)
    if marker is None:
        with os.scandir(directory) as entries:
            for entry in entries:
                raise _stranger(directory, entry)
        return
    is_finished = marker.name == FINISHED
    # A full disk can stop the writer between creating the marker and filling it.
    if is_finished or marker.stat().st_size or list(directory.iterdir()) != [marker]:
        spec = read_marker(marker)
        if spec is None:
            problem = "was edited, or is from another version of the generator"
            raise ForeignContentError(directory, marker, problem)
        earlier = _EarlierFixture(directory, Plan(spec), is_finished, advance)
        earlier.verify(marker.name)
        earlier.delete()
    # Last, so that an interrupted removal still leaves a fixture that can be recognised.
    marker.unlink()


def _find_marker(directory: Path) -> Path | None:
    markers = (directory / FINISHED, directory / UNFINISHED)
    return next((path for path in markers if path.is_file() and not path.is_symlink()), None)


def _stranger(directory: Path, entry: os.DirEntry[str]) -> ForeignContentError:
    problem = "is a symbolic link" if entry.is_symlink() else "is not part of a generated fixture"
    return ForeignContentError(directory, entry.path, problem)


class _EarlierFixture:
    """A fixture on disk. Files may be missing, since replacing those loses nothing."""

    def __init__(
        self, directory: Path, plan: Plan, is_finished: bool, advance: Callable[[int], None]
    ) -> None:
        self._directory = directory
        self._plan = plan
        self._is_finished = is_finished
        self._advance = advance

    def verify(self, marker_name: str) -> None:
        """Raises at the first entry that the plan does not account for, byte for byte."""
        with os.scandir(self._directory) as entries:
            for entry in entries:
                is_root = entry.name in ROOTS and entry.is_dir(follow_symlinks=False)
                if not is_root and entry.name != marker_name:
                    raise _stranger(self._directory, entry)
        for root in ROOTS:
            if (self._directory / root).exists():
                self._verify_root(root)

    def delete(self) -> None:
        """Deletes by planned name, so that a file added since `verify` survives too."""
        for root in ROOTS:
            for folder in reversed(self._plan.folders):
                path = self._directory / root / folder.path
                for slot in folder.slots:
                    (path / self._plan.file(root, slot).name).unlink(missing_ok=True)
                    self._advance(0)
                with contextlib.suppress(FileNotFoundError):
                    path.rmdir()
            with contextlib.suppress(FileNotFoundError):
                (self._directory / root).rmdir()

    def _verify_root(self, root: Root) -> None:
        planned = {folder.path: folder for folder in self._plan.folders}
        pending = [Folder("", range(0))]
        while pending:
            folder = pending.pop()
            place = self._directory / root / folder.path
            with os.scandir(place) as entries:
                for entry in entries:
                    file = self._plan.file_named(root, folder, entry.name)
                    path = f"{folder.path}/{entry.name}".removeprefix("/")
                    if file and entry.is_file(follow_symlinks=False):
                        if not self._is_unedited(place / entry.name, file):
                            raise ForeignContentError(self._directory, entry.path, "was edited")
                    elif path in planned and entry.is_dir(follow_symlinks=False):
                        pending.append(planned[path])
                    else:
                        raise _stranger(self._directory, entry)
                    self._advance(0)

    def _is_unedited(self, path: Path, file: File) -> bool:
        # Content decides, since an editor can keep a file's size and time.
        with path.open("rb") as stream:
            for expected in file.chunks():
                found = stream.read(len(expected))
                if found != expected:
                    # An interrupted writer leaves a file that is right as far as it goes.
                    return not self._is_finished and expected.startswith(found)
                self._advance(len(found))
            return not stream.read(1)
