"""Keeps the folders in which sides are built, so that a later measurement can reuse a build."""

import contextlib
import fcntl
import functools
import itertools
import os
import pwd
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.sides.build_record import forget_build
from pairbench.sides.digests import combined
from pairbench.temporary import lasting_folder, remove_tree
from pairbench.text import printable

KEPT = 8

_FOLDER_NAME = re.compile(r"[0-9a-f]{20}")
# These variables differ between two shells or two CI steps, and no build's output depends on them.
_IRRELEVANT = re.compile(
    r"_|(OLD)?PWD|SHLVL|LINES|COLUMNS|DISPLAY|WINDOWID|STY|INVOCATION_ID|JOURNAL_STREAM"
    r"|(TERM|TMUX|SSH_|DBUS_|XDG_SESSION_|VSCODE_|GITHUB_|RUNNER_|ACTIONS_).*|PAIRBENCH_DEADLINE"
)


def environment_digest(environment: Mapping[str, str]) -> str:
    """Returns a digest of the variables and the installed programs that a build may depend on."""
    inputs = {name: value for name, value in environment.items() if not _IRRELEVANT.fullmatch(name)}
    for folder in filter(os.path.isabs, os.get_exec_path(environment)):
        with contextlib.suppress(OSError):  # Installing a program changes its folder's time.
            inputs[f"={folder}"] = str(os.stat(folder).st_mtime_ns)
    return combined(inputs)


class BuildCache:
    """A cache of build folders, each of which holds a checkout, its build log and its record.

    Their paths have equal length, so that neither side gets longer arguments.
    """

    def __init__(self, environment: Mapping[str, str], claims: contextlib.ExitStack) -> None:
        """Creates nothing yet. Closing `claims` unlocks what was claimed."""
        self._environment, self._claims = environment, claims
        self.in_use = False

    @functools.cached_property
    def root(self) -> Path:
        """The folder of the cache: in the user's cache folder, or else in a temporary one."""
        if own := _users_cache(self._environment):
            return own.resolve()
        return lasting_folder() / "builds"

    def claim(self, key: str) -> Path:
        """Locks and returns a folder for the digest `key` that no other side or process holds."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.in_use = True
            for number in itertools.count():
                folder = self.root / f"{key[:16]}{number:04x}"
                folder.mkdir(exist_ok=True)
                if _lock(folder, self._claims):
                    folder.touch()
                    break
        except OSError as error:
            raise AbortError(
                "environment-incomplete",
                f"Cannot use {printable(self.root)} for checkouts: {error.strerror}.",
                "Point XDG_CACHE_HOME at a folder that you can write to.",
            ) from error
        return folder

    def empty(self, folder: Path) -> None:
        """Empties a claimed folder, for a new checkout."""
        forget_build(folder)
        remove_leftovers(list(folder.iterdir()))

    def make_room(self) -> None:
        """Removes the unclaimed folders that are not among the `KEPT` most recently used."""
        last_used = {}
        for folder in self.root.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if _FOLDER_NAME.fullmatch(folder.name):
                    last_used[folder] = folder.stat().st_mtime
        for folder in sorted(last_used, key=last_used.__getitem__)[:-KEPT]:
            with contextlib.ExitStack() as held, contextlib.suppress(OSError):
                if _lock(folder, held):
                    forget_build(folder)
                    remove_tree(folder)


def _users_cache(environment: Mapping[str, str]) -> Path | None:
    """Returns the cache's usual place, or None if the user has no home folder to write it to.

    A relative XDG_CACHE_HOME is ignored, as its specification says.
    """
    if os.path.isabs(named := environment.get("XDG_CACHE_HOME", "")):
        return Path(named, "pairbench/builds")
    home = environment.get("HOME", "")
    with contextlib.suppress(KeyError):
        home = home or pwd.getpwuid(os.getuid()).pw_dir
    if not (os.path.isabs(home) and os.path.isdir(home)):
        return None
    cache = Path(home, ".cache/pairbench/builds")
    nearest = next(filter(os.path.lexists, (cache, *cache.parents)))
    return cache if os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK) else None


def remove_leftovers(paths: Sequence[Path]) -> None:
    """Removes paths from a claimed folder, or aborts: they would pass for part of the build."""
    for path in paths:
        try:
            remove_tree(path)
        except OSError as error:
            raise AbortError(
                "environment-incomplete",
                f"Cannot remove {printable(path)}, which an earlier run left: {error.strerror}.",
                "Remove it yourself. A container may have written there as another user.",
            ) from error


def _lock(folder: Path, holder: contextlib.ExitStack) -> bool:
    """Tries to lock a folder until `holder` is closed, and returns whether it succeeded."""
    with contextlib.suppress(BlockingIOError, FileNotFoundError):
        handle = os.open(folder, os.O_RDONLY)
        holder.callback(os.close, handle)
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(handle), folder.stat())  # It may just have been removed.
    return False
