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
_NO_PACKAGE = re.compile(r"(^|/)(tests?|docs?|examples?|benchmarks?|scripts|tools)(/|$)")
_JOBS = '-j"$(getconf _NPROCESSORS_ONLN)"'
_PYTHON = "{checkout}/.venv/bin/python"


def guess(project: Project) -> Guess:
    """A Makefile comes late, since projects of every kind have one for their setup."""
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
        command = ["{binary}", "--benchmark_min_time=0.05"]
        return Guess("Bazel", build, command, harness="google-benchmark", others=others)
    return Guess("Bazel", build, others=others)


def _cargo(project: Project) -> Guess | None:
    manifests = project.named("Cargo.toml") if project.present("Cargo.toml") else []
    # A library's examples are its only programs.
    programs = [
        (kind, manifest, name)
        for kind in ("bin", "example")
        for manifest in manifests
        for name in _cargo_targets(project, manifest, kind)
    ]
    if not programs:
        return None
    (kind, manifest, name), *others = programs
    # A shared CARGO_TARGET_DIR would let one side's build replace the other's. No package is
    # named, so that the suite also fits commits from before the crate was renamed.
    command = ["cargo", "build", "--release", "--target-dir=target", f"--{kind}={name}"]
    command += [f"--manifest-path={manifest}"] * (manifest != "Cargo.toml")
    identity = project.present(
        ".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"
    )
    # It changes with every release, so it counts only if it holds compiler settings.
    if "profile" in _toml(project, "Cargo.toml"):
        identity.append("Cargo.toml")
    build: dict[str, str | list[str]] = {
        "command": command,
        "binary": f"target/release/{name}" if kind == "bin" else f"target/release/examples/{name}",
        "identity": identity,
    }
    return Guess("Cargo", build, others=[name for *_, name in others])


def _cargo_targets(project: Project, manifest: str, kind: str) -> list[str]:
    """Those that the manifest declares, and then those that Cargo finds by their paths."""
    settings, folder = _toml(project, manifest), manifest.removesuffix("Cargo.toml")
    package = settings.get("package", {}).get("name")
    if not package:
        return []
    declared = [table for table in settings.get(kind, ()) if "name" in table]
    place = re.escape(folder + ("src/bin" if kind == "bin" else "examples"))
    found = {
        file: match[1]
        for file in project.named("*.rs")
        if (match := re.fullmatch(rf"{place}/([^/]+?)(/main)?\.rs", file))
    }
    if kind == "bin" and project.present(f"{folder}src/main.rs"):
        found = {f"{folder}src/main.rs": package} | found
    renamed = {posixpath.normpath(folder + table.get("path", "")) for table in declared}
    names = [table["name"] for table in declared]
    return list(dict.fromkeys(names + [found[file] for file in found if file not in renamed]))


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
    modules = _python_modules(project)
    # Wherever they lie, so that the suite also fits commits from before a move to src/.
    files = [f"**/{posixpath.basename(m)}{'' if m.endswith('.py') else '/'}" for m in modules]
    compiled = project.named("*.c", "*.cc", "*.cpp", "*.pyx", "*.rs")
    sources: dict[str, str | list[str]] = {
        "files": list(dict.fromkeys(files)),
        "identity": project.present("setup.py", "meson.build", "Cargo.toml") if compiled else [],
    }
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
    if not modules:
        return None
    module = re.sub(r"^(src|lib|python)/|\.py$", "", modules[0]).replace("/", ".")
    # Without -I, both sides would import from the working directory.
    if project.present(f"{modules[0]}/__main__.py"):
        return Guess("Python", build, [_PYTHON, "-Im", module, "--help"])
    return Guess("Python", build, [_PYTHON, "-Ic", f"import {module}"])


def _python_modules(project: Project) -> list[str]:
    """The paths of the outermost packages, or else of the likeliest lone module."""
    folders = {posixpath.dirname(file) for file in project.named("__init__.py")} - {""}
    outermost = [folder for folder in folders if posixpath.dirname(folder) not in folders]
    packages = sorted((f for f in outermost if not _NO_PACKAGE.search(f)), key=project.rank)
    lone = [file for file in project.named("*.py") if file != "setup.py"]
    return packages or lone[:1]


def _python_script(project: Project) -> Guess | None:
    scripts = list(project.holding(r"^if __name__ == .__main__.:", "*.py")) or project.named("*.py")
    if not scripts:
        return None
    own = [f for f in project.named("*.py") if f == scripts[0] or not _NO_PACKAGE.match(f)]
    files = sorted({f.partition("/")[0] + "/**/*.py" if "/" in f else "*.py" for f in own})
    build: dict[str, str | list[str]] = {"files": files, "identity": []}
    python = "python3"
    if project.present("requirements.txt"):
        build = {
            "command": "python3 -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt",
            **build,
        }
        python = _PYTHON
    return Guess(
        "Python", build, [python, f"{{checkout}}/{scripts[0]}", "--help"], others=scripts[1:]
    )


def _toml(project: Project, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(project.text(path))
    except ValueError as error:
        raise PairbenchError(f"{path} is not valid TOML: {error}.") from error
