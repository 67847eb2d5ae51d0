"""The registry of ecosystems, which guesses a first suite from a project's files."""

from dataclasses import replace

from pairbench.starter.ecosystems import bazel, cargo, cmake, go, javascript, make, python
from pairbench.starter.ecosystems.guess import Guess
from pairbench.starter.ecosystems.project import Project

# The first to recognize a project wins. make is late, since projects of every kind have a Makefile.
_ECOSYSTEMS = {
    "Bazel": bazel.guess,
    "Cargo": cargo.guess,
    "Go": go.guess,
    "JavaScript": javascript.guess,
    "CMake": cmake.guess,
    "make": make.guess,
    "Python": python.guess,
}
NAMES = tuple(_ECOSYSTEMS)


def guess(project: Project) -> Guess:
    """Returns a first suite. If no ecosystem fits, it is an example, of the kind "unknown"."""
    for kind, recognize in _ECOSYSTEMS.items():
        if found := recognize(project):
            return replace(found, kind=kind)
    return Guess({"command": "make", "binary": project.root.name}, is_example=True)
