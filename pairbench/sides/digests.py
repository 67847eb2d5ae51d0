"""SHA-256 digests of files, of named digests, and of files chosen by patterns."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from pairbench.errors import AbortError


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
    try:
        matches = [root / pattern] if (root / pattern).exists() else list(root.glob(pattern))
    except (ValueError, NotImplementedError) as error:
        raise AbortError(
            "corpus-unreadable", f"Cannot use the pattern {pattern!r}: {error}.", "Correct it."
        ) from error
    for match in matches:
        # git's own files differ between any two checkouts.
        files = _files_below(match, frozenset())
        yield from (file for file in files if file.parts.count(".git") <= root.parts.count(".git"))


def _files_below(path: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Follows links, since that is how runfiles hold a generated folder."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        for entry in path.iterdir():
            yield from _files_below(entry, above | {real})


def digests_of(root: Path, files: Iterable[Path]) -> dict[str, str]:
    """Each file's digest, by its path from the root. One outside keeps its absolute path."""
    return {
        printable(file.relative_to(root) if file.is_relative_to(root) else file): file_digest(file)
        for file in sorted(files)
    }
