"""Adds each side's machine code to the functions of a profile, and notes what has no names."""

import collections
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from pairbench.formats.contract import Both
from pairbench.formats.outcome import Note
from pairbench.formats.profile import Function, MachineCode
from pairbench.profiles.condensing import stored_name
from pairbench.profiles.machine_code import machine_code
from pairbench.profiles.profiler import Samples
from pairbench.profiles.tools import Tools
from pairbench.text import printable

_UNNAMED_SHARE = 0.2


def with_code(
    functions: Sequence[Function],
    base: Sequence[Samples],
    head: Sequence[Samples],
    tools: Tools,
    since: float,
) -> list[Function]:
    """Returns the functions, each tested one with its code. Raises `UnavailableError`.

    `since` is a Unix time before the first run.
    """
    tested = {function.name for function in functions if function.own}
    old, new = _binaries(base), _binaries(head)
    wanted = {
        n for names in (*old.values(), *new.values()) for n in names if stored_name(n) in tested
    }
    # A file that both sides run needs no reading, and may have no symbols to read. But a setup
    # may have put each side's own at one path.
    shared = {file for file in old.keys() & new.keys() if not _was_written(file, since)}
    common = {
        name: MachineCode(digest=hashlib.sha256(bytes(file)).hexdigest()[:16], address=0)
        for file in shared
        for name in old[file] | new[file]
    }
    found = []
    for own, other in ((old, new), (new, old)):
        elsewhere = {name for file in own.keys() - shared for name in own[file]}
        code = {name: one for name, one in common.items() if name not in elsewhere}
        for file in sorted(own.keys() - other.keys()):
            # Code that this side never ran may still be there, unless another file has the name.
            names = wanted & (own[file] | (wanted - code.keys()))
            # A library that the other side never ran has nothing to be compared with.
            is_paired = _library(file) in map(_library, other)
            if own[file] & wanted and is_paired and file.is_file():
                code |= machine_code(file, names, tools)
        found.append({stored_name(name): one for name, one in code.items()})
    return [
        function.model_copy(update={"code": Both[MachineCode | None](base=first, head=second)})
        if function.own and (first or second)
        else function
        for function in functions
        for first, second in [(found[0].get(function.name), found[1].get(function.name))]
    ]


def stripped_notes(runs: Sequence[Samples]) -> Iterator[Note]:
    """Yields a note for each file in which much of the time has no function's name."""
    unnamed = collections.Counter[str]()
    for run in runs:
        for (file, frame), count in run.binaries.items():
            unnamed[printable(Path(file).name)] += count * frame.name.startswith("[")
    everything = sum(run.binaries.total() for run in runs) or 1
    for name, count in unnamed.items():
        if (share := count / everything) >= _UNNAMED_SHARE:
            yield Note(
                code="stripped-binary",
                text=f"{name} has no symbols for {share:.0%} of the time. Build it without strip, "
                "-s or Cargo's `strip`, or install its debug symbols.",
            )


def _was_written(file: Path, since: float) -> bool:
    try:
        return file.stat().st_ctime >= since
    except OSError:
        return file.is_absolute()  # `[vdso]` is no file.


def _library(file: Path) -> str | None:
    """Returns a shared library's name without its version, or None for a program."""
    name, is_library, _ = file.name.partition(".so")
    return name if is_library else None


def _binaries(runs: Sequence[Samples]) -> dict[Path, set[str]]:
    """Returns each file of machine code that ran, with the names of its sampled functions."""
    found = collections.defaultdict(set)
    for run in runs:
        for file, frame in run.binaries:
            found[file].add(frame.name)
    return {Path(file): names for file, names in found.items()}
