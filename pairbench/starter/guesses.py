"""Recognizes a project by its files."""

import posixpath
import re
import tomllib
from typing import Any

from pairbench.errors import PairbenchError
from pairbench.starter.project import Guess, Project

_BAZEL_BINARY = re.compile(
    r"^\w+_binary\(\s*(?:#.*\s*)*name\s*=\s*[\"']([^\"']+)[\"']([^)]*)", re.MULTILINE
)
_JOBS = '-j"$(getconf _NPROCESSORS_ONLN)"'
_PYTHON = "{checkout}/.venv/bin/python"


def guess(project: Project) -> Guess:
    """A Makefile comes late, since projects of every kind have one for their chores."""
    for recognize in (_bazel, _cargo, _go, _cmake, _python_package, _make, _python_script):
        if found := recognize(project):
            return found
    return Guess("unknown", {"command": "make", "binary": project.root.name})


def _bazel(project: Project) -> Guess | None:
    if not project.present("MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"):
        return None
    rules = {
        posixpath.join(posixpath.dirname(file), name): rest
        for file in project.named("BUILD", "BUILD.bazel")
        for name, rest in _BAZEL_BINARY.findall(project.text(file))
    }
    paths = sorted(rules, key=project.rank)
    if not paths:
        return None
    target, *others = ("//{}:{}".format(*posixpath.split(path)) for path in paths)
    build: dict[str, str | list[str]] = {"target": target, "arguments": ["-c", "opt"]}
    if re.search(r"@\w*benchmark\b", rules[paths[0]]):
        command = ["{binary}", "--benchmark_min_time=0.05s"]
        return Guess("Bazel", build, command, harness="google-benchmark", others=others)
    return Guess("Bazel", build, others=others)


def _cargo(project: Project) -> Guess | None:
    programs: list[tuple[str, str]] = []
    for file in project.named("Cargo.toml") if project.present("Cargo.toml") else ():
        manifest, folder = _toml(project, file), posixpath.dirname(file)
        package = manifest.get("package", {}).get("name")
        names = [table["name"] for table in manifest.get("bin", ()) if "name" in table]
        if not names and project.present(posixpath.join(folder, "src/main.rs")):
            names = [package]
        extra = posixpath.join(folder, "src/bin")
        names += [
            posixpath.basename(f)[:-3]
            for f in project.named("*.rs")
            if posixpath.dirname(f) == extra
        ]
        programs += [(package, name) for name in names if package]
    if not programs:
        return None
    (package, name), *others = programs
    # A shared CARGO_TARGET_DIR would let one side's build replace the other's.
    command = [
        "cargo",
        "build",
        "--release",
        "--target-dir=target",
        f"--package={package}",
        f"--bin={name}",
    ]
    identity = project.present(
        ".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"
    )
    if "profile" in _toml(project, "Cargo.toml") or not identity:
        identity.append("Cargo.toml")
    build: dict[str, str | list[str]] = {
        "command": command,
        "binary": f"target/release/{name}",
        "identity": identity,
    }
    return Guess("Cargo", build, others=[name for _, name in others])


def _go(project: Project) -> Guess | None:
    if not project.present("go.mod"):
        return None
    nested = tuple(f.removesuffix("go.mod") for f in project.named("go.mod") if f != "go.mod")

    def packages(pattern: str, name: str) -> list[str]:
        files = (f for f in project.holding(pattern, name) if not f.startswith(nested))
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
    build: dict[str, str | list[str]] = {
        "command": command,
        "binary": "measured",
        "identity": ["go.mod"],
    }
    if not benchmarked:
        return Guess("Go", build, others=others)
    flags = ["-test.run=^$", "-test.bench=.", "-test.benchtime=50ms", "-test.benchmem", "-test.v"]
    cwd = posixpath.normpath(f"{{checkout}}/{package}")
    return Guess("Go", build, ["{binary}", *flags], cwd, "go", others=others)


