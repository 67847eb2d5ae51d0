"""SHA-256 digests of files, of named digests, and of files chosen by patterns."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path


def file_digest(path: Path) -> str:
    """Of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def combined(digests: Mapping[str, str]) -> str:
    """Of names and their digests, in any order."""
    return hashlib.sha256(json.dumps(sorted(digests.items())).encode()).hexdigest()


def printable(name: str | Path) -> str:
    """A path or an argument as valid text, with bytes that are not UTF-8 spelled out."""
    return os.fsencode(name).decode(errors="backslashreplace")


def matching_files(root: Path, pattern: str) -> Iterator[Path]:
    """The files that a path or a glob names. A folder stands for all the files below it."""
    matches = [root / pattern] if (root / pattern).exists() else root.glob(pattern)
    for match in matches:
        yield from (p for p in (match.rglob("*") if match.is_dir() else [match]) if p.is_file())


def digests_of(root: Path, files: Iterable[Path]) -> dict[str, str]:
    """Each file's digest, by its path from the root."""
    return {printable(os.path.relpath(file, root)): file_digest(file) for file in sorted(files)}
