"""Recognizes a JavaScript or TypeScript project."""

import dataclasses
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePath

from pairbench.sides.file_roles import is_for_benchmarks
from pairbench.starter.ecosystems import javascript_benchmarks as benchmarks
from pairbench.starter.ecosystems import python
from pairbench.starter.ecosystems.guess import (
    MAX_WORKLOADS,
    BuildTable,
    Guess,
    WorkloadGuess,
    distinct,
    in_checkout,
    short_names,
)
from pairbench.starter.ecosystems.javascript_benchmarks import Script
from pairbench.starter.ecosystems.javascript_installing import Installation
from pairbench.starter.ecosystems.javascript_packages import SOURCES, Package, members, owner
from pairbench.starter.ecosystems.project import Project, is_borrowed

_OTHER_MANIFESTS = (
    "Cargo.toml",
    "go.mod",
    "CMakeLists.txt",
    "requirements.txt",
    "pyproject.toml",
    "Makefile",
)
_OTHER_SOURCES = ("*.py", "*.go", "*.rs", "*.c", "*.cc", "*.cpp")
_TOOLING = re.compile(r"(^|/)(\.|(docs?|scripts|tools|website)/)|\.(config|d)\.\w+$|(ulp|runt)file")
_INSTEAD = (
    "To measure such a benchmark, port it to `vitest bench`, or have it repeat its work a set "
    'number of times. Or print a line "Benchmark_NAME 1 NANOSECONDS ns/op" for each result, and '
    'give its workload harness = "go".'
)


def guess(project: Project) -> Guess | None:
    """Returns a suite for the benchmarks, or else for a program or the main module.

    It is None if package.json only holds the tools of a project in another language.
    """
    if not project.present("package.json") or python.is_package(project):
        return None
    packages = [Package(project), *members(project)]
    installation = Installation.of(project)
    found = (
        _guess_vitest(packages, installation)
        or _guess_scripts(packages, installation)
        or _guess_start_up(packages, installation)
    )
    other = [file for file in project.named(*_OTHER_SOURCES) if not is_borrowed(file)]
    is_outnumbered = len(other) > len(_program_sources(project))
    if (other and not found) or (is_outnumbered and project.present(*_OTHER_MANIFESTS)):
        return None
    if not found:
        example = WorkloadGuess(["node", "bench.js"], "{checkout}", name="bench")
        found = Guess(workloads=[example], overlay=["bench.js"], is_example=True)
    build: BuildTable = {
        "command": installation.command(),
        "files": _program_files(installation),
        "identity": [],
    }
    notes = list(_notes(packages, installation, found))
    return dataclasses.replace(found, build=build, notes=notes)


def _guess_vitest(packages: list[Package], installation: Installation) -> Guess | None:
    """Returns a workload for each of Vitest's benchmark files."""
    files = [
        file
        for file in benchmarks.vitest_files(installation.project)
        if installation.tool("vitest", owner(file, packages))
    ]
    chosen, workloads = files[:MAX_WORKLOADS], []
    for file, name in zip(chosen, short_names(chosen), strict=True):
        # A member that does not install Vitest is run from the top, with the settings there.
        package = owner(file, packages)
        package = package if package.depends_on("vitest") else packages[0]
        scripts = (c for c in benchmarks.script_commands(package).values() if "vitest" in c)
        config = re.findall(r"\s(?:-c|--config)[ =]([\w./-]+)", next(scripts, ""))
        command = [in_checkout(str(installation.tool("vitest", package))), "bench", "--run"]
        command += [*(f"--config={path}" for path in config), _from(package, file)]
        workloads.append(WorkloadGuess(command, in_checkout(package.folder), "vitest", name))
    return Guess({}, workloads, chosen, files[MAX_WORKLOADS:]) if files else None


def _guess_scripts(packages: list[Package], installation: Installation) -> Guess | None:
    """Returns a workload for each benchmark script that does a set amount of work."""
    scripts = [one for one in benchmarks.scripts(packages) if not benchmarks.why_untimeable(one)]
    chosen = scripts[:MAX_WORKLOADS]
    workloads = [
        WorkloadGuess(
            _script_command(script, installation),
            in_checkout(script.package.folder),
            name=name,
            steady=not benchmarks.reads_a_clock(script),
        )
        for script, name in zip(chosen, short_names([one.file for one in chosen]), strict=True)
    ]
    overlay = distinct(file for script in chosen for file in benchmarks.script_files(script))
    others = [script.file for script in scripts[MAX_WORKLOADS:]]
    return Guess({}, workloads, overlay, others) if scripts else None


