"""What a build left in its checkout, so that no run's files reach a later measurement."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

_LISTING = "contents.json"
_FOLDER = "folder"


def record_contents(checkout: Path) -> None:
    """Beside the checkout."""
    checkout.with_name(_LISTING).write_text(json.dumps(dict(_entries(checkout))))


def strays(checkout: Path) -> list[Path] | None:
    """What was added since the build. None if anything was changed or removed."""
    try:
        built = json.loads(checkout.with_name(_LISTING).read_text())
        now = dict(_entries(checkout))
    except (OSError, ValueError):
        return None
    if any(now.get(name) != state for name, state in built.items()):
        return None
    added = now.keys() - built.keys()
    return [checkout / name for name in added if os.path.dirname(name) not in added]


def _entries(folder: str | Path, prefix: str = "") -> Iterator[tuple[str, str]]:
    """git may tidy its own folder at any time."""
    for entry in list(os.scandir(folder)):
        if entry.name == ".git":
            continue
        if entry.is_dir(follow_symlinks=False):
            yield prefix + entry.name, _FOLDER
            if os.access(entry, os.R_OK | os.X_OK):
                yield from _entries(entry.path, f"{prefix}{entry.name}/")
        else:
            stat = entry.stat(follow_symlinks=False)
            yield prefix + entry.name, f"{stat.st_mode:o} {stat.st_size} {stat.st_mtime_ns}"
