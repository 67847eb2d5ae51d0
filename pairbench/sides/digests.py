"""Finds files by pattern, and computes their SHA-256 digests."""

import contextlib
import filecmp
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.text import printable


def file_digest(path: Path) -> str:
    """Returns the SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_differ(first: Path, second: Path) -> bool:
    """Returns whether both files exist, with other contents."""
    with contextlib.suppress(OSError):
        return not filecmp.cmp(first, second, shallow=False)
    return False


def combined(digests: Mapping[str, str]) -> str:
    """Returns one digest of several named ones, whatever their order."""
    return hashlib.sha256(json.dumps(sorted(digests.items())).encode()).hexdigest()


def matching_files(root: Path, pattern: str) -> Iterator[Path]:
    """Yields the files that a path or a glob names. A folder stands for all the files below it."""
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


def _files_below(path: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    """Yields the files at or below a path. It follows links, since runfiles are made of them."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in ancestors:
        for entry in path.iterdir():
            yield from _files_below(entry, ancestors | {real})


def digests_of(root: Path, files: Iterable[Path]) -> dict[str, str]:
    """Returns each file's digest by its path from `root`, or its absolute path if it is outside."""
    return {
        printable(file.relative_to(root) if file.is_relative_to(root) else file): file_digest(file)
        for file in sorted(files)
    }
