"""Recognizes a Bazel workspace."""

import posixpath
import re

from pairbench.starter.ecosystems.project import BuildTable, Guess, Project

_BINARY_RULE = re.compile(
    r"^\w+_binary\(\s*(?:#.*\s*)*name\s*=\s*[\"']([^\"']+)[\"']([^)]*)", re.MULTILINE
)


def guess(project: Project) -> Guess | None:
    """Returns a suite for the workspace's likeliest binary target, if it has one."""
    if not project.present("MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"):
        return None
    rules = {
        posixpath.join(posixpath.dirname(file), name): rest
        for file in project.named("BUILD", "BUILD.bazel")
        for name, rest in _BINARY_RULE.findall(project.text(file))
    }
    paths = sorted(rules, key=project.rank)
    if not paths:
        return None
    target, *others = ("//{}:{}".format(*posixpath.split(path)) for path in paths)
    build: BuildTable = {"target": target, "arguments": ["-c", "opt"]}
    if re.search(r"@\w*benchmark\b", rules[paths[0]]):
        command = ["{binary}", "--benchmark_min_time=0.05"]
        return Guess(build, command, harness="google-benchmark", others=others)
    return Guess(build, others=others)
