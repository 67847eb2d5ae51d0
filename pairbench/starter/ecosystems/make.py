"""Recognizes a project that is built by make or Autotools."""

import re

from pairbench.starter.ecosystems import google_benchmark, python
from pairbench.starter.ecosystems.guess import JOBS_FLAG, BuildTable, Guess, distinct
from pairbench.starter.ecosystems.project import Project

_RULE = re.compile(r"^([\w./-]+)\s*:(?!=)(.*(?:\n\t.*)*)", re.MULTILINE)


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
    if sources := google_benchmark.sources(project):
        command = " ".join([command, *_benchmark_targets(project.text(identity[0]), sources)])
    build: BuildTable = {"command": command, "binary": binary, "identity": identity}
    return Guess(build, overlay=sources, finds_program=True)


def _benchmark_targets(makefile: str, sources: list[str]) -> list[str]:
    """Returns the targets that link Google benchmarks, which the default one seldom builds."""
    made_from = (rf"\b{re.escape(source.rpartition('.')[0])}\.[co]" for source in sources)
    links = re.compile("|".join([r"-lbenchmark\b", *made_from]))
    return distinct(
        target
        for target, rule in _RULE.findall(makefile)
        if links.search(rule) and re.search(r"\s-o\s", rule) and not target.endswith(".o")
    )


def _is_python(project: Project) -> bool:
    """Returns whether the project is in Python, where a Makefile is seldom the build."""
    compiled = project.named("*.[cCsSf]", "*.cc", "*.c[px][px]")
    return bool(python.is_package(project) or (project.named("*.py") and not compiled))
