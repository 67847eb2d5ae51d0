"""Finds the revisions that a request names, and builds the working tree."""

import contextlib
import mmap
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pairbench.engine.session import Session
from pairbench.engine.subjects import OneSide, Revisions
from pairbench.engine.suites import SuiteEntry, check_buildable
from pairbench.errors import PairbenchError
from pairbench.formats.contract import SideName
from pairbench.formats.report_file import load_report_or_bundle
from pairbench.formats.suite import Build
from pairbench.formats.workload import Workload
from pairbench.sides.binaries import BuiltSide, describe_binary
from pairbench.sides.overlay import Overlay, collect_overlay
from pairbench.sides.repository import Repository
from pairbench.sides.revisions import Recipe, Revision, build_sides
from pairbench.sides.snapshot import Snapshot, working_tree
from pairbench.temporary import is_temporary
from pairbench.text import printable
from pairbench.workloads.program_files import ProgramFiles

_STDOUT, _STDERR = 1, 2


def find_revisions(
    subject: Revisions, repository: Repository, commit: str, build: Build, session: Session
) -> dict[SideName, Revision]:
    """Returns base and head, ready to be built. `commit` is head's, or the one checked out."""
    if subject.head:
        name = "the event's commit" if subject.event else printable(subject.head)
        head = Revision(name, Snapshot(repository, commit))
    else:
        head = working_revision(repository, build, session, subject.output)
    base, label = repository.baseline(
        subject.baseline, subject.base or "", commit, subject.base_at_event
    )
    return {"base": Revision(label, Snapshot(repository, base)), "head": head}


def committed_suite(
    subject: Revisions, repository: Repository, commit: str, session: Session
) -> tuple[Path, Path | None]:
    """Returns the suite's file to read and, if it is a copy of head's own, its place in head.

    A named head brings its own suite. If it has none, the working tree's is used.
    """
    path = Path(os.path.realpath(subject.suite))
    if not subject.head or not path.is_relative_to(repository.root):
        return subject.suite, None
    place = path.relative_to(repository.root)
    text = repository.git.ask("cat-file", "blob", f"{commit}:{place}")
    if text is None:
        return subject.suite, None
    copy = session.work / "suite.toml"
    copy.write_bytes(os.fsencode(text + "\n"))
    if path.is_file() and path.read_bytes().split() != copy.read_bytes().split():
        session.listener.suite_differs(subject.head, subject.suite)
    return copy, place


def one_side(subject: OneSide, entry: SuiteEntry, session: Session) -> BuiltSide:
    """Returns the subject's binary as a side, or else a build of the working tree."""
    if subject.binary:
        return describe_binary("head", subject.binary, None, None, entry.build, "--binary")
    check_buildable(entry)
    return build_working_tree(entry.build, session, subject.output)


def build_working_tree(build: Build, session: Session, output: Path | None = None) -> BuiltSide:
    """Builds a copy of the working tree, with its uncommitted changes."""
    with session.setup.step("find the revisions"):
        head = working_revision(
            Repository.containing(Path.cwd(), session.setup), build, session, output
        )
    return build_revisions({"head": head}, build, (), session)["head"]


def build_revisions(
    found: Mapping[SideName, Revision],
    build: Build,
    workloads: Sequence[Workload],
    session: Session,
    *,
    overlay: Overlay | None = None,
    reuse: bool = True,
) -> dict[SideName, BuiltSide]:
    """Builds the revisions, each with the overlay. By default that has head's files."""
    if build.overlay and not overlay:
        with session.setup.step("collect the overlay"):
            folder = Path(tempfile.mkdtemp(dir=session.work))
            overlay = collect_overlay(build, {"head": found["head"].snapshot}, folder)
    recipe = Recipe(build, overlay or Overlay(), workloads)
    built = build_sides(found, recipe, session.build_cache, session.setup, reuse=reuse)
    return {name: _with_overlaid_source(side, build) for name, side in built.items()}


def _with_overlaid_source(side: BuiltSide, build: Build) -> BuiltSide:
    """Returns the side, with a record of which overlaid files seem to be the program's own."""
    if not (side.checkout and side.record.overlaid):
        return side
    # Paths start at the project, which may itself lie in a folder such as `examples`.
    project = side.checkout / build.directory
    views = [ProgramFiles(project, build.model_copy(update={"directory": "."}))]
    if build.binary or build.target:  # A compiler's sources need not be among the `files`.
        views.append(ProgramFiles(project, Build()))
    source = [
        name
        for name in side.record.overlaid
        if any(view.source(Path(os.path.relpath(name, build.directory))) for view in views)
    ]
    return replace(side, record=side.record.model_copy(update={"overlaid_source": source or None}))


def working_revision(
    repository: Repository, build: Build, session: Session, report: Path | None
) -> Revision:
    """Returns the working tree as a revision, less the files that pairbench or the build wrote."""
    root = repository.root
    outputs = [Path(os.path.realpath(report))] if report else []
    report_folders = {Path.cwd(), *(path.parent for path in outputs)}
    if build.command and build.binary:
        outputs.append(Path(os.path.normpath(root / build.directory / build.binary)))
    streams = [os.fstat(number) for number in (_STDOUT, _STDERR)]

    def is_ours(path: Path) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return (
                path in outputs
                or path.is_relative_to(session.build_cache.root)
                or any(map(is_temporary, path.relative_to(root).parts))
                or any(os.path.samestat(path.lstat(), stream) for stream in streams)
                or (path.parent in report_folders and path.suffix == ".json" and _is_report(path))
            )
        return True

    return Revision("the working tree", working_tree(repository, is_ours))


def _is_report(path: Path) -> bool:
    """Returns whether the file is a report or a bundle.

    Parsing a large file of the user's own data would take gigabytes, so a search comes first.
    """
    with (
        contextlib.suppress(OSError, ValueError, PairbenchError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return data.find(b'"setup_steps"') >= 0 and bool(load_report_or_bundle(path))
    return False
