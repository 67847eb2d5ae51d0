"""Hashes what a run printed, to tell whether two sides did the same work."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

_BLOCK_BYTES = 1 << 20
_GAP = "\ud800"  # Marks where ignored text was. No decoded byte becomes this character.
_LINE_END = re.compile(rb"\A[ \t]*\r*\n?")
_EMPTIED_LINE = re.compile(rf"^{_GAP}+\r?\n", re.MULTILINE)


def output_digest(
    path: Path,
    own_paths: Mapping[str, str],
    *,
    in_any_order: bool,
    check: Callable[[], None],
    timing_line: bytes = b"",
    ignore: Sequence[str] = (),
) -> str:
    """Returns a digest of the file, without `timing_line` and the matches of `ignore`.

    `own_paths` maps a side's paths to the placeholders that replace them, so that both sides
    hash alike. `check` is called for each block that is read, and may raise to stop.
    """
    blocks = _blocks(path, timing_line, own_paths, check)
    if ignore:
        patterns = [re.compile(pattern, re.MULTILINE) for pattern in ignore]
        blocks = (_without_matches(block, patterns) for block in blocks)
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


def _blocks(
    path: Path, left_out: bytes, own_paths: Mapping[str, str], check: Callable[[], None]
) -> Iterator[bytes]:
    """Yields the file in blocks, with the line `left_out` removed and paths replaced."""
    # The longest goes first, since a binary's path may begin with its checkout's.
    paths = sorted(own_paths, key=len, reverse=True)
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES):
            check()
            block = _without_line(block, left_out) if left_out else block
            for own in paths:
                block = block.replace(os.fsencode(own), f"{{{own_paths[own]}}}".encode())
            yield block


def _without_line(block: bytes, line: bytes) -> bytes:
    """Removes a line with its newline, so that its position in the output does not matter."""
    first, *others = block.split(line)
    return first + b"".join(_LINE_END.sub(b"", other, count=1) for other in others)


def _without_matches(block: bytes, patterns: Sequence[re.Pattern[str]]) -> bytes:
    """Removes the matches, and any line that they empty, since progress lines vary in number."""
    text = block.decode(errors="surrogateescape")
    for pattern in patterns:
        text = pattern.sub(_GAP, text)
    return _EMPTIED_LINE.sub("", text).replace(_GAP, "").encode(errors="surrogateescape")
