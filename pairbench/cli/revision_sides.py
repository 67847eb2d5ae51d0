"""Goes from `--base`, `--head` and `--baseline` to two built sides, and head's suite."""

import argparse
import os
from pathlib import Path

from pairbench.cli import suites
from pairbench.cli.output import say
from pairbench.errors import AbortError
from pairbench.formats.contract import SideName
from pairbench.formats.suite import Entry
from pairbench.sampling.draft import Draft
from pairbench.sampling.suite_cases import Setting
from pairbench.sides.binaries import BuiltSide
from pairbench.sides.digests import printable
from pairbench.sides.repository import Repository
from pairbench.sides.revisions import Revision, build_sides
from pairbench.sides.snapshot import Snapshot, working_tree


def build_revisions(options: argparse.Namespace, draft: Draft, setting: Setting) -> suites.Chosen:
    """Gives the draft its sides. All that can be wrong in the suite is found before a build."""
    with setting.chores.step("find the revisions"):
        repository = Repository.around(Path.cwd(), setting.chores)
        commit = repository.commit(options.head or "HEAD")
        committed = _committed_suite(repository, commit, options, setting) if options.head else None
        path, place = committed or (options.suite, None)
        shown = printable(f"{options.head}:{place}") if place else None
        chosen = suites.choose(path, options.entry, draft, shown)
        draft.entries = chosen.suite.planned(pull_request=options.pull_request)
        _check_buildable(chosen.entry)

        if options.head:
            head = Revision(printable(options.head), Snapshot(repository, commit))
        else:
            outputs = _outputs(repository, chosen.entry, options.output)
            head = Revision("the working tree", working_tree(repository, outputs))
        base, label = repository.baseline(options.baseline, options.base, commit, options.base_then)
        revisions: dict[SideName, Revision] = {
            "base": Revision(label, Snapshot(repository, base)),
            "head": head,
        }
        draft.sides = (BuiltSide(revisions["base"].record, None), BuiltSide(head.record, None))

    recipe, reuse = chosen.entry.build, not options.rebuild
    draft.sides = build_sides(revisions, recipe, setting.shelf, setting.chores, reuse=reuse)
    checkout = draft.sides[1].checkout
    return chosen._replace(folder=checkout / place.parent) if checkout and place else chosen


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


def _check_buildable(entry: Entry) -> None:
    for workload in entry.workload:
        if "binary" in workload.placeholders and not (entry.build.binary or entry.build.target):
            raise AbortError(
                "corpus-unreadable",
                f"The workload {workload.name!r} uses {{binary}}, and [build] names none.",
                "Add `binary` or `target` to [build], or reach the program through {checkout}.",
            )


def _outputs(repository: Repository, entry: Entry, report: Path | None) -> list[Path]:
    """Files that may lie untracked in the working tree, and are no change to the program."""
    build = entry.build
    outputs = [Path(os.path.realpath(report))] if report else []
    if build.command and build.binary:
        outputs.append(repository.root / build.directory / build.binary)
    return outputs
