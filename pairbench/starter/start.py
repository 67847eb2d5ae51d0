"""Works out the first files for the project in the working directory. It writes none of them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pairbench.engine.listener import Listener
from pairbench.engine.request import Settings
from pairbench.engine.session import open_session
from pairbench.errors import AbortError, PairbenchError, UsageError
from pairbench.formats.report import Report
from pairbench.sides.file_roles import is_dependency
from pairbench.sides.repository import Repository
from pairbench.starter import files
from pairbench.starter.ecosystems.guess import Guess
from pairbench.starter.ecosystems.project import Project
from pairbench.starter.guesses import guess
from pairbench.starter.trial import try_guess
from pairbench.text import printable


@dataclass(frozen=True)
class StartRequest:
    """Which first files are wanted."""

    suite: Path
    github: bool = False
    """Whether workflows are wanted too. Then a suite that exists is kept."""
    install: str | None = None
    """What the workflows give to pip."""
    no_build: bool = False
    """Whether to guess from the files alone, and run nothing."""


@dataclass(frozen=True)
class Start:
    """The first files of a project."""

    workflows: Mapping[Path, str]
    guess: Guess | None = None
    """The suite to write. None if the project has one."""
    fault: AbortError | Report | None = None
    """Why that suite did not build, or the report of its run that failed."""
    seconds: float = 0
    """How long one run of every workload took."""


def start(request: StartRequest, settings: Settings, listener: Listener) -> Start:
    """Guesses a suite, tries it, and fills in the workflows."""
    has_suite = os.path.lexists(request.suite)
    if has_suite and not request.github:
        raise PairbenchError(
            f"{printable(request.suite)} exists. Try it with `pairbench check`, remove it to "
            "start again, or name another file with --suite."
        )
    with open_session(settings, listener, []) as session:
        repository = Repository.containing(Path.cwd(), session.setup)
        workflows = _workflows(request, repository) if request.github else {}
        if has_suite:
            return Start(workflows)
        directory = os.path.relpath(Path.cwd(), repository.root)
        project = _project(repository, directory)
        found = guess(project) if directory == "." else guess(project).within(directory)
        if found.is_example or request.no_build:
            return Start(workflows, found)
        # Without a commit nothing can be built, and a suite would be in the way of a retry.
        repository.commit("HEAD")
        try:
            return Start(workflows, *try_guess(found, project, session))
        except AbortError as error:
            return Start(workflows, found, error)


def _project(repository: Repository, directory: str) -> Project:
    """Returns the working directory as a project. `directory` is its path in the repository."""
    listed = repository.git.listed("ls-files", "--cached", "--others", "--exclude-standard")
    names = [name for name in listed if name == printable(name) and not is_dependency(Path(name))]
    return Project.within(repository.root, names, directory)


def _workflows(request: StartRequest, repository: Repository) -> dict[Path, str]:
    """Returns the text of each workflow, by its path from the working directory."""
    suite = Path(os.path.relpath(request.suite, repository.root))
    if ".." in suite.parts:
        raise UsageError("For the workflows, --suite must lie in the repository.")
    git = repository.git
    remotes = git.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    usual = (
        name for name in ("main", "master") if git.ask("rev-parse", "--verify", "--quiet", name)
    )
    branch = remotes.removeprefix("origin/") if remotes else next(usual, "main")
    texts = files.workflow_texts(request.install, str(suite), branch)
    return {Path(os.path.relpath(repository.root / name)): text for name, text in texts.items()}
