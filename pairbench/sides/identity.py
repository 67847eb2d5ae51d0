"""Computes a build identity: a hash over the build arguments and the files that decide the build.

It is conservative. Files are hashed as they are, so even a comment changes it.
"""

import hashlib
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from pairbench.formats.contract import BuildIdentities
from pairbench.formats.suite import Build
from pairbench.sides import bazel_files
from pairbench.sides.digests import combined, digests_of, matching_files

_ARGUMENTS = "the build arguments"


@dataclass(frozen=True)
class Identity:
    """A side's build identity and its parts. `Identity()` means that it is unknown."""

    value: str | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    """The digest of the arguments and of each file that went into `value`."""
    parts: BuildIdentities = field(default_factory=BuildIdentities)
    """Separate digests of the settings and of the toolchain."""


def build_arguments(build: Build) -> list[str]:
    """Returns the arguments of the build command, or none if nothing is built."""
    if build.target:
        return ["bazel", "build", *build.arguments, build.target]
    return ["sh", "-c", build.command] if isinstance(build.command, str) else build.command or []


def identify(checkout: Path, build: Build) -> Identity:
    """Returns a checkout's identity, from the suite's identity files and any of Bazel's.

    With no such files the identity is unknown, since equal arguments alone prove too little.
    They do suffice if nothing is built, or if the suite says that no file matters.
    """
    root = checkout.resolve()
    arguments = shlex.join(build_arguments(build))
    files = {file for pattern in build.identity for file in matching_files(root, pattern)}
    runs_bazel = re.search(r"\bbazel(isk)?\b", arguments) or not build.identity
    uses_bazel = root / ".bazelrc" in files or (runs_bazel and bazel_files.is_workspace(root))
    unbuilt = build.files and not (build.command or build.binary or build.target)
    if not (uses_bazel or unbuilt or "identity" in build.model_fields_set):
        return Identity()

    toolchain = {}
    if uses_bazel:
        files |= bazel_files.settings_files(root)
        toolchain = digests_of(root, bazel_files.toolchain_files(root, arguments))
    settings = {_ARGUMENTS: hashlib.sha256(arguments.encode()).hexdigest()}
    settings |= digests_of(root, files)
    parts = BuildIdentities(
        settings=combined(settings), toolchain=combined(toolchain) if uses_bazel else None
    )
    return Identity(combined(settings | toolchain), settings | toolchain, parts)
