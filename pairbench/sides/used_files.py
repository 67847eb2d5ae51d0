"""Finds the programs and libraries that a side runs, to see whether a later build replaces one."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from pairbench.formats.workload import Workload
from pairbench.sides.digests import file_digest
from pairbench.sides.installations import is_native, package_records, script_text
from pairbench.sides.setup_commands import SetupCommands

FileStates = Mapping[str, Sequence[str]]
"""For each path, its size and time, and its digest if the side's own build wrote it."""

_WORD = re.compile(r"""[^\s"'=:<>|;&()!]+""")
_LIBRARY = re.compile(r"=> (/.*) \(0x")
_INTERPRETED = (".jar", ".py", ".js", ".mjs", ".cjs", ".sh", ".rb", ".pl", ".so", ".wasm")


def named_programs(
    workloads: Iterable[Workload], checkout: Path, directory: str, environment: Mapping[str, str]
) -> Iterator[Path]:
    """Yields the files of code that the workloads' commands may name, on a side with a checkout."""
    for workload in workloads:
        for command in (
            workload.command,
            *([workload.service.command] if workload.service else ()),
        ):
            words = _WORD.findall(command) if isinstance(command, str) else command
            for word in {*words, *_WORD.findall(" ".join(words))}:
                yield from _code_at(
                    checkout / directory / word.replace("{checkout}", str(checkout))
                )
            if words and (found := shutil.which(words[0], path=environment.get("PATH"))):
                yield Path(found).absolute()


def outside_states(
    programs: Iterable[Path], checkout: Path, build_start_ns: int, setup: SetupCommands
) -> dict[str, list[str]]:
    """Returns the states of the programs and what they load, if another build can reach them."""
    seen: set[Path] = set()
    states, waiting = {}, list(programs)
    while waiting:
        path = waiting.pop()
        if path in seen:
            continue
        seen.add(path)
        with contextlib.suppress(OSError):
            waiting += package_records(path)
            status, is_own = path.stat(), path.resolve().is_relative_to(checkout.parent)
            is_new = status.st_ctime_ns >= build_start_ns
            if not is_own or status.st_nlink > 1:
                states[str(path)] = [_stamp(path), file_digest(path) if is_new else ""]
            if is_own or is_new:
                waiting += _loaded_by(path, setup)
    return states


def replaced_file(states: FileStates) -> Path | None:
    """Returns one of the files that is no longer what it was, if there is one."""
    for name, (stamp, digest) in sorted(states.items()):
        with contextlib.suppress(OSError):
            if _stamp(Path(name)) == stamp or (digest and file_digest(Path(name)) == digest):
                continue
        return Path(name)
    return None


def _loaded_by(program: Path, setup: SetupCommands) -> Iterator[Path]:
    """Yields a native program's libraries, or the code that a script names by an absolute path."""
    if is_native(program) and shutil.which("ldd", path=setup.environment.get("PATH")):
        listing = setup.run(["ldd", program], program.parent).stdout
        yield from map(Path, _LIBRARY.findall(os.fsdecode(listing)))
    for word in filter(os.path.isabs, _WORD.findall(script_text(program))):
        yield from _code_at(Path(word))


def _code_at(path: Path) -> Iterator[Path]:
    """Yields the path, if it is a file that can be run."""
    if os.path.isfile(path) and (os.access(path, os.X_OK) or path.suffix in _INTERPRETED):
        yield path


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
