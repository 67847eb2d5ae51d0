"""Finds a JavaScript project's benchmarks, and tells which of them can be measured."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from pairbench.sides.file_roles import is_for_benchmarks
from pairbench.starter.ecosystems.guess import distinct
from pairbench.starter.ecosystems.javascript_packages import SOURCES, Package, owner
from pairbench.starter.ecosystems.project import Project, is_borrowed

_TIMING_LIBRARIES = frozenset(
    {"benchmark", "tinybench", "mitata", "benny", "bench-node", "cronometro", "autocannon"}
)
_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["']([^"']+)["']""")
_VITEST_IMPORT = re.compile(r"""\bbench\b[^;'"]*\bfrom\s*["']vitest["']""")
_VITEST_NAME = re.compile(r"\.bench(mark)?\.\w+$")
_BENCHMARK_PATH = re.compile(r"(^|[/._-])(bench(es|marks?)?|perf)[/._-]")
_HELPER_PATH = re.compile(
    r"(^|/)(fixtures?|data|lib|utils?|helpers?|common)[/.]"
    r"|(^|/)(update|generate|gen|fetch|download|publish|compare)\b|\.(d|config)\.\w+$"
)
_SCRIPT_NAME = re.compile(r"(.+:)?(bench(marks?)?|perf)(:.+)?")
_NODE_COMMAND = re.compile(r"(node|tsx|ts-node)((?: --?[\w./=-]+)*) ([\w./-]+)((?: [\w./=-]+)*)")
_BUILD_FIRST = re.compile(r"^(npm|pnpm|yarn)( run)? build && ")
_CLOCK = re.compile(r"\b(Date\.now|new Date|performance\.now|hrtime|console\.time|uptime)\b")
_OPEN_LOOP = re.compile(r"\b(while|break)\b|\bfor\s*\([^;\n]*;[^;\n]*(now|hrtime|Date|elapsed)")
_TIMER = re.compile(r"\b(set(Timeout|Interval)|AbortSignal\.timeout)\b")
_CHILD = re.compile(r"\b(child_process|worker_threads)\b")


@dataclass(frozen=True)
class Script:
    """A benchmark that is a program of its own, and how its package runs it."""

    package: Package
    file: str
    runner: str = "node"
    flags: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()


def vitest_files(project: Project) -> list[str]:
    """Returns the files that define benchmarks for Vitest, if the project were to install it."""
    return [
        file
        for file in project.containing(r"\bbench\b", *SOURCES)
        if not is_borrowed(file) and _is_for_vitest(file, project.text(file))
    ]


def script_commands(package: Package) -> dict[str, str]:
    """Returns those of a package's `scripts` that run benchmarks, the plainest name first."""
    scripts = package.table("scripts")
    return {n: scripts[n] for n in sorted(scripts, key=len) if _SCRIPT_NAME.fullmatch(n)}


def scripts(packages: list[Package]) -> list[Script]:
    """Returns the benchmarks that `scripts` run or, failing those, the files named like one."""
    project = packages[0].project
    named = {
        script.file: script
        for package in reversed(packages)
        for command in reversed(script_commands(package).values())
        if (script := _parse(package, command))
    }
    files = [
        file
        for file in project.named(*SOURCES)
        if _BENCHMARK_PATH.search(file) and not (_HELPER_PATH.search(file) or is_borrowed(file))
        if not _is_for_vitest(file, project.text(file)) and not _is_test(file)
    ]
    imported = {helper for file in files for helper in _imported_files(project, file)}
    # A module of the program may have such a name too, but it exports something.
    exporting = re.compile(r"^\s*(export\b|module\.exports\b|exports\.)", re.MULTILINE)
    loose = (f for f in files if f not in imported and not exporting.search(project.text(f)))
    return [*reversed(named.values())] or [Script(owner(file, packages), file) for file in loose]


def script_files(script: Script) -> list[str]:
    """Returns the script's file, and those of the project's benchmark code that it may run."""
    project, files = script.package.project, [script.file]
    if _CHILD.search(project.text(script.file)) and (folder := posixpath.dirname(script.file)):
        files += [file for file in project.named(*SOURCES) if file.startswith(f"{folder}/")]
    for file in files:
        files += [
            helper
            for helper in _imported_files(project, file)
            if helper not in files and _is_helper(project, helper)
        ]
    return distinct(files)


def why_untimeable(script: Script) -> str | None:
    """Returns why the script's elapsed time may not follow the speed of its work, if it may not.

    A script that runs for a set time would read "equivalent" whatever changed. So this errs
    towards a reason.
    """
    package = script.package
    texts = [package.project.text(file) for file in script_files(script)]
    text = "\n".join(texts)
    imported = ["/".join(n.split("/")[: 1 + n.startswith("@")]) for n in _IMPORT.findall(text)]
    tools = Package(package.project).table("devDependencies") | package.table("devDependencies")
    for name in imported:
        if name in _TIMING_LIBRARIES:
            return f"it uses {name}, which runs for a set time"
    for name in imported:
        if name in tools or (re.search("bench|mark", name) and _is_foreign(name, package)):
            return f"it uses {name}, which may run it for a set time"
    if _TIMER.search(text) or (_CLOCK.search(text) and _OPEN_LOOP.search(text)):
        return "it seems to run for a set time"
    if _CHILD.search(text):
        return "it starts other programs, which may run for a set time"
    return None


def reads_a_clock(script: Script) -> bool:
    """Returns whether the script may print times, so that its output varies."""
    return any(_CLOCK.search(script.package.project.text(f)) for f in script_files(script))


def _is_for_vitest(file: str, text: str) -> bool:
    if _VITEST_IMPORT.search(text):
        return True
    has_own_library = not _TIMING_LIBRARIES.isdisjoint(_IMPORT.findall(text))
    calls = re.search(r"(?<![\w.])(?<!function )bench\s*[.(]", text)
    return bool(_VITEST_NAME.search(file) and calls and not has_own_library)


def _is_test(file: str) -> bool:
    return bool(re.search(r"\.(test|spec)\.\w+$", file))


def _is_helper(project: Project, file: str) -> bool:
    """Returns whether a file that a benchmark imports is benchmark code, and not the program."""
    libraries = _TIMING_LIBRARIES.intersection(_IMPORT.findall(project.text(file)))
    return bool(libraries or is_for_benchmarks(PurePath(file)) or file.startswith("scripts/"))


def _is_foreign(name: str, package: Package) -> bool:
    is_own = name == package.manifest.get("name") or name in package.table("dependencies")
    return not (is_own or name.startswith("."))


def _parse(package: Package, command: str) -> Script | None:
    """Returns the script that a command runs, if it is a plain call of Node or its like."""
    match = _NODE_COMMAND.fullmatch(_BUILD_FIRST.sub("", command))
    file = match and _resolve(package.project, package.path(match[3]))
    if not match or not file:
        return None
    return Script(package, file, match[1], tuple(match[2].split()), tuple(match[4].split()))


def _imported_files(project: Project, file: str) -> Iterator[str]:
    for name in _IMPORT.findall(project.text(file)):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file), name))
        if name.startswith(".") and (found := _resolve(project, path)):
            yield found


def _resolve(project: Project, path: str) -> str | None:
    """Returns the file that Node or TypeScript would load for a path."""
    endings = ("", ".js", ".ts", "/index.js", "/index.ts")
    candidates = (*(path + ending for ending in endings), re.sub(r"js$", "ts", path))
    return next(iter(project.present(*candidates)), None)
