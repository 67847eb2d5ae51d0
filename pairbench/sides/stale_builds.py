"""Tells, from the sources that two builds opened, whether one took its outputs from elsewhere."""

import contextlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from pairbench.probe.file_watch import FileWatch, UnwatchedError
from pairbench.sides.digests import files_differ
from pairbench.sides.file_roles import is_dependency, is_for_benchmarks
from pairbench.sides.snapshot import files_of

_COMPILED = re.compile(
    r"\.([ch](pp|xx)?|cc|hh|cu|[msdv]|asm|go|rs|zig|nim|swift|hs|ml|f(90)?|pas|adb|cr|odin|dart"
    r"|java|kt|scala|cs|fs|pyx)",
    re.IGNORECASE,
)
_PROSE = frozenset({".md", ".rst", ".adoc"})


class Reading(NamedTuple):
    """A checkout, and the sources that its build opened."""

    checkout: Path
    names: frozenset[str]
    written: frozenset[str]
    """The files that the build wrote, such as a source that it formatted or a lock file."""

    def differs(self, name: str, other: "Reading") -> bool:
        """Returns whether both checkouts have the file, with other contents."""
        return files_differ(self.checkout / name, other.checkout / name)

    @property
    def has_compiled(self) -> bool:
        """Whether the build opened any source of a compiled language."""
        return any(map(_is_compiled, self.names))


class SourceWatch(contextlib.AbstractContextManager["SourceWatch"]):
    """A watch on the files that a checkout has before it is built."""

    def __init__(self, checkout: Path) -> None:
        self._checkout = checkout
        self._times = {file: file.lstat().st_mtime_ns for file in files_of(checkout)}
        self._watch = FileWatch()
        for folder in {file.parent for file in self._times}:
            self._watch.add(folder, recursive=False)

    def __exit__(self, *_: object) -> None:
        self._watch.__exit__()

    def sources_read(self) -> list[str] | None:
        """Returns the files that were opened and not rewritten, or None if that is unknown."""
        try:
            opened = self._watch.take()
        except UnwatchedError:
            return None
        return sorted(
            str(file.relative_to(self._checkout))
            for file in opened
            if os.path.lexists(file) and self._times.get(file) == file.lstat().st_mtime_ns
        )


def skipped_source(own: Reading, other: Reading, *, same_output: bool) -> str | None:
    """Returns a changed source that the other build read, and that this one wrongly did not.

    A build may stop using a file, if something that it reads has changed. It is then still stale
    if it read nothing of that file's kind.
    """
    unopened = sorted(other.names - own.names - own.written)
    skipped = [name for name in unopened if _is_input(name) and own.differs(name, other)]
    is_redefined = skipped and any(
        own.differs(name, other)
        or (own.checkout / name).exists() != (other.checkout / name).exists()
        for name in filter(_is_input, own.names | other.names.difference(skipped))
    )
    suffixes = {Path(name).suffix for name in own.names}
    for name in skipped:
        if _is_compiled(name):
            none_of_its_kind = not own.has_compiled
        else:
            none_of_its_kind = same_output and Path(name).suffix not in suffixes
        if none_of_its_kind or not is_redefined:
            return name
    return None


def uncompiled_source(own: Reading, other: Reading, directory: str) -> str | None:
    """Returns a changed source of the project in `directory`, if neither build compiled any."""
    if own.has_compiled or other.has_compiled:
        return None
    project = own.checkout / directory
    for file in sorted(filter(_is_compiled, files_of(project))):
        inner, name = file.relative_to(project), os.path.relpath(file, own.checkout)
        if not (is_dependency(inner) or is_for_benchmarks(inner)) and own.differs(name, other):
            return name
    return None


def _is_compiled(name: str | Path) -> bool:
    return bool(_COMPILED.fullmatch(Path(name).suffix))


def _is_input(name: str) -> bool:
    """Returns whether a file may decide what a build makes, unlike prose and git's settings."""
    return Path(name).suffix.lower() not in _PROSE and not Path(name).name.startswith(".git")
