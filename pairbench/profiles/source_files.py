"""Gives each source file one short name that both sides share."""

import collections
import itertools
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from pairbench.profiles.profiler import Frame

_LIBRARIES = re.compile(r".*/(?:(?:site|dist)-packages|node_modules|lib/python[0-9.]+t?)/")
_PARTS_SHOWN = 2

_Functions = dict[str, collections.Counter[str]]


def short_names(
    base: Mapping[Frame, int], head: Mapping[Frame, int], checkouts: Sequence[str] = ()
) -> dict[str, str]:
    """Returns a name for each file of these frames, which come with how often each was seen.

    One in a checkout is named by its place there. Any other that only base has gets the name of
    head's counterpart: the file whose path ends most like its own, and has some of its functions.
    """
    old, new = _functions_by_file(base), _functions_by_file(head)
    names = {file: _shortened(file, _PARTS_SHOWN) for file in (*old, *new)}
    candidates = [
        (_common_parts(first, second), overlap, first, second)
        for first in old.keys() - new.keys()
        for second in new.keys() - old.keys()
        if (overlap := (old[first] & new[second]).total())
    ]
    paired: set[str] = set()
    for parts, overlap, first, second in sorted(candidates, reverse=True):
        alike = parts or 2 * overlap >= max(old[first].total(), new[second].total())
        if alike and not paired & {first, second}:
            names[first] = names[second] = _shortened(second, max(parts, 1))
            paired |= {first, second}
    for file, checkout in itertools.product(names, checkouts):
        if file.startswith(f"{checkout}/") and not _LIBRARIES.match(file):
            names[file] = file.removeprefix(f"{checkout}/")
    return names


def _functions_by_file(frames: Mapping[Frame, int]) -> _Functions:
    found: _Functions = collections.defaultdict(collections.Counter)
    for frame, count in frames.items():
        if frame.file:
            found[frame.file][frame.name] += count
    return found


def _common_parts(first: str, second: str) -> int:
    """Returns how many of their last parts two paths have in common."""
    both = zip(reversed(first.split("/")), reversed(second.split("/")), strict=False)
    same = [one == other for one, other in both]
    return [*same, False].index(False)


def _shortened(file: str, parts: int) -> str:
    """Returns a library's file from its package on, and any other path's last parts."""
    if library := _LIBRARIES.match(file):
        return file[library.end() :]
    path = PurePosixPath(file)
    return "/".join(path.parts[1:][-parts:]) if path.is_absolute() else file