def _cmake(project: Project) -> Guess | None:
    if not project.present("CMakeLists.txt"):
        return None
    title = re.search(r"(?im)^\s*project\s*\(\s*\"?([\w.+-]+)", project.text("CMakeLists.txt"))
    paths = [
        posixpath.join("_release", posixpath.dirname(file), name)
        for file in project.named("CMakeLists.txt")
        for name in re.findall(
            r"(?im)^\s*add_executable\s*\(\s*\"?([\w.+-]+)[\s)\"]",
            project.text(file).replace("${PROJECT_NAME}", title[1] if title else ""),
        )
    ]
    binary = min(paths, key=project.rank, default=f"_release/{project.root.name}")
    command = f"cmake -S . -B _release -DCMAKE_BUILD_TYPE=Release && cmake --build _release {_JOBS}"
    return Guess("CMake", {"command": command, "binary": binary, "identity": ["CMakeLists.txt"]})


def _make(project: Project) -> Guess | None:
    identity, command = project.present("GNUmakefile", "makefile", "Makefile")[:1], f"make {_JOBS}"
    if not identity and (identity := project.present("configure.ac", "configure")[:1]):
        command = (
            "autoreconf -fi && " * (not project.present("configure")) + f"./configure && {command}"
        )
    if not identity or (
        project.named("*.py") and not project.named("*.[cCsSf]", "*.cc", "*.c[px][px]")
    ):
        return None
    outputs = re.findall(r"\s-o\s*([\w./-]+)(?<!\.o)\s", project.text(identity[0]))
    binary = min(outputs, key=project.rank, default=project.root.name)
    return Guess("make", {"command": command, "binary": binary, "identity": identity})


def _python_package(project: Project) -> Guess | None:
    settings = _toml(project, "pyproject.toml")
    if not (project.present("setup.py") or settings.keys() & {"project", "build-system"}):
        return None
    sources = _python_sources(project)
    install = "python3 -m venv .venv && .venv/bin/pip install --quiet ."
    if tests := list(project.holding(r"^\s*def test\w*\([^)]*\bbenchmark\b", "*.py")):
        build = {"command": f"{install} pytest pytest-benchmark", **sources}
        flags = ["--benchmark-only", "--benchmark-max-time=0.05", "-p", "no:cacheprovider"]
        return Guess(
            "Python",
            build,
            [_PYTHON, "-m", "pytest", *flags, *tests],
            "{checkout}",
            "pytest-benchmark",
        )
    build = {"command": install, **sources}
    scripts = [
        *settings.get("project", {}).get("scripts", ()),
        *settings.get("tool", {}).get("poetry", {}).get("scripts", ()),
        *re.findall(
            r"([\w.-]+)\s*=\s*[\w.]+:[\w.]+", project.text("setup.py") + project.text("setup.cfg")
        ),
    ]
    if scripts:
        return Guess(
            "Python", build, [f"{{checkout}}/.venv/bin/{scripts[0]}", "--help"], others=scripts[1:]
        )
    modules = project.named("__init__.py") or [f for f in project.named("*.py") if f != "setup.py"]
    if not modules:
        return None
    module = modules[0].removesuffix("/__init__.py").removesuffix(".py").removeprefix("src/")
    # Without -I, both sides would import from the working directory.
    return Guess("Python", build, [_PYTHON, "-Ic", f"import {module.replace('/', '.')}"])


def _python_script(project: Project) -> Guess | None:
    scripts = list(project.holding(r"^if __name__ == .__main__.:", "*.py")) or project.named("*.py")
    if not scripts:
        return None
    build, python = _python_sources(project), "python3"
    if project.present("requirements.txt"):
        build = {
            "command": "python3 -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt",
            **build,
        }
        python = _PYTHON
    return Guess(
        "Python", build, [python, f"{{checkout}}/{scripts[0]}", "--help"], others=scripts[1:]
    )


def _python_sources(project: Project) -> dict[str, str | list[str]]:
    tops = {f.partition("/")[0] + "/**/*.py" if "/" in f else "*.py" for f in project.named("*.py")}
    return {"files": sorted(tops)}


def _toml(project: Project, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(project.text(path))
    except ValueError as error:
        raise PairbenchError(f"{path} is not valid TOML: {error}.") from error
