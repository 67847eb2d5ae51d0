"""A per-user cache of installed tools that survives concurrent and interrupted installs."""

import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path


def root() -> Path:
    """Returns the folder that holds all cached tools."""
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(caches).absolute() / "pairbench" / "tools"


def ensure(folder: Path, install: Callable[[Path, int], None]) -> Path:
    """Returns `folder`, first calling `install(folder, lock)` unless an earlier call finished.

    Installed tools record their own path, so they cannot be staged elsewhere and renamed. A marker
    file, written last, tells a whole folder from a partial one. `install` must pass the descriptor
    `lock` to its child processes, so that one that outlives us still keeps other installers out.
    """
    marker = folder / ".complete"
    if marker.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not marker.exists():
            if folder.exists():
                shutil.rmtree(folder)
            folder.mkdir()
            install(folder, lock.fileno())
            marker.touch()
    return folder
