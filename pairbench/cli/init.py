"""`pairbench init`: a first suite, and the workflows. It overwrites nothing."""

import argparse
import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from pairbench.cli import measuring
from pairbench.cli.flags import DEFAULT_SUITE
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
    """Returns 1 if what it wrote is known not to run."""
    if options.install and not options.github:
        raise UsageError("--install is for the workflows. Add --github.")
    options.install = options.install or files.own_source()
    has_suite = os.path.lexists(options.suite)
    if has_suite and not options.github:
        raise PairbenchError(
            f"{printable(options.suite)} exists. Try it with `pairbench check`, remove it to "
            "start again, or name another file with --suite."
        )
    draft, fault = measuring.new_draft(options), None
    with session(draft, options) as opened:
        repository = Repository.around(Path.cwd(), opened.setting.setup)
        workflows = _workflows(options, repository) if options.github else {}
        if not has_suite:
            project, directory = _project(repository)
            found = guess(project)
            if directory != ".":
                found = found.within(directory)
            if found.kind == "unknown":
                fault = (
                    "No program of Bazel, Cargo, Go, CMake, make or Python was found here, so "
                    "[build] is only an example. A library needs a program that calls it."
                )
            elif not options.no_build:
                # Without one nothing can be built, and a suite would be in the way of a retry.
                repository.commit("HEAD")
                try:
                    found, fault = tried(found, project, draft, opened)
                except AbortError as error:
                    fault = "\n".join(filter(None, (error.output_tail, str(error))))
    texts = {} if has_suite else {options.suite: files.suite_text(found)}
    _write_new(texts | workflows)
    flag = "" if options.suite == DEFAULT_SUITE else f" --suite {shlex.quote(str(options.suite))}"
    if fault:
        print_lines(
            *fault.splitlines(),
            f"Correct the project or {options.suite}, and try it with `pairbench check{flag}`.",
        )
    elif not has_suite:
        state = (
            "is a guess, which `pairbench check` tries" if options.no_build else "builds and runs"
        )
        print_lines(
            f"The suite, for {found.kind}, {state}.",
            f"Edit its workload, then run `pairbench measure --base HEAD{flag}`.",
        )
    unwired = bool(workflows) and not _tell_of_workflows(workflows)
    if workflows and not options.install:
        print_lines(
            f"They install pairbench from the Actions variable {files.INSTALL_VARIABLE}: set it to "
            "git+URL@COMMIT. A fork's pull request gets no variables, so to measure those, write "
            "that address as `install` in the workflows."
        )
    return int(bool(fault) or unwired)


def _tell_of_workflows(workflows: Mapping[Path, str]) -> bool:
    """Returns whether they are all in place. A file of the same name may do something else."""
    foreign = [path for path in workflows if b"pairbench" not in path.read_bytes()]
    if foreign:
        print_lines(
            f"The workflows will not run, since {foreign[0]} is not pairbench's. Rename it, and "
            "run this again."
        )
    else:
        print_lines(
            "Commit the workflows. For a public page of results, set the source of the "
            'repository\'s Pages to "GitHub Actions". That replaces any site that it has now.'
        )
    return not foreign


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
    texts = files.workflow_texts(options.install, str(suite), branch)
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
