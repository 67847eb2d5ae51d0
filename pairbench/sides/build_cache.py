"""The folders in which sides are built, kept in the user's cache for the next measurement."""

import contextlib
import fcntl
import itertools
import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.sides.digests import combined, printable
from pairbench.temporary import remove_tree

KEPT = 8
FRESH_SECONDS = 24 * 3600
"""A compiler can be replaced unseen, and the new one must not pass for a change of code."""

_RECORD = "built.json"
_SLOT = re.compile(r"[0-9a-f]{20}")
# What differs between two shells or two CI steps, and no build's output depends on.
_PASSING = re.compile(
    r"_|(OLD)?PWD|SHLVL|LINES|COLUMNS|DISPLAY|WINDOWID|STY|INVOCATION_ID|JOURNAL_STREAM"
    r"|(TERM|TMUX|SSH_|DBUS_|XDG_SESSION_|VSCODE_|GITHUB_|RUNNER_|ACTIONS_).*|PAIRBENCH_DEADLINE"
)


def environment_digest(environment: Mapping[str, str]) -> str:
    """A digest of what a build may depend on, besides its checkout and its command."""
    facts = {name: value for name, value in environment.items() if not _PASSING.fullmatch(name)}
    for folder in filter(os.path.isabs, os.get_exec_path(environment)):
        with contextlib.suppress(OSError):  # Installing a program changes its folder's time.
            facts[f"={folder}"] = str(os.stat(folder).st_mtime_ns)
    return combined(facts)


class BuildCache:
    """All slots' paths have one length."""

    def __init__(self, environment: Mapping[str, str], claims: contextlib.ExitStack) -> None:
        """Closing `claims` gives the slots back."""
        self._claims = claims
        home = environment.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self.root = Path(home, "pairbench/builds").resolve()
        self.in_use = False

    def claim(self, key: str) -> Path:
        """A slot for this digest that neither the other side nor another process is using."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.in_use = True
            for number in itertools.count():
                slot = self.root / f"{key[:16]}{number:04x}"
                slot.mkdir(exist_ok=True)
                if _lock(slot, self._claims):
                    slot.touch()
                    break
        except OSError as error:
            raise AbortError(
                "environment-incomplete",
                f"Cannot use {printable(self.root)} for checkouts: {error.strerror}.",
                "Point XDG_CACHE_HOME at a folder that you can write to.",
            ) from error
        return slot

    def empty(self, slot: Path) -> None:
        """Makes a claimed slot ready for a new checkout."""
        (slot / _RECORD).unlink(missing_ok=True)
        remove_leftovers(list(slot.iterdir()))

    def make_room(self) -> None:
        """Removes all but the slots that were used last."""
        used = {}
        for slot in self.root.iterdir():
            with contextlib.suppress(FileNotFoundError):
                used[slot] = slot.stat().st_mtime
        slots = sorted((s for s in used if _SLOT.fullmatch(s.name)), key=used.__getitem__)
        for slot in slots[:-KEPT]:
            with contextlib.ExitStack() as held, contextlib.suppress(OSError):
                if _lock(slot, held):
                    (slot / _RECORD).unlink(missing_ok=True)
                    remove_tree(slot)


def remove_leftovers(paths: Sequence[Path]) -> None:
    """From a claimed slot. What stayed there would be taken for a part of the build."""
    for path in paths:
        try:
            remove_tree(path)
        except OSError as error:
            raise AbortError(
                "environment-incomplete",
                f"Cannot remove {printable(path)}, which an earlier run left: {error.strerror}.",
                "Remove it yourself. A container may have written there as another user.",
            ) from error


def record_build(slot: Path, binary: Path | None, seal: str) -> None:
    """Marks a build as finished. `seal` is a digest of it."""
    (slot / _RECORD).write_text(json.dumps([binary and str(binary), seal]))


def recorded_build(slot: Path) -> tuple[Path | None, str] | None:
    """What `record_build` was given, unless that is too long ago."""
    path = slot / _RECORD
    with contextlib.suppress(FileNotFoundError, ValueError):
        if 0 <= time.time() - path.stat().st_mtime < FRESH_SECONDS:
            binary, seal = json.loads(path.read_text())
            return binary and Path(binary), seal
    return None


def _lock(slot: Path, holder: contextlib.ExitStack) -> bool:
    with contextlib.suppress(BlockingIOError, FileNotFoundError):
        handle = os.open(slot, os.O_RDONLY)
        holder.callback(os.close, handle)
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(handle), slot.stat())  # It may just have been removed.
    return False
