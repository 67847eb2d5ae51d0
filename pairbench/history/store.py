"""A history in a folder. Writers take turns, and the site is whole after every step of one."""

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
from pairbench.formats.model import first_problem, read_text
from pairbench.history import pages, retention
from pairbench.history.recording import Result

FILE_LIMIT_MIB = 90
"""GitHub refuses a push with a file of over 100 MiB."""
_DRAFT = ".pairbench-draft"
_EMPTY = History(schema_version="1.0")

Status = Literal["added", "replayed", "too-old"]
"""Whether a result was new, was there already, or is older than all that the site keeps."""
Refresh = Callable[[History], Iterable[Pull]]
"""Gives what has changed in a history's pull requests."""


class Published(NamedTuple):
    """What a publication did."""

    status: Status
    history: History


def publish(
    site: Path, result: Result, bounds: retention.Bounds, refresh: Refresh = lambda _: ()
) -> Published:
    """Even a replay finishes what a killed publisher left undone."""
    with _turn(site):
        stored = _load(site)
        old = stored or _EMPTY
        replay = retention.is_replay(old, result.record)
        if replay:
            new, files = old, _files(old)
        else:
            pulls = [*refresh(old), *filter(None, [result.pull])]
            new, files = _fitted(old, result, pulls, bounds)
            if result.record not in new.records:  # Then nothing has to make room for it.
                new, files = old, _files(old)
        kept = {record.key for record in new.records}
        added = not replay and result.record.key in kept

        # Nothing is linked before it is written, or removed while it is linked.
        if stored is None:
            _write(site, _files(_EMPTY))
        if added:
            _write(site / pages.RESULTS / result.record.key, result.files)
        _write(site, files)
        for folder in site.glob(f"{pages.RESULTS}/*"):
            if re.fullmatch(KEY, folder.name) and folder.name not in kept:
                shutil.rmtree(folder)
    return Published("added" if added else "replayed" if replay else "too-old", new)


@contextlib.contextmanager
def _turn(site: Path) -> Iterator[None]:
    """The kernel gives the lock back if its holder is killed."""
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
    path = site / pages.MANIFEST
    if not path.exists():
        if taken := [name for name in _files(_EMPTY) if os.path.lexists(site / name)]:
            raise PairbenchError(
                f"The site has a {taken[0]} and no {pages.MANIFEST}, so it is not pairbench's. "
                "Name a folder of its own with --site."
            )
        return None
    try:
        return History.model_validate_json(read_text(path, "history", FILE_LIMIT_MIB), strict=True)
    except pydantic.ValidationError as error:
        cause = first_problem(error, VERSION)
        raise PairbenchError(f"Cannot read the history {path}: {cause}.") from error


def _fitted(
    old: History, result: Result, pulls: list[Pull], bounds: retention.Bounds
) -> tuple[History, dict[str, bytes]]:
    """The shared files count too, and their size is known only once they are rendered."""
    alone = _files(retention.with_record(_EMPTY, result.record, filter(None, [result.pull])))
    sizes = [len(data) for data in (*result.files.values(), *alone.values())]
    if sum(sizes) > bounds.bytes or max(sizes) > FILE_LIMIT_MIB << 20:
        raise PairbenchError(
            f"This result takes {sum(sizes):,} bytes. The limits are {bounds.bytes:,} for the "
            f"site (--max-size), and {FILE_LIMIT_MIB} MiB for a file."
        )
    history = retention.within(retention.with_record(old, result.record, pulls), bounds)
    while True:
        files = _files(history)
        sizes = [len(data) for data in files.values()]
        total = sum(sizes) + sum(record.bytes for record in history.records)
        excess = max(total / bounds.bytes, max(sizes) / (FILE_LIMIT_MIB << 20))
        if excess <= 1:
            return history, files
        fewer = bounds._replace(attempts=int(len(history.records) / excess))
        history = retention.within(history, fewer)


def _files(history: History) -> dict[str, bytes]:
    """In the order in which they are to be written."""
    return {
        pages.MANIFEST: history.model_dump_json().encode() + b"\n",
        pages.TRENDS: pages.trends_page(history).encode(),
        pages.INDEX: pages.index_page(history).encode(),
    }


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / _DRAFT
    try:
        for name, data in files.items():
            if not (folder / name).is_file() or (folder / name).read_bytes() != data:
                with draft.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(folder / name)
    finally:
        draft.unlink(missing_ok=True)
