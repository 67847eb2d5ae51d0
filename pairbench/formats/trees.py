"""Checks on parsed JSON and TOML that people or their programs wrote."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

MAX_NESTING = 32
TOO_DEEP = f"it is nested over the limit of {MAX_NESTING} levels"


def composed(name: str) -> str:
    """Returns a name in Unicode's composed form, so that names that look alike compare equal."""
    return unicodedata.normalize("NFC", name)


def refuse_repeats(names: Iterable[str], what: str) -> None:
    """Raises `ValueError` for the first name that occurs twice. `what` says what it names."""
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"the {what} {name!r} is named twice")
        seen.add(name)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Returns the pairs as a dict, and raises if a key occurs twice.

    It is an `object_pairs_hook` for `json`, which would silently keep the last value.
    """
    refuse_repeats((key for key, _ in pairs), "key")
    return dict(pairs)


def check_nesting(tree: object) -> None:
    """Raises `ValueError` if the tree is nested deeper than `MAX_NESTING`."""
    if next(itertools.islice(levels(tree), MAX_NESTING + 1, None), None):
        raise ValueError(TOO_DEEP)


def levels(tree: object) -> Iterator[list[object]]:
    """Yields the tree level by level: itself, then the values in it, then the values in those."""
    level = [tree]
    while level:
        yield level
        outer, level = level, []
        for value in outer:
            if isinstance(value, dict | list):
                level += value.values() if isinstance(value, dict) else value
