"""Recognizes a project that is built by make or Autotools."""

import re

from pairbench.starter.ecosystems import python
from pairbench.starter.ecosystems.project import JOBS_FLAG, BuildTable, Guess, Project


def guess(project: Project) -> Guess | None:
    """Returns a suite for the likeliest program, if there is a Makefile or a configure script."""
    identity = project.present("GNUmakefile", "makefile", "Makefile")[:1]
    command = f"make {JOBS_FLAG}"
    if not identity and (identity := project.present("configure.ac", "configure")[:1]):
        command = (
            "autoreconf -fi && " * (not project.present("configure")) + f"./configure && {command}"
        )
    if not identity or _is_python(project):
        return None
    outputs = re.findall(r"\s-o\s*([\w./-]+)(?<!\.o)\s", project.text(identity[0]))
    binary = min(outputs, key=project.rank, default=project.root.name)
    build: BuildTable = {"command": command, "binary": binary, "identity": identity}
    return Guess(build, finds_program=True)


def _is_python(project: Project) -> bool:
    """Returns whether the project is in Python, where a Makefile is seldom the build."""
    compiled = project.named("*.[cCsSf]", "*.cc", "*.c[px][px]")
    return bool(python.guess_package(project) or (project.named("*.py") and not compiled))
