"""Keeps the sides out of a Cargo output folder that the user has set for all projects."""

import contextlib
import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from pairbench.formats.suite import Build

_TARGET = "CARGO_TARGET_DIR"
_KEYS = {
    _TARGET: "target-dir",
    "CARGO_BUILD_TARGET_DIR": "target-dir",
    "CARGO_BUILD_BUILD_DIR": "build-dir",
}
"""Cargo's variables for its output folders, and the key of each in its configuration."""


def build_variables(build: Build, checkout: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that move a shared target folder into the checkout.

    It moves only if the build will look for it there: the command reads the variable, or the binary
    is in `target`. A build that knows the shared folder by name would copy an old binary from it.
    """
    folder, command = checkout / build.directory, str(build.command)
    given = environment.get(_TARGET, "")
    follows = _is_shared(given, folder, checkout) and _TARGET in command and given not in command
    in_target = Path(build.binary or "").parts[:1] == ("target",)
    configured = "target-dir" in _shared_keys(folder, checkout, environment)
    shared = configured or bool(_shared_variables(folder, checkout, environment))
    return {_TARGET: str(folder / "target")} if follows or (in_target and shared) else {}


def run_environment(build: Build, checkout: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment in which a workload's `cargo` uses its own side's target folder."""
    folder = checkout / build.directory
    shared = _shared_variables(folder, checkout, environment)
    own = {name: value for name, value in environment.items() if name not in shared}
    keys = set(_shared_keys(folder, checkout, environment))
    if "target-dir" in keys:
        own.setdefault(_TARGET, "target")
    if "build-dir" in keys:
        own.setdefault("CARGO_BUILD_BUILD_DIR", "{workspace-root}/target")
    return own


def _shared_variables(folder: Path, checkout: Path, environment: Mapping[str, str]) -> list[str]:
    return [name for name in _KEYS if _is_shared(environment.get(name, ""), folder, checkout)]


def _shared_keys(folder: Path, checkout: Path, environment: Mapping[str, str]) -> Iterator[str]:
    """Yields the keys with which Cargo's configuration files name a shared folder."""
    home = environment.get("CARGO_HOME") or Path(environment.get("HOME") or "/", ".cargo")
    for place in (*(parent / ".cargo" for parent in (folder, *folder.parents)), Path(home)):
        for name in ("config.toml", "config"):
            with contextlib.suppress(OSError, ValueError, AttributeError, TypeError):
                table = tomllib.loads((place / name).read_text()).get("build", {})
                for key in set(_KEYS.values()):
                    if _is_shared(table.get(key, ""), place.parent, checkout):
                        yield key


def _is_shared(value: str, start: Path, checkout: Path) -> bool:
    """Returns whether a setting, whose relative path starts at `start`, leads out of the side."""
    if not value or "{workspace-" in value:
        return False
    outside = not Path(os.path.normpath(start / value)).is_relative_to(checkout.parent)
    return outside or value.startswith("{cargo-cache-home}")
