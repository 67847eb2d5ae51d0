"""Fills a Bazel repository with a lock's packages, and prints the interpreter they are for.

Usage: pip_hub.py LOCK REPOSITORY
"""

import compileall
import importlib.metadata
import importlib.util
import json
import py_compile
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

_SITE = "site-packages"

_TOOLCHAIN = """\
load("@bazel_tools//tools/python:toolchain.bzl", "py_runtime_pair")

package(default_visibility = ["//visibility:public"])

py_runtime(
    name = "runtime",
    interpreter_path = {interpreter},
    python_version = "PY3",
    stub_shebang = {shebang},
)

py_runtime_pair(name = "runtimes", py3_runtime = ":runtime")

toolchain(
    name = "toolchain",
    toolchain = ":runtimes",
    toolchain_type = "@bazel_tools//tools/python:toolchain_type",
)
"""

_LIBRARY = """
py_library(name = "{name}", data = {files}, imports = ["{site}"], deps = {deps})
"""

_ALIAS = 'alias(name = "{name}", actual = "//:{name}", visibility = ["//visibility:public"])\n'


def _install(lock: Path, site: Path) -> None:
    # Debian's Python has no pip outside a virtual environment.
    with tempfile.TemporaryDirectory() as scratch:
        venv.create(scratch, with_pip=True, symlinks=True)
        pip = [f"{scratch}/bin/python", "-I", "-m", "pip"]
        subprocess.run(
            [*pip, "install", "--require-hashes", "--no-compile", f"-r{lock}", f"-t{site}"],
            check=True,
            stdout=sys.stderr,
        )


def _target_name(requirement: str) -> str:
    """Spells a package's name as rules_python does."""
    return re.sub(r"[-.]", "_", re.split(r"[^\w.-]", requirement)[0]).lower()


def _runtime_files(package: importlib.metadata.Distribution, site: Path) -> list[str]:
    """Compiles a package, and returns its files with their byte code.

    Sandboxes start empty, so each test would otherwise compile all that it imports.
    """
    files = []
    for file in package.files or []:
        if {"..", "tests"}.isdisjoint(file.parts) and file.suffix not in {".pyc", ".pyi"}:
            files.append(site / file)
    for source in [file for file in files if file.suffix == ".py"]:
        if compileall.compile_file(
            source, quiet=2, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH
        ):
            files.append(Path(importlib.util.cache_from_source(source)))
    return sorted(str(file.relative_to(site.parent)) for file in files)


def _shebang(interpreter: str) -> str:
    """Returns a `#!` line with the interpreter's full path.

    A version manager's shim would be slow, and would change PATH.
    """
    if " " in interpreter:
        return f'#!/usr/bin/env -S "{interpreter}" -S'
    return f"#!{interpreter} -S"


def _write_build_files(repository: Path, interpreter: str) -> None:
    site = repository / _SITE
    packages = {
        _target_name(package.name): package
        for package in importlib.metadata.distributions(path=[str(site)])
    }
    build = _TOOLCHAIN.format(
        interpreter=json.dumps(interpreter, ensure_ascii=False),
        shebang=json.dumps(_shebang(interpreter), ensure_ascii=False),
    )
    # A library for each package, so that an undeclared import fails here as it does under Bzlmod.
    for name, package in sorted(packages.items()):
        required = {_target_name(line) for line in package.requires or [] if "extra ==" not in line}
        build += _LIBRARY.format(
            name=name,
            files=json.dumps(_runtime_files(package, site), ensure_ascii=False),
            site=_SITE,
            deps=json.dumps(sorted(required & packages.keys())),
        )
        (repository / name).mkdir()
        (repository / name / "BUILD.bazel").write_text(_ALIAS.format(name=name))
    (repository / "BUILD.bazel").write_text(build, encoding="utf-8")


def main() -> None:
    """Installs the lock's packages, and writes BUILD files for them."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"{sys.executable} is older than Python 3.11; set PAIRBENCH_PYTHON")
    lock, repository = map(Path, sys.argv[1:])
    # Resolved, to get out of an active virtual environment, which may not last.
    interpreter = str(Path(sys.executable).resolve())
    _install(lock, repository / _SITE)
    _write_build_files(repository, interpreter)
    print(interpreter)


if __name__ == "__main__":
    main()
