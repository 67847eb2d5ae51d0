"""Recognizes a Go module."""

import posixpath
import re

from pairbench.starter.ecosystems.project import BuildTable, Guess, Project


def guess(project: Project) -> Guess | None:
    """Returns a suite for a package with benchmarks, or else for a main package, if any."""
    if not project.present("go.mod"):
        return None
    nested = tuple(f.removesuffix("go.mod") for f in project.named("go.mod") if f != "go.mod")

    def packages(pattern: str, name: str) -> list[str]:
        files = (f for f in project.containing(pattern, name) if not f.startswith(nested))
        usable = (f for f in files if not re.search(r"(^|/)(testdata/|vendor/|[_.])", f))
        return list(
            dict.fromkeys(posixpath.join(".", posixpath.dirname(f)).rstrip("/") for f in usable)
        )

    benchmarked = packages(r"^func Benchmark\w*\(", "*_test.go")
    programs = packages(r"(?s)\A(?!.*^//go:build ignore).*^package main$.*^func main\(", "*.go")
    if not benchmarked and not programs:
        return None
    package, *others = [*benchmarked, *programs]
    # Without -trimpath, each side's binary would hold the path of its checkout.
    verb = ["test", "-c"] if benchmarked else ["build", "-buildvcs=false"]
    command = ["go", *verb, "-trimpath", "-o", "measured", package]
    build: BuildTable = {
        "command": command,
        "binary": "measured",
        "identity": ["go.mod"],
    }
    if not benchmarked:
        return Guess(build, others=others)
    flags = ["-test.run=^$", "-test.bench=.", "-test.benchtime=50ms", "-test.benchmem", "-test.v"]
    cwd = posixpath.normpath(f"{{checkout}}/{package}")
    return Guess(build, ["{binary}", *flags], cwd, "go", others=others)
