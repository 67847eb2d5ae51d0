"""The registry of ecosystems, which guesses a first suite from a project's files."""

from typing import Protocol

from pairbench.starter.ecosystems import bazel, cargo, cmake, go, make, python
from pairbench.starter.ecosystems.project import Guess, Project


class Ecosystem(Protocol):
    """What each module of `starter.ecosystems` defines."""

    NAME: str

    def guess(self, project: Project) -> Guess | None:
        """Returns a suite for the project, or None if it has no program of this ecosystem."""


# The first to recognize a project wins. make is late, since projects of every kind have a Makefile.
_ECOSYSTEMS: tuple[Ecosystem, ...] = (bazel, cargo, go, cmake, make, python)
NAMES = tuple(ecosystem.NAME for ecosystem in _ECOSYSTEMS)


def guess(project: Project) -> Guess:
    """Returns a first suite. If no ecosystem fits, it is an example, of the kind "unknown"."""
    for ecosystem in _ECOSYSTEMS:
        if found := ecosystem.guess(project):
            return found
    return Guess("unknown", {"command": "make", "binary": project.root.name})
