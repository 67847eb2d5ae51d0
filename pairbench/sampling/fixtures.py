"""Writes fixtures: pairs of folder trees that are the same on every machine."""

import contextlib
import fcntl
import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import PairbenchError
from pairbench.formats.suite import FixtureSpec
from pairbench.sampling.fixture_marker import FINISHED, UNFINISHED, write_marker
from pairbench.sampling.fixture_plan import (
    FILE_MODE,
    FOLDER_MODE,
    FOLDER_TIME,
    ROOTS,
    VERSION,
    Differences,
    File,
    Plan,
    Root,
)
from pairbench.sampling.fixture_removal import remove_fixture

__all__ = ["VERSION", "Differences", "Fixture", "differences", "write_fixture"]

_STEPS_PER_CHECK = 512
_BYTES_PER_CHECK = 4 << 20


@dataclass(frozen=True)
class Fixture:
    """The two roots, and a SHA-256 over the version and all names, bytes, modes and times."""

    left: Path
    right: Path
    identity: str


def differences(spec: FixtureSpec) -> Differences:
    """How the fixture's right root differs from its left one."""
    return Plan(spec).differences()


def write_fixture(
    spec: FixtureSpec, directory: Path, check: Callable[[], None] = lambda: None
) -> Fixture:
    """Writes `directory`/left and `directory`/right.

    The folder must be missing or empty, or hold only an earlier fixture, which is replaced.
    `check` is called every few hundred files or few MiB. It may raise to stop the work, and a
    later call can write over what is left.
    """
    pacer = _Pacer(check)
    try:
        with _claimed(directory):
            remove_fixture(directory, pacer.advance)
            write_marker(directory / UNFINISHED, spec)
            writer = _Writer(Plan(spec), directory, pacer.advance)
            for root in ROOTS:
                writer.write_root(root)
            (directory / UNFINISHED).rename(directory / FINISHED)
    except OSError as error:
        if error.errno is None:  # Not the system's: `check` may raise TimeoutError.
            raise
        place = f" ({error.filename})" if error.filename not in (None, str(directory)) else ""
        raise PairbenchError(
            f"Cannot write a fixture into {directory}: {error.strerror}{place}."
        ) from error
    return Fixture(directory / "left", directory / "right", writer.identity)


@contextlib.contextmanager
def _claimed(directory: Path) -> Iterator[None]:
    """Creates the folder if it is missing, and keeps other writers out of it."""
    if directory.is_symlink():
        raise PairbenchError(
            f"Will not write a fixture into {directory}: it is a symbolic link. "
            "Name the folder itself."
        )
    if directory.exists() and not directory.is_dir():
        raise PairbenchError(f"Will not write a fixture into {directory}: it is not a folder.")
    directory.mkdir(parents=True, exist_ok=True)
    with _opened(directory) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise PairbenchError(
                f"Another process is writing a fixture into {directory}."
            ) from error
        except OSError:
            pass  # Some network file systems cannot lock a folder, and are fine for one writer.
        yield


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


class _Pacer:
    """Calls `check` at the first step, and then after each bounded amount of work."""

    def __init__(self, check: Callable[[], None]) -> None:
        self._check = check
        self._steps_left = 0
        self._bytes_left = 0

    def advance(self, size: int) -> None:
        self._steps_left -= 1
        self._bytes_left -= size
        if self._steps_left <= 0 or self._bytes_left <= 0:
            self._steps_left, self._bytes_left = _STEPS_PER_CHECK, _BYTES_PER_CHECK
            self._check()


class _Writer:
    """Puts a plan on disk, and hashes all that it writes."""

    def __init__(self, plan: Plan, directory: Path, advance: Callable[[int], None]) -> None:
        self._plan = plan
        self._directory = directory
        self._advance = advance
        self._hash = hashlib.sha256(f"pairbench fixture {VERSION}\n".encode())

    @property
    def identity(self) -> str:
        return self._hash.hexdigest()

    def write_root(self, root: Root) -> None:
        folders = [self._make_folder(root)]
        for folder in self._plan.folders:
            folders.append(self._make_folder(f"{root}/{folder.path}"))
            # Opening files by descriptor saves resolving a deep path for each.
            with _opened(folders[-1]) as descriptor:
                for slot in folder.slots:
                    self._write_file(descriptor, self._plan.file(root, slot))
        # Last, because adding an entry changes a folder's time.
        for path in folders:
            os.utime(path, (FOLDER_TIME, FOLDER_TIME))

    def _make_folder(self, relative: str) -> Path:
        self._hash.update(f"folder {relative} {FOLDER_MODE:o} {FOLDER_TIME}\n".encode())
        path = self._directory / relative
        path.mkdir(FOLDER_MODE)
        path.chmod(FOLDER_MODE)  # The umask applies to mkdir's mode.
        self._advance(0)
        return path

    def _write_file(self, folder: int, file: File) -> None:
        self._hash.update(f"file {file.name} {FILE_MODE:o} {file.time} {file.size}\n".encode())
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        descriptor = os.open(file.name, flags, FILE_MODE, dir_fd=folder)
        try:
            os.fchmod(descriptor, FILE_MODE)
            for chunk in file.chunks():
                self._hash.update(chunk)
                written = 0
                while written < len(chunk):
                    written += os.write(descriptor, chunk[written:])
                self._advance(written)
            os.utime(descriptor, (file.time, file.time))
        finally:
            os.close(descriptor)
        self._advance(0)
