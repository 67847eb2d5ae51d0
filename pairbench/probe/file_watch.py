"""Sees which files are opened or executed below some folders, through inotify.

inotify needs no privilege. It does not say which process opened a file, and it slows opening a
little, so no timed run is made under a watch.
"""

import collections
import contextlib
import ctypes
import errno
import os
import struct
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

# The flags of <sys/inotify.h>.
_OPEN, _MOVED_TO, _CREATE, _OVERFLOW, _IGNORED = 0x20, 0x80, 0x100, 0x4000, 0x8000
_ONLY_FOLDER, _ADD_TO_MASK, _IS_FOLDER = 0x1000000, 0x20000000, 0x40000000
_EVENT = struct.Struct("iIII")
_MOST_FOLDERS = 100_000
_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_READ_INTERVAL_SECONDS = 0.005
"""The kernel keeps 16,384 events by default, which is more than a program can cause in this."""


class UnwatchedError(Exception):
    """Some opened files may have gone unseen. The message says why, for the middle of a line."""


class FileWatch(contextlib.AbstractContextManager["FileWatch"]):
    """A watch on folders, with all below them but `.git`. Links to folders are not followed.

    A folder that is made later is watched a moment after, so its first files can go unseen.
    """

    def __init__(self, roots: Iterable[Path] = ()) -> None:
        """Starts to watch. If that cannot be done, it is `take` that raises."""
        self._folders: dict[int, str] = {}
        self._opened: dict[tuple[str, bytes], None] = {}
        self._fault: str | None = None
        self._overflowed = False
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._reader = threading.Thread(target=self._keep_reading, daemon=True)
        try:
            # Half of the user's watches are left to other programs.
            self._room = min(int(_WATCH_LIMIT.read_text()) // 2, _MOST_FOLDERS)
            self._libc = ctypes.CDLL(None, use_errno=True)
            self._handle = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        except OSError:
            self._handle = -1
        if self._handle < 0:
            self._fault = "this system gives no access to inotify"
            return
        self._reader.start()
        for root in roots:
            self.add(root)

    def __exit__(self, *_: object) -> None:
        if self._handle >= 0:
            self._closed.set()
            self._reader.join()
            os.close(self._handle)

    def add(self, root: Path, *, recursive: bool = True) -> None:
        """Watches one more folder. Its files are reported under its real path."""
        waiting = collections.deque([os.path.realpath(root)])
        while waiting and not self._fault:
            folder = waiting.popleft()
            if self._watch(folder, recursive) and recursive:
                with contextlib.suppress(OSError), os.scandir(folder) as entries:
                    waiting += (
                        entry.path
                        for entry in entries
                        if entry.name != ".git" and entry.is_dir(follow_symlinks=False)
                    )

    def take(self) -> list[Path]:
        """Returns the files opened since the last call, in order. Raises `UnwatchedError`."""
        with self._lock:
            self._read()
            opened, self._opened = self._opened, {}
            overflowed, self._overflowed = self._overflowed, False
        if self._fault or overflowed:
            raise UnwatchedError(self._fault or "files were opened faster than inotify reports")
        return [Path(folder, os.fsdecode(name)) for folder, name in opened]

    def forget(self) -> None:
        """Drops what was seen so far."""
        with contextlib.suppress(UnwatchedError):
            self.take()

    def _watch(self, folder: str, follow_new: bool) -> bool:
        mask = _OPEN | _ONLY_FOLDER | (_CREATE | _MOVED_TO if follow_new else 0) | _ADD_TO_MASK
        with self._lock:
            number = self._libc.inotify_add_watch(self._handle, os.fsencode(folder), mask)
            full = number < 0 and ctypes.get_errno() == errno.ENOSPC
            if number >= 0:
                self._folders[number] = folder
            if full or len(self._folders) > self._room:
                self._fault = f"there are more folders than the {len(self._folders):,} it may watch"
        return bool(number >= 0)

    def _keep_reading(self) -> None:
        while not self._closed.wait(_READ_INTERVAL_SECONDS):
            self._read()

    def _read(self) -> None:
        with self._lock:
            for number, mask, name in self._events():
                folder = self._folders.get(number)
                self._overflowed |= bool(mask & _OVERFLOW)
                if folder is None:
                    continue
                if mask == _OPEN:
                    self._opened[folder, name] = None
                elif mask & _IS_FOLDER and mask & (_CREATE | _MOVED_TO) and name != b".git":
                    self.add(Path(folder, os.fsdecode(name)))
                elif mask & _IGNORED:
                    del self._folders[number]

    def _events(self) -> Iterator[tuple[int, int, bytes]]:
        with contextlib.suppress(BlockingIOError):
            while self._handle >= 0:
                data, place = os.read(self._handle, 1 << 20), 0
                while place < len(data):
                    number, mask, _, size = _EVENT.unpack_from(data, place)
                    place += _EVENT.size + size
                    yield number, mask, data[place - size : place].rstrip(b"\0")
