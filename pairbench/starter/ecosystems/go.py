"""Recognizes a Go module."""

import posixpath
import re
import shlex

from pairbench.starter.ecosystems.guess import (
    MAX_WORKLOADS,
    BuildTable,
    Guess,
    WorkloadGuess,
    distinct,
    in_checkout,
    name_programs,
    output_paths,
    short_names,
)
from pairbench.starter.ecosystems.project import Project

_FLAGS = ["-test.run=^$", "-test.bench=.", "-test.benchtime=50ms", "-test.benchmem", "-test.v"]
_BENCHMARK = r"^func Benchmark\w*\("
_MAIN = r"(?s)^package main$.*^func main\("
_NEEDS_A_TAG = re.compile(r"^//go:build (?!linux$|unix$|go1|cgo$|amd64$|arm64$)\w+$", re.MULTILINE)
_SKIPPED_BY_GO = re.compile(r"(^|/)(testdata/|vendor/|[_.])")


def guess(project: Project) -> Guess | None:
    """Returns a suite for the packages with benchmarks, or else for a main package, if any."""
    if not project.present("go.mod"):
        return None
    programs = _packages(_files(project, _MAIN, "*.go"))
    if files := _files(project, _BENCHMARK, "*_test.go"):
        return _guess_benchmarks(files, programs)
    if not programs:
        return None
    # Without -trimpath, each side's binary would hold the path of its checkout.
    command = ["go", "build", "-buildvcs=false", "-trimpath", "-o", "measured", programs[0]]
    build: BuildTable = {"command": command, "binary": "measured", "identity": ["go.mod"]}
    return Guess(build, others=programs[1:])


def _guess_benchmarks(files: list[str], programs: list[str]) -> Guess:
    """Returns a suite with a test binary and a workload for each package of these files."""
    found = _packages(files)
    packages = found[:MAX_WORKLOADS]
    names = ["benchmarks" if name == "." else name for name in short_names(packages)]
    if len(set(names)) < len(names):
        names = packages
    outputs = output_paths(len(names))
    keys, binaries = name_programs(outputs)
    command = " && ".join(
        shlex.join(["go", "test", "-c", "-trimpath", "-o", output, package])
        for output, package in zip(outputs, packages, strict=True)
    )
    workloads = [
        WorkloadGuess([binary, *_FLAGS], in_checkout(package), "go", name)
        for binary, package, name in zip(binaries, packages, names, strict=True)
    ]
    # Head's other tests are left out, since they are the likeliest not to compile in base.
    overlay = [file for file in files if _package(file) in packages]
    build: BuildTable = {"command": command, **keys, "identity": ["go.mod"]}
    return Guess(build, workloads, overlay, found[MAX_WORKLOADS:] + programs)


def _files(project: Project, pattern: str, name: str) -> list[str]:
    """Returns those of the matching files that a plain build of this module compiles."""
    nested = tuple(f.removesuffix("go.mod") for f in project.named("go.mod") if f != "go.mod")
    return [
        file
        for file in project.containing(pattern, name)
        if not (file.startswith(nested) or _SKIPPED_BY_GO.search(file))
        and not _NEEDS_A_TAG.search(project.text(file))
    ]


def _packages(files: list[str]) -> list[str]:
    return distinct(map(_package, files))


def _package(file: str) -> str:
    return posixpath.join(".", posixpath.dirname(file)).rstrip("/")
