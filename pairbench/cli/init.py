"""`pairbench init`: a first suite, and the workflows. It overwrites nothing."""

import argparse
import os
from collections.abc import Mapping
from pathlib import Path

from pairbench.cli import measuring
from pairbench.cli.output import print_lines
from pairbench.cli.session import session
from pairbench.cli.trial import tried
from pairbench.errors import AbortError, PairbenchError, UsageError
from pairbench.sides.digests import printable
from pairbench.sides.repository import Repository
from pairbench.starter import files
from pairbench.starter.guesses import guess
from pairbench.starter.project import Project


def main(options: argparse.Namespace) -> int:
    """Returns 1 if the suite that it wrote is known not to run."""
    if options.install and not options.github:
        raise UsageError("--install is for the workflows. Add --github.")
    has_suite = os.path.lexists(options.suite)
    if has_suite and not options.github:
        raise PairbenchError(f"{printable(options.suite)} exists. Name another file with --suite.")
    draft, fault = measuring.new_draft(options), None
    with session(draft, options) as opened:
        repository = Repository.around(Path.cwd(), opened.setting.chores)
        workflows = _workflows(options, repository) if options.github else {}
        if not has_suite:
            project, directory = _project(repository)
            found = guess(project)
            if directory != ".":
                found = found.within(directory)
            if found.kind == "unknown":
                fault = "No program of Bazel, Cargo, Go, CMake, make or Python was found here."
            elif not options.no_build:
                try:
                    found = tried(found, project, draft, opened)
                except AbortError as error:
                    fault = "\n".join(filter(None, (error.output_tail, str(error))))
    texts = {} if has_suite else {options.suite: files.suite_text(found)}
    _write_new(texts | workflows)
    if fault:
        print_lines(
            *fault.splitlines(), f"Correct {options.suite}, and try it with `pairbench check`."
        )
    elif not has_suite:
        state = (
            "is a guess, which `pairbench check` tries" if options.no_build else "builds and runs"
        )
        print_lines(
            f"The suite, for {found.kind}, {state}.",
            "Edit its workload, then run `pairbench measure --base HEAD`.",
        )
    if options.github:
        print_lines('Set the source of the repository\'s Pages to "GitHub Actions".')
        if not (options.install or files.own_source()):
            print_lines(
                f"Set its Actions variable {files.INSTALL_VARIABLE} to what pip installs as "
                "pairbench: git+URL@COMMIT."
            )
    return int(bool(fault))


def _project(repository: Repository) -> tuple[Project, str]:
    """The project is the folder in which the user stands."""
    directory = os.path.relpath(Path.cwd(), repository.root)
    listed = repository.git.listed("ls-files", "--cached", "--others", "--exclude-standard")
    prefix = "" if directory == "." else f"{directory}/"
    names = [name.removeprefix(prefix) for name in listed if name.startswith(prefix)]
    return Project(Path.cwd(), [name for name in names if name == printable(name)]), directory


def _workflows(options: argparse.Namespace, repository: Repository) -> dict[Path, str]:
    suite = Path(os.path.relpath(options.suite, repository.root))
    if ".." in suite.parts:
        raise UsageError("For the workflows, --suite must lie in the repository.")
    git = repository.git
    remotes = git.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    usual = (
        name for name in ("main", "master") if git.ask("rev-parse", "--verify", "--quiet", name)
    )
    branch = remotes.removeprefix("origin/") if remotes else next(usual, "main")
    texts = files.workflow_texts(options.install or files.own_source(), str(suite), branch)
    return {Path(os.path.relpath(repository.root / name)): text for name, text in texts.items()}


def _write_new(texts: Mapping[Path, str]) -> None:
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
            print_lines(f"Wrote {path}.")
        except FileExistsError:
            print_lines(f"Left {path} as it is.")
