"""Goes from `--base`, `--head` and `--baseline` to two built sides, and head's suite."""

import argparse
import contextlib
import mmap
import os
import sys
from pathlib import Path

from pairbench.cli import suites
from pairbench.cli.output import say
from pairbench.errors import AbortError, PairbenchError
from pairbench.formats.contract import SideName
from pairbench.formats.report_file import load_report_or_bundle
from pairbench.formats.suite import Entry
from pairbench.sampling.draft import Draft
from pairbench.sampling.suite_cases import Setting
from pairbench.sides.binaries import BuiltSide, describe_binary
from pairbench.sides.digests import printable
from pairbench.sides.repository import Repository
from pairbench.sides.revisions import Revision, build_sides
from pairbench.sides.snapshot import Snapshot, working_tree
from pairbench.temporary import is_temporary


def build_revisions(options: argparse.Namespace, draft: Draft, setting: Setting) -> suites.Chosen:
    """Gives the draft its sides. All that can be wrong in the suite is found before a build."""
    with setting.setup.step("find the revisions"):
        repository = Repository.around(Path.cwd(), setting.setup)
        commit = repository.commit(options.head or "HEAD")
        committed = _committed_suite(repository, commit, options, setting) if options.head else None
        path, place = committed or (options.suite, None)
        shown = printable(f"{options.head}:{place}") if place else None
        chosen = suites.choose(path, options.entry, draft, shown)
        draft.entries = chosen.suite.planned(pull_request=options.pull_request)
        draft.to_publish = options.github
        if options.workspace:
            chosen = _within(chosen, options.workspace, repository)
        check_buildable(chosen.entry)

        if options.head:
            name = "the event's commit" if options.github else printable(options.head)
            head = Revision(name, Snapshot(repository, commit))
        else:
            head = _working_tree(repository, chosen.entry, setting, options.output)
        base, label = repository.baseline(options.baseline, options.base, commit, options.base_then)
        revisions: dict[SideName, Revision] = {
            "base": Revision(label, Snapshot(repository, base)),
            "head": head,
        }
        draft.sides = (BuiltSide(revisions["base"].record, None), BuiltSide(head.record, None))

    recipe, reuse = chosen.entry.build, not options.rebuild
    built = build_sides(revisions, recipe, setting.build_cache, setting.setup, reuse=reuse)
    draft.sides, checkout = (built["base"], built["head"]), built["head"].checkout
    return chosen._replace(folder=checkout / place.parent) if checkout and place else chosen


def one_side(
    binary: Path | None, entry: Entry, setting: Setting, report: Path | None = None
) -> BuiltSide:
    """The given binary, or else a build of the working tree."""
    if binary:
        return describe_binary("head", binary, None, None, entry.build, "--binary")
    check_buildable(entry)
    with setting.setup.step("find the revisions"):
        head = _working_tree(Repository.around(Path.cwd(), setting.setup), entry, setting, report)
    return build_sides({"head": head}, entry.build, setting.build_cache, setting.setup, reuse=True)[
        "head"
    ]


def _within(chosen: suites.Chosen, workspace: Path, repository: Repository) -> suites.Chosen:
    """A Bazel rule cannot know where in the repository its workspace lies."""
    directory = os.path.relpath(workspace.resolve(), repository.root)
    build = chosen.entry.build.model_copy(update={"directory": directory})
    return chosen._replace(entry=chosen.entry.model_copy(update={"build": build}))


def _committed_suite(
    repository: Repository, commit: str, options: argparse.Namespace, setting: Setting
) -> tuple[Path, Path] | None:
    """A copy of head's own suite, and its place in a checkout. None if head has none."""
    path = Path(os.path.realpath(options.suite))
    if not path.is_relative_to(repository.root):
        return None
    place = path.relative_to(repository.root)
    text = repository.git.ask("cat-file", "blob", f"{commit}:{place}")
    if text is None:
        return None
    copy = setting.work / "suite.toml"
    copy.write_bytes(os.fsencode(text + "\n"))
    if path.is_file() and path.read_bytes().split() != copy.read_bytes().split():
        say(f"Using the suite of {options.head}, which differs from {options.suite}.")
    return copy, place


def check_buildable(entry: Entry) -> None:
    """Finds out before a build that it would not give what the workloads need."""
    for workload in entry.workload:
        if "binary" in workload.placeholders and not (entry.build.binary or entry.build.target):
            raise AbortError(
                "corpus-unreadable",
                f"The workload {workload.name!r} uses {{binary}}, and [build] names none.",
                "Add `binary` or `target` to [build], or reach the program through {checkout}.",
            )


def _working_tree(
    repository: Repository, entry: Entry, setting: Setting, report: Path | None
) -> Revision:
    """What pairbench and the build write may lie there untracked, and is no change."""
    build, root = entry.build, repository.root
    outputs = [Path(os.path.realpath(report))] if report else []
    beside = {Path.cwd(), *(path.parent for path in outputs)}
    if build.command and build.binary:
        outputs.append(Path(os.path.normpath(root / build.directory / build.binary)))
    streams = [os.fstat(stream.fileno()) for stream in (sys.stdout, sys.stderr)]

    def is_ours(path: Path) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return (
                path in outputs
                or path.is_relative_to(setting.build_cache.root)
                or any(map(is_temporary, path.relative_to(root).parts))
                or any(os.path.samestat(path.lstat(), stream) for stream in streams)
                or (path.parent in beside and path.suffix == ".json" and _is_report(path))
            )
        return True

    return Revision("the working tree", working_tree(repository, is_ours))


def _is_report(path: Path) -> bool:
    """Parsing a large file of the user's own data would take gigabytes, so a search comes first."""
    with (
        contextlib.suppress(OSError, ValueError, PairbenchError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return data.find(b'"setup_steps"') >= 0 and bool(load_report_or_bundle(path))
    return False
