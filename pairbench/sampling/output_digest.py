"""A digest of what a run printed, for telling whether two sides did the same work."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

_BLOCK = 1 << 20


def output_digest(
    path: Path, own_paths: Mapping[str, str], *, in_any_order: bool, check: Callable[[], None]
) -> str:
    """Reads in blocks, calling `check` between them. Each own path counts as its placeholder."""
    blocks = _blocks(path, own_paths, check)
    if not in_any_order:
        digest = hashlib.sha256()
        for block in blocks:
            digest.update(block)
        return digest.hexdigest()

    # A sum of the lines' hashes is the same in any order, and needs no sorting in memory.
    total, line = 0, hashlib.sha256()
    for block in blocks:
        *ended, rest = block.split(b"\n")
        for piece in ended:
            line.update(piece)
            total += int.from_bytes(line.digest())
            line = hashlib.sha256()
        line.update(rest)
    if line.digest() != hashlib.sha256().digest():
        total += int.from_bytes(line.digest())
    return f"{total % (1 << 256):064x}"


def _blocks(path: Path, own_paths: Mapping[str, str], check: Callable[[], None]) -> Iterator[bytes]:
    # The longest first, since a binary's path may begin with its checkout's.
    paths = sorted(own_paths, key=len, reverse=True)
    with path.open("rb") as file:
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            check()
            for own in paths:
                block = block.replace(os.fsencode(own), f"{{{own_paths[own]}}}".encode())
            yield block
