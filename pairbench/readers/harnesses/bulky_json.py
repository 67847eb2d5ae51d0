"""Reads a JSON file without the large values that are not needed."""

import json
import mmap
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pairbench.readers.harnesses.reader import check_size

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_WHOLE_STRING = re.compile(_STRING)
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|' + _STRING + rb")*+([\[\]{}])")


def read_without(path: Path, keys: Sequence[str]) -> Any:
    """Returns a file's JSON, with null for any string, array or object under one of the keys.

    What is left out is never held in memory. A file that is missing or empty gives None.
    """
    if not path.is_file() or not path.stat().st_size:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        kept = list(_kept_ranges(data, keys))
        check_size(sum(end - start for start, end in kept))
        text = b"null".join(data[start:end] for start, end in kept)
    return json.loads(text.decode("utf-8-sig", errors="replace"))


def _kept_ranges(data: mmap.mmap, keys: Sequence[str]) -> Iterator[tuple[int, int]]:
    member = re.compile(rf'"(?:{"|".join(map(re.escape, keys))})": *(?=["\[{{])'.encode())
    start = 0
    while found := member.search(data, start):
        yield start, found.end()
        start = _end_of_value(data, found.end())
    yield start, len(data)


def _end_of_value(data: mmap.mmap, start: int) -> int:
    if string := _WHOLE_STRING.match(data, start):
        return string.end()
    depth, end = 0, start
    while bracket := _TO_BRACKET.match(data, end):
        depth, end = depth + (1 if bracket[1] in b"[{" else -1), bracket.end()
        if not depth:
            return end
    raise ValueError("the JSON is cut short")
