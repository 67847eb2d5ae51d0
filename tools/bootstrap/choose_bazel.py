"""Prints the command that starts Bazel, quoted for a shell.

Usage: choose_bazel.py FIRST_BAZEL_ARGUMENT
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import provide

_OLDEST = (7, 4)
_FIRST_UNKNOWN = (10, 0)

# Set only while a candidate is asked for its version, since it may lead back to the wrapper.
_PROBING = "_PAIRBENCH_PROBING_BAZEL"


def _conda_command(prefix: Path) -> list[str]:
    """Returns the command for a conda environment's Bazel.

    It avoids the environment's `bazel` script, which splits arguments at spaces.
    """
    return [
        str(prefix / "bin/bazel-real"),
        # Bazel's helper programs find their libraries relative to this folder.
        f"--output_user_root={prefix / 'share/bazel'}",
        f"--server_javabase={prefix / 'lib/jvm'}",
    ]


def _is_supported(bazel: str) -> bool:
    answer = subprocess.run(
        [bazel, "--version"],
        env={**os.environ, _PROBING: "1", "BAZEL_REAL": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    version = re.search(r"^bazel (\d+)\.(\d+)", answer.stdout, re.MULTILINE)
    return version is not None and _OLDEST <= (int(version[1]), int(version[2])) < _FIRST_UNKNOWN


def _users_command() -> list[str] | None:
    # Bazelisk sets BAZEL_REAL when it hands over to the wrapper.
    bazel = shutil.which(os.environ.get("BAZEL_REAL") or "bazel") or shutil.which("bazelisk")
    if bazel is None:
        return None
    prefix = Path(bazel).resolve().parent.parent
    from_conda = (prefix / "conda-meta").is_dir() and (prefix / "bin/bazel-real").exists()
    command = _conda_command(prefix) if from_conda else [bazel]
    return command if _is_supported(command[0]) else None


def _air_gapped_command() -> list[str]:
    settings = provide.CHECKOUT / "tools/build_defs/workspace.bazelrc"
    return [*_conda_command(provide.environment("bazel")), f"--bazelrc={settings}"]


def _choose() -> list[str]:
    if _PROBING in os.environ:
        # Searching again would never end, so only a Bazel that the candidate hands over will do.
        # `false` has no version, and so is not supported.
        return [os.environ.get("BAZEL_REAL") or "false"]
    choice = os.environ.get("PAIRBENCH_BAZEL") or "auto"
    if choice == "auto":
        return _users_command() or _air_gapped_command()
    if choice == "conda-forge":
        return _air_gapped_command()
    raise provide.SetupError(f"PAIRBENCH_BAZEL is {choice!r}; use 'auto' or 'conda-forge'")


if __name__ == "__main__":
    try:
        command = _choose()
    except provide.SetupError as error:
        sys.exit(f"tools/bazel: {error}")
    # Bazel takes --version only as its sole argument.
    print(shlex.join(command[:1] if sys.argv[1:] == ["--version"] else command))
