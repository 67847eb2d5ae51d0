"""Checks, from the files that a run opens, that a side ran its own code.

Otherwise both sides can run one copy of the program, and any change is called equivalent.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pairbench.formats.contract import SIDES, WrongCode
from pairbench.formats.suite import Build
from pairbench.probe.file_watch import FileWatch
from pairbench.sides.binaries import BuiltSide
from pairbench.sides.digests import files_differ
from pairbench.sides.file_roles import is_dependency, is_for_benchmarks
from pairbench.text import printable
from pairbench.workloads.program_files import ProgramFiles, is_code, source_of
from pairbench.workloads.side_jobs import SideJobs

_Owner = Literal["base", "head", "working-tree"]
_WORD = re.compile(r"""[^\s"'=<>|;&()]+""")


class _Opened(NamedTuple):
    """A file that a run opened in one of the trees. Bytecode stands for its source."""

    owner: _Owner
    root: Path
    name: Path

    @property
    def path(self) -> Path:
        return self.root / self.name


class OwnCodeCheck(contextlib.AbstractContextManager["OwnCodeCheck"]):
    """A watch on both checkouts and the working tree, and the rules for what it sees."""

    def __init__(self, sides: Sequence[BuiltSide], build: Build) -> None:
        """Starts to watch. Both sides must have a checkout."""
        self._checkouts = [Path(os.path.realpath(side.checkout or "")) for side in sides]
        self._binaries = [side.binary and side.binary.resolve() for side in sides]
        self._programs = [
            ProgramFiles(root, build, side.made)
            for root, side in zip(self._checkouts, sides, strict=True)
        ]
        self._working_tree = sides[1].working_tree
        self._owners: dict[Path, _Owner] = dict(zip(self._checkouts, SIDES, strict=True))
        if self._working_tree:
            self._owners.setdefault(self._working_tree.resolve(), "working-tree")
        self._watch = FileWatch(self._owners)
        for binary in filter(None, self._binaries):
            self._watch.add(binary.parent, recursive=False)

    def __exit__(self, *_: object) -> None:
        self._watch.__exit__()

    def begin(self, jobs: SideJobs) -> None:
        """Starts to look at one run. Its pristine copies must be made, and its setup not yet."""
        if jobs.scratch and jobs.scratch.copies:
            self._watch.add(jobs.scratch.folder)
        if prefix := _bytecode_prefix(jobs):
            for mirror in (prefix / root.relative_to("/") for root in self._owners):
                with contextlib.suppress(OSError):
                    mirror.mkdir(parents=True, exist_ok=True)
                self._watch.add(mirror)
        self._watch.forget()

    def finding(self, jobs: SideJobs, side: int) -> WrongCode | None:
        """Returns what shows that the run was of other code, if anything does.

        Raises `UnwatchedError` if it cannot tell.
        """
        paths = [_original(path, jobs) for path in self._watch.take()]
        opened = [file for path in paths if (file := self._located(path))]
        root, program = self._checkouts[side], self._programs[side]
        own = [file.name for file in opened if file.root == root]
        foreign = [file for file in opened if file.root != root and is_code(file.path)]
        ran_binary = self._binaries[side] in paths
        own_sources = set(filter(None, map(program.source, own)))
        ran_own = ran_binary or bool(own_sources) or any(map(program.is_extension, own))

        named = list(_named_paths(jobs, root))
        for file in foreign:
            source = program.source(file.name, file.root)
            if source is None or source in own_sources or _is_within(file.path, jobs.shared):
                continue
            # A program may read sources as its data, or load a helper that is the same anyway.
            signs = (not _is_within(file.path, named), files_differ(file.path, root / source))
            if all(signs) if ran_own else any(signs):
                return self._blame(side, file)
        if ran_binary or not self._working_tree or not self._skipped_its_program(own, named, side):
            return None
        scripts = (file for file in foreign if not is_dependency(file.name))
        return self._blame(side, next(scripts, None))

    def _skipped_its_program(self, own: Sequence[Path], named: Sequence[Path], side: int) -> bool:
        """Returns whether a side opened no own file, or only the data and drivers of changes."""
        root, other, program = (
            self._checkouts[side],
            self._checkouts[1 - side],
            self._programs[side],
        )
        if not own:
            return True
        data = set(filter(program.is_data, own))
        own = [name for name in own if name not in data]
        scripts = [name for name in own if not is_for_benchmarks(name)]
        if any(
            root / name not in named or files_differ(root / name, other / name) for name in scripts
        ):
            return False
        inputs = (name for name in data if not is_for_benchmarks(name))
        if any(map(program.is_native, own)) or any(
            files_differ(root / n, other / n) for n in inputs
        ):
            return False
        changed = (
            name for name in program.all_sources() if files_differ(root / name, other / name)
        )
        return any(
            name not in own and (not scripts or any(program.imports(s, name) for s in scripts))
            for name in changed
        )

    def _located(self, path: Path) -> _Opened | None:
        # One tree may lie within another, and the innermost counts.
        for root in filter(self._owners.__contains__, path.parents):
            return _Opened(self._owners[root], root, source_of(path.relative_to(root)))
        return None

    def _blame(self, side: int, file: _Opened | None) -> WrongCode:
        if file is None:
            return WrongCode(side=SIDES[side], file=None, owner=None)
        return WrongCode(side=SIDES[side], file=printable(file.name), owner=file.owner)


def _bytecode_prefix(jobs: SideJobs) -> Path | None:
    """Returns the folder in which Python mirrors the trees, and opens bytecode for their files."""
    prefix = jobs.job.environment.get("PYTHONPYCACHEPREFIX")
    return (jobs.job.directory / prefix).resolve() if prefix else None


def _original(path: Path, jobs: SideJobs) -> Path:
    """Returns the file that a pristine copy was made from, or else the path itself."""
    if (prefix := _bytecode_prefix(jobs)) and path.is_relative_to(prefix):
        return "/" / path.parent.relative_to(prefix) / "__pycache__" / path.name
    for copy, source in jobs.scratch.copies.items() if jobs.scratch else ():
        if path.is_relative_to(copy.resolve()):
            return source.resolve() / path.relative_to(copy.resolve())
    return path


def _named_paths(jobs: SideJobs, checkout: Path) -> Iterator[Path]:
    """Yields what each word of the side's commands would lead to, if it were a path.

    A service that is told of nothing that is its side's can only be naming the program itself.
    """
    service = jobs.job.service
    if service and not jobs.scratch:
        told = (str(service.directory), *service.argv, *service.environment.values())
        service = service if any(str(checkout.parent) in text for text in told) else None
    for job in filter(None, (jobs.job, service, jobs.setup, jobs.teardown)):
        words = {*job.argv, *_WORD.findall(" ".join(job.argv)), str(job.stdin or "")} - {""}
        yield from (Path(os.path.realpath(job.directory / word)) for word in words)
    yield from (path.resolve() for path in (jobs.scratch.copies.values() if jobs.scratch else ()))


def _is_within(path: Path, places: Sequence[Path]) -> bool:
    return any(path.is_relative_to(place) for place in places)
