"""Stores a history in a folder. Writers take turns, and every step leaves the site whole."""

import contextlib
import fcntl
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import pydantic

from pairbench.errors import PairbenchError
from pairbench.formats.history import KEY, VERSION, History, Pull
from pairbench.formats.model import first_problem, parse_json, read_text
from pairbench.history import pages, retention
from pairbench.history.recording import Result

FILE_LIMIT_MIB = 90
"""The largest file of a site. GitHub refuses a push with a file of over 100 MiB."""
_TEMPORARY_NAME = ".pairbench-draft"
_EMPTY = History(schema_version="1.0")

Status = Literal["added", "replayed", "too-old"]
"""Whether a result was new, was there already, or is older than all that the site keeps."""
Refresh = Callable[[History], Iterable[Pull]]
"""A function that returns the current state of a history's pull requests."""


class Published(NamedTuple):
    """What a publication did, and the history afterwards."""

    status: Status
    history: History


def publish(
    site: Path, result: Result, bounds: retention.Bounds, refresh: Refresh = lambda _: ()
) -> Published:
    """Adds a result to the site, and removes the oldest ones that no longer fit.

    Even a replay, which adds nothing, finishes what a killed publisher left undone.
    """
    with _locked(site):
        stored = _load(site)
        old = stored or _EMPTY
        replay = retention.is_replay(old, result.record)
        if replay:
            new, files = old, _shared_files(old)
        else:
            pulls = [*refresh(old), *filter(None, [result.pull])]
            new, files = _add_within_bounds(old, result, pulls, bounds)
            if result.record not in new.records:  # Then nothing has to make room for it.
                new, files = old, _shared_files(old)
        kept = {record.key for record in new.records}
        added = not replay and result.record.key in kept

        # Nothing is linked before it is written, or removed while it is linked.
        if stored is None:
            _write(site, _shared_files(_EMPTY))
        if added:
            _write(site / pages.RESULTS / result.record.key, result.files)
        _write(site, files)
        for folder in site.glob(f"{pages.RESULTS}/*"):
            if re.fullmatch(KEY, folder.name) and folder.name not in kept:
                shutil.rmtree(folder)
    return Published("added" if added else "replayed" if replay else "too-old", new)


@contextlib.contextmanager
def _locked(site: Path) -> Iterator[None]:
    """Creates the site's folder, and locks it. The kernel releases a killed holder's lock."""
    try:
        with contextlib.ExitStack() as stack:
            site.mkdir(parents=True, exist_ok=True)
            handle = os.open(site, os.O_RDONLY)
            stack.callback(os.close, handle)
            fcntl.flock(handle, fcntl.LOCK_EX)
            yield
    except OSError as error:
        raise PairbenchError(
            f"Cannot write the site {site}: {error.strerror}. Put that right, and publish again."
        ) from error


def _load(site: Path) -> History | None:
    """Returns the site's history, or None for a new site. Raises if the site is another tool's."""
    path = site / pages.MANIFEST
    if not path.exists():
        if taken := [name for name in _shared_files(_EMPTY) if os.path.lexists(site / name)]:
            raise PairbenchError(
                f"The site has a {taken[0]} and no {pages.MANIFEST}, so it is not pairbench's. "
                "Name a folder of its own with --site."
            )
        return None
    try:
        return parse_json(History, read_text(path, "history", FILE_LIMIT_MIB))
    except pydantic.ValidationError as error:
        cause = first_problem(error, VERSION)
        raise PairbenchError(f"Cannot read the history {path}: {cause}.") from error


def _add_within_bounds(
    old: History, result: Result, pulls: list[Pull], bounds: retention.Bounds
) -> tuple[History, dict[str, bytes]]:
    """Returns the history with the result added and trimmed to the bounds, and its shared files.

    The shared files count towards the bounds, and their size is known only once they are rendered.
    """
    alone = _shared_files(retention.with_record(_EMPTY, result.record, filter(None, [result.pull])))
    sizes = [len(data) for data in (*result.files.values(), *alone.values())]
    if sum(sizes) > bounds.bytes or max(sizes) > FILE_LIMIT_MIB << 20:
        raise PairbenchError(
            f"This result takes {sum(sizes):,} bytes. The limits are {bounds.bytes:,} for the "
            f"site (--max-size), and {FILE_LIMIT_MIB} MiB for a file."
        )
    history = retention.trimmed(retention.with_record(old, result.record, pulls), bounds)
    while True:
        files = _shared_files(history)
        sizes = [len(data) for data in files.values()]
        total = sum(sizes) + sum(record.bytes for record in history.records)
        excess = max(total / bounds.bytes, max(sizes) / (FILE_LIMIT_MIB << 20))
        if excess <= 1:
            return history, files
        fewer = bounds._replace(results=int(len(history.records) / excess))
        history = retention.trimmed(history, fewer)


def _shared_files(history: History) -> dict[str, bytes]:
    """Returns the files that all results share, in the order in which they must be written."""
    return {
        pages.MANIFEST: history.model_dump_json().encode() + b"\n",
        pages.TRENDS: pages.trends_page(history).encode(),
        pages.INDEX: pages.index_page(history).encode(),
    }


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replaces each file that differs, atomically."""
    folder.mkdir(parents=True, exist_ok=True)
    temporary = folder / _TEMPORARY_NAME
    try:
        for name, data in files.items():
            if not (folder / name).is_file() or (folder / name).read_bytes() != data:
                with temporary.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                temporary.replace(folder / name)
    finally:
        temporary.unlink(missing_ok=True)
