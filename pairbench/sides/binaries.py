"""Describes a side that is already built."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.formats.contract import Side, SideName
from pairbench.formats.suite import Build
from pairbench.sides.digests import combined, digests_of, file_digest, matching_files, printable
from pairbench.sides.identity import Identity, identify


@dataclass(frozen=True)
class BuiltSide:
    """A side that is ready to run."""

    record: Side
    binary: Path | None
    checkout: Path | None = None
    identity: Identity = field(default_factory=Identity)


def describe_binary(
    name: SideName, binary: Path, commit: str | None, identity: str | None, build: Build
) -> BuiltSide:
    """`identity` is a checkout folder, or any other string, which is compared as typed."""
    if not binary.is_file():
        fault = "is not a file" if binary.exists() else "does not exist"
        raise AbortError(
            "side-setup-failed",
            f"The {name} binary {printable(binary)} {fault}.",
            f"Build it, or correct --{name}-binary.",
        )
    # Path.is_dir() would raise for text that is too long to be a file name.
    checkout = Path(identity).absolute() if identity and os.path.isdir(identity) else None
    try:
        known = (
            identify(checkout, build) if checkout else Identity(printable(identity or "") or None)
        )
        record = Side(
            label=printable(binary),
            commit=commit and printable(commit),
            binary_sha256=file_digest(binary),
            runfiles_sha256=_runfiles_digest(binary),
            build_identity=known.value,
            identity_inputs=known.inputs,
        )
    except (OSError, ValueError) as error:
        raise AbortError(
            "side-setup-failed", f"Cannot read the {name} side: {error}.", "Check that file."
        ) from error
    return BuiltSide(record, binary.absolute(), checkout, known)


def check_identity_patterns(build: Build, sides: tuple[BuiltSide, BuiltSide]) -> None:
    """A misspelled pattern would make any two builds look alike."""
    base, head = (side.checkout for side in sides)
    for pattern in build.identity if base and head else ():
        if not any(any(matching_files(root, pattern)) for root in (base, head) if root):
            raise AbortError(
                "side-setup-failed",
                f"The identity pattern {pattern!r} matches no file in either checkout.",
                "Correct [build] identity in the suite.",
            )


def check_unchanged(name: SideName, side: BuiltSide) -> None:
    """A path under bazel-bin, for one, leads to another file after the next build."""
    if side.binary and not (
        side.binary.is_file() and file_digest(side.binary) == side.record.binary_sha256
    ):
        raise AbortError(
            "side-setup-failed",
            f"The {name} binary {printable(side.binary)} changed while it was measured.",
            "Measure a copy, or let the build finish first.",
        )


def _runfiles_digest(binary: Path) -> str | None:
    """A py_binary or sh_binary is only a stub: the program is in its runfiles."""
    for path in (binary, binary.resolve()):
        root = path.with_name(f"{path.name}.runfiles")
        if root.is_dir():
            # The manifest holds absolute paths, and Python writes its caches as it runs.
            files = (
                file
                for file in matching_files(root, ".")
                if file != root / "MANIFEST" and file.parent.name != "__pycache__"
            )
            return combined(digests_of(root, files))
    return None