def _script_command(script: Script, installation: Installation) -> list[str]:
    runner = _runner(script.file, script.package, installation, script.runner)
    return [runner, *script.flags, _from(script.package, script.file), *script.arguments]


def _guess_start_up(packages: list[Package], installation: Installation) -> Guess | None:
    """Returns a workload that starts the likeliest program, or else loads the main module."""
    programs = [(package, file) for package in packages for file in package.programs()]
    if programs:
        (package, file), *others = programs
        first_line = package.project.text(file).partition("\n")[0]
        is_shell = first_line.startswith("#!") and first_line.endswith("sh")
        runner = [] if is_shell else [_runner(file, package, installation)]
        workload = WorkloadGuess([*runner, in_checkout(file), "--help"])
        return Guess({}, [workload], others=[file for _, file in others])
    for package in packages:
        if module := package.main_module():
            load = f"import({f'./{module}'!r})"
            command = [_runner(module, package, installation), "-e", load]
            return Guess({}, [WorkloadGuess(command, "{checkout}")])
    return None


def _runner(file: str, package: Package, installation: Installation, named: str = "node") -> str:
    """Returns the program that runs a file. Node runs TypeScript too, if it is new enough."""
    tool = installation.tool("tsx" if named == "node" and file.endswith("ts") else named, package)
    return in_checkout(tool) if tool and not tool.endswith("/node") else named


def _from(package: Package, file: str) -> str:
    return file.removeprefix(f"{package.folder}/")


def _is_program_source(file: str) -> bool:
    return not (_TOOLING.search(file) or is_for_benchmarks(PurePath(file)) or is_borrowed(file))


def _program_sources(project: Project) -> list[str]:
    return [file for file in project.named(*SOURCES) if _is_program_source(file)]


def _program_files(installation: Installation) -> list[str]:
    """Returns patterns for the sources, for what is built from them, and for the dependencies.

    They cover all of a workspace's members, since one may load the others.
    """
    project = installation.top
    packages = [Package(project), *members(project)]
    entries = [f for one in packages for f in (one.main_module(), *one.programs()) if f]
    built = installation.build_steps() or "prepare" in packages[0].table("scripts")
    patterns = []
    for file in _program_sources(project) + (entries if built else project.present(*entries)):
        package = owner(file, packages)
        # No pattern may take in a member's whole folder, which holds its node_modules.
        first, slash, _ = _from(package, file).partition("/")
        if slash and any(one.folder.startswith(package.path(first) + "/") for one in packages):
            continue
        parent = posixpath.dirname(package.folder)
        folder = f"{parent}/*" if parent else package.folder
        pattern = first if slash else f"*{posixpath.splitext(first)[1]}" if "." in first else first
        patterns.append(posixpath.join(folder, pattern))
    # A change of dependencies alone is a change of the program too.
    patterns = [*sorted(set(patterns)), installation.lock_file or "package.json"]
    return [os.path.relpath(project.root / p, installation.project.root) for p in patterns]


def _notes(packages: list[Package], installation: Installation, found: Guess) -> Iterator[str]:
    """Yields which benchmarks were left out and why, and any doubt about the dependencies."""
    scripts = benchmarks.scripts(packages)
    left_out = {one.file: why for one in scripts if (why := benchmarks.why_untimeable(one))}
    if left_out:
        (file, why), *rest = left_out.items()
        more = f" The same goes for {len(rest)} more." if rest else ""
        yield f"{file} is left out: {why}, so its elapsed time would hide any change.{more}"
        yield _INSTEAD
    elif not found.overlay or found.is_example:
        for name in (name for one in packages for name in benchmarks.script_commands(one)):
            yield (
                f"The script {name!r} of package.json is left out: if it runs for a set time, its "
                "elapsed time would hide any change."
            )
            yield _INSTEAD
            break
    needs_packages = any(p.table("dependencies") or p.table("devDependencies") for p in packages)
    if needs_packages and not installation.lock_file:
        yield (
            "There is no lock file, so each side gets the versions of its dependencies that are "
            "the newest when it is built."
        )
