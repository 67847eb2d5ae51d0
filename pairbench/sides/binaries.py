"""Describes a side that is already built."""

import os
import re
from collections.abc import Iterator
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
    name: SideName,
    binary: Path,
    commit: str | None,
    identity: str | None,
    build: Build,
    flag: str | None = None,
) -> BuiltSide:
    """`identity` is a checkout folder, or any other string, which is compared as typed."""
    if not binary.is_file():
        fault = "is not a file" if binary.exists() else "does not exist"
        raise AbortError(
            "side-setup-failed",
            f"The {name} binary {printable(binary)} {fault}.",
            f"Build it, or correct {flag or f'--{name}-binary'}.",
        )
    # Path.is_dir() would raise for text that is too long to be a file name.
    checkout = Path(identity).absolute() if identity and os.path.isdir(identity) else None
    record = Side(
        label=printable(binary),
        commit=commit and printable(commit),
        build_identity=None if checkout else printable(identity or "") or None,
    )
    return describe(name, record, binary.absolute(), checkout, build)


def describe(
    name: SideName, record: Side, binary: Path | None, checkout: Path | None, build: Build
) -> BuiltSide:
    """Adds the digests to what is known of a side, and the identity if it has a checkout."""
    try:
        known, files = Identity(record.build_identity), {}
        if checkout:
            root = checkout / build.directory
            known = identify(root, build)
            files = digests_of(root, (f for p in build.files for f in _program_files(root, p)))
        files |= _runfiles(binary) if binary else {}
        others = combined(files) if files else None
        facts = {
            "binary_sha256": file_digest(binary) if binary else others,
            "runfiles_sha256": others if binary else None,
            "compilation_mode": _compilation_mode(binary) if binary else None,
            "build_identity": known.value,
            "identity_inputs": known.inputs,
        }
    except (OSError, ValueError) as error:
        raise AbortError(
            "side-setup-failed", f"Cannot read the {name} side: {error}.", "Check that file."
        ) from error
    return BuiltSide(record.model_copy(update=facts), binary, checkout, known)


def check_identity_patterns(build: Build, sides: tuple[BuiltSide, BuiltSide]) -> None:
    """A misspelled pattern would make any two builds look alike."""
    base, head = (side.checkout for side in sides)
    roots = [base / build.directory, head / build.directory] if base and head else []
    for key, patterns in (("identity", build.identity), ("files", build.files)):
        for pattern in patterns if roots else ():
            if not any(any(matching_files(root, pattern)) for root in roots):
                raise AbortError(
                    "side-setup-failed",
                    f"The {key} pattern {pattern!r} matches no file in either checkout.",
                    f"Correct [build] {key} in the suite.",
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


def _compilation_mode(binary: Path) -> str | None:
    """An sh_binary is a link out of Bazel's outputs, so its folder is tried too."""
    places = f"{binary.resolve()}\n{binary.parent.resolve()}/"
    found = re.search(r"/bazel-out/[^/\n]*?-(fastbuild|dbg|opt)\b[^/\n]*/bin/", places)
    return found[1] if found else None


def _runfiles(binary: Path) -> dict[str, str]:
    """A py_binary or sh_binary is only a stub: the program is in its runfiles."""
    for path in (binary, binary.resolve()):
        root = path.with_name(f"{path.name}.runfiles")
        if root.is_dir():
            # The manifest holds absolute paths.
            return digests_of(root, set(_program_files(root, ".")) - {root / "MANIFEST"})
    return {}


def _program_files(root: Path, pattern: str) -> Iterator[Path]:
    """Python writes its caches as it runs."""
    return (file for file in matching_files(root, pattern) if file.parent.name != "__pycache__")
