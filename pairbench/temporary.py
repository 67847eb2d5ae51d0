"""Temporary folders that a later pairbench process removes if their owner was killed."""

import contextlib
import errno
import fcntl
import fnmatch
import itertools
import math
import os
import re
import secrets
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

_PREFIX = "pairbench-"
_DIGITS = 12
_NAME_PATTERN = _PREFIX + "[0-9a-f]" * _DIGITS
# The suffix of a file beside each folder. Its owner keeps it locked until it ends, in whatever way.
_LOCK_SUFFIX = ".lock"
_MAX_CLEANUP_SECONDS = 10.0


@contextlib.contextmanager
def temporary_folder(
    parent: Path | None = None, *, cleanup_seconds: float = math.inf
) -> Iterator[Path]:
    """Yields a new private folder in `parent`, and removes it afterwards.

    It first spends up to `cleanup_seconds` on removing the folders that killed processes left.
    """
    parent = Path(parent or tempfile.gettempdir()).resolve()
    _remove_abandoned(parent, time.monotonic() + min(cleanup_seconds, _MAX_CLEANUP_SECONDS))
    lock = parent / f"{_PREFIX}{secrets.token_hex(_DIGITS // 2)}{_LOCK_SUFFIX}"
    try:
        with lock.open("xb") as file:
            with contextlib.suppress(OSError):  # Without locks, no folder counts as abandoned.
                fcntl.flock(file, fcntl.LOCK_EX)
            lock.with_suffix("").mkdir(0o700)
            yield lock.with_suffix("")
    finally:
        with contextlib.suppress(OSError):
            try:
                _remove_with_lock(lock)
            except KeyboardInterrupt:
                with contextlib.suppress(OSError):
                    _remove_with_lock(lock)
                raise


def lasting_folder() -> Path:
    """Returns a folder among the temporary ones that is this user's alone, and is kept.

    Its name can be guessed, so one that another user has made or could write to is passed over.
    """
    parent = Path(tempfile.gettempdir()).resolve()
    for number in itertools.count():
        folder = parent / f"{_PREFIX}cache-{os.geteuid()}-{number}"
        with contextlib.suppress(FileExistsError):
            folder.mkdir(0o700)
            break
        found = folder.lstat()
        is_private = found.st_uid == os.geteuid() and not found.st_mode & 0o077
        if stat.S_ISDIR(found.st_mode) and is_private:
            break
    return folder


def is_temporary(name: str) -> bool:
    """Returns whether this is the name of a temporary folder, or of its lock file."""
    return fnmatch.fnmatchcase(name.removesuffix(_LOCK_SUFFIX), _NAME_PATTERN)


def remove_tree(root: Path, check: Callable[[], None] = lambda: None) -> None:
    """Removes a file, or a folder with all that it holds, even if that is read-only.

    It follows no link, and raises OSError if something is mounted in the folder. `check` is called
    before each file in the folder is removed, and may raise to stop the work.
    """
    folders = [os.fspath(root)] if root.is_dir() and not root.is_symlink() else []
    if not folders:
        root.unlink(missing_ok=True)
    elif _holds_a_mount(root):
        raise OSError(errno.EBUSY, "Something is mounted in it", os.fspath(root))
    for folder in folders:
        with contextlib.suppress(PermissionError):  # A container may have made it as root.
            os.chmod(folder, 0o700)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            else:
                check()
                os.unlink(entry)
    for folder in reversed(folders):
        os.rmdir(folder)


def _remove_abandoned(parent: Path, until: float) -> None:
    def check() -> None:
        if time.monotonic() > until:
            raise TimeoutError

    for lock in parent.glob(_NAME_PATTERN + _LOCK_SUFFIX):
        with contextlib.suppress(OSError):
            found = lock.lstat()
            if stat.S_ISREG(found.st_mode) and found.st_uid == os.geteuid():
                with lock.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove_with_lock(lock, check)


def _remove_with_lock(lock: Path, check: Callable[[], None] = lambda: None) -> None:
    remove_tree(lock.with_suffix(""), check)
    lock.unlink()


def _holds_a_mount(folder: Path) -> bool:
    """Returns whether something is mounted at or below the folder.

    A setup hook may have mounted the user's data there, and had no teardown.
    """
    table = Path("/proc/self/mounts")
    # The kernel writes these four characters in octal.
    escaped = re.sub(rb"[ \t\n\\]", lambda c: b"\\%03o" % c[0][0], os.fsencode(folder.resolve()))
    return table.exists() and bool(re.search(b" %b[/ ]" % re.escape(escaped), table.read_bytes()))
