"""Recognizes a Bazel workspace."""

import posixpath
import re

from pairbench.starter.ecosystems import google_benchmark
from pairbench.starter.ecosystems.guess import BuildTable, Guess
from pairbench.starter.ecosystems.project import Project, is_borrowed

_RULE = re.compile(
    r"^\w+_(binary|test)\(\s*(?:#.*\s*)*name\s*=\s*[\"']([^\"']+)[\"'](.*(?:\n(?!\w).*)*)",
    re.MULTILINE,
)
_BENCHMARK_LIBRARY = re.compile(r"[\"'](@\w*benchmark\b|//third_party/\w*benchmark\b)")


def guess(project: Project) -> Guess | None:
    """Returns a suite for a target with Google benchmarks, or else for a binary, if any."""
    if not project.present("MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"):
        return None
    benchmarks, programs = list[str](), list[str]()
    for file in project.named("BUILD", "BUILD.bazel"):
        for kind, name, rest in _RULE.findall(project.text(file)):
            path = posixpath.join(posixpath.dirname(file), name)
            if _BENCHMARK_LIBRARY.search(rest) and not is_borrowed(file):
                benchmarks.append(path)
            elif kind == "binary":
                programs.append(path)
    paths = sorted(benchmarks, key=project.rank) + sorted(programs, key=project.rank)
    if not paths:
        return None
    target, *others = ("//{}:{}".format(*posixpath.split(path)) for path in paths)
    build: BuildTable = {"target": target, "arguments": ["-c", "opt"]}
    if not benchmarks:
        return Guess(build, others=others)
    folder, name = posixpath.split(paths[0])
    overlay = [file for file in google_benchmark.sources(project) if file.startswith(folder)]
    return Guess(build, [google_benchmark.workload(name, "{binary}")], overlay, others)
