"""Recognizes a Python package or script."""

import posixpath
import re

from pairbench.starter.ecosystems.guess import BuildTable, Guess, WorkloadGuess
from pairbench.starter.ecosystems.project import Project, is_borrowed

_SUPPORT_FOLDER = re.compile(r"(^|/)(tests?|docs?|examples?|benchmarks?|scripts|tools)(/|$)")
_PYTHON = "{checkout}/.venv/bin/python"
_INSTALL = "python3 -m venv .venv && .venv/bin/pip install --quiet"


def guess(project: Project) -> Guess | None:
    """Returns a suite for the project's package, or else for its likeliest script, if any."""
    found = _guess_package(project) or _guess_script(project)
    files = project.containing(r"^\s*(async )?def test\w*\([^)]*\bbenchmark\b", "*.py")
    tests = [file for file in files if not is_borrowed(file)]
    if not found or not tests:
        return found
    install = f"{found.build.get('command', _INSTALL)} pytest pytest-benchmark"
    flags = ["--benchmark-only", "--benchmark-max-time=0.05", "-p", "no:cacheprovider"]
    command = [_PYTHON, "-m", "pytest", *flags, *tests]
    workload = WorkloadGuess(command, "{checkout}", "pytest-benchmark", "benchmarks")
    build = {"command": install, **{k: v for k, v in found.build.items() if k != "command"}}
    return Guess(build, [workload], tests)


def is_package(project: Project) -> bool:
    """Returns whether pip can install the project."""
    settings = project.toml("pyproject.toml")
    return bool(project.present("setup.py") or settings.keys() & {"project", "build-system"})


def _guess_package(project: Project) -> Guess | None:
    """Returns a suite for a package that pip can install, if the project is one.

    It runs the package's first command, or else its main module.
    """
    if not is_package(project):
        return None
    settings = project.toml("pyproject.toml")
    modules = _top_modules(project)
    # They match in any folder, so that the suite also fits commits from before a move to src/.
    files = [f"**/{posixpath.basename(m)}{'' if m.endswith('.py') else '/'}" for m in modules]
    compiled = project.named("*.c", "*.cc", "*.cpp", "*.pyx", "*.rs")
    sources: BuildTable = {
        "files": list(dict.fromkeys(files)),
        "identity": project.present("setup.py", "meson.build", "Cargo.toml") if compiled else [],
    }
    build = {"command": f"{_INSTALL} .", **sources}
    scripts = [
        *settings.get("project", {}).get("scripts", ()),
        *settings.get("tool", {}).get("poetry", {}).get("scripts", ()),
        *re.findall(
            r"([\w.-]+)\s*=\s*[\w.]+:[\w.]+", project.text("setup.py") + project.text("setup.cfg")
        ),
    ]
    if scripts:
        workload = WorkloadGuess([f"{{checkout}}/.venv/bin/{scripts[0]}", "--help"])
        return Guess(build, [workload], others=scripts[1:])
    if not modules:
        return None
    module = re.sub(r"^(src|lib|python)/|\.py$", "", modules[0]).replace("/", ".")
    # Without -I, both sides would import from the working directory.
    if project.present(f"{modules[0]}/__main__.py"):
        return Guess(build, [WorkloadGuess([_PYTHON, "-Im", module, "--help"])])
    return Guess(build, [WorkloadGuess([_PYTHON, "-Ic", f"import {module}"])])


def _top_modules(project: Project) -> list[str]:
    """Returns the paths of the outermost packages, or else of the likeliest lone module."""
    folders = {posixpath.dirname(file) for file in project.named("__init__.py")} - {""}
    outermost = [folder for folder in folders if posixpath.dirname(folder) not in folders]
    packages = sorted((f for f in outermost if not _SUPPORT_FOLDER.search(f)), key=project.rank)
    lone = [file for file in project.named("*.py") if file != "setup.py"]
    return packages or lone[:1]


def _guess_script(project: Project) -> Guess | None:
    scripts = list(project.containing(r"^if __name__ == .__main__.:", "*.py")) or project.named(
        "*.py"
    )
    if not scripts:
        return None
    own = [f for f in project.named("*.py") if f == scripts[0] or not _SUPPORT_FOLDER.match(f)]
    files = sorted({f.partition("/")[0] + "/**/*.py" if "/" in f else "*.py" for f in own})
    build: BuildTable = {"files": files, "identity": []}
    python = "python3"
    if project.present("requirements.txt"):
        build = {
            "command": f"{_INSTALL} -r requirements.txt",
            **build,
        }
        python = _PYTHON
    workload = WorkloadGuess([python, f"{{checkout}}/{scripts[0]}", "--help"])
    return Guess(build, [workload], others=scripts[1:])
