"""Tells which of a project's files are its program, and not its benchmarks, data or packages."""

import contextlib
import functools
import os
import re
from collections.abc import Collection
from pathlib import Path

from pairbench.formats.suite import Build
from pairbench.sides.digests import matching_files
from pairbench.sides.file_roles import is_dependency, is_for_benchmarks

_LOADED = (
    ".py .js .mjs .cjs .jsx .ts .mts .cts .tsx .rb .pl .pm .lua .php .sh .bash .awk .tcl .r .jl "
    ".exs .beam .class .jar .dll .so .dylib .node .wasm"
)
"""The suffixes of code that is loaded as a program runs."""
_COMPILED = ".c .h .cc .cpp .hpp .go .rs .java .kt .scala .cs .hs .ml .zig .swift"
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_SCRIPT_BYTES = 1 << 16


def source_of(name: Path) -> Path:
    """Returns the source of Python's cached bytecode, and any other path as it is."""
    if name.parent.name != "__pycache__":
        return name
    return name.parent.parent / f"{name.name.partition('.')[0]}.py"


def is_code(path: Path, *, compiled: bool = True) -> bool:
    """Returns whether a file is executable, or has the suffix of a script, library or source."""
    suffixes = (f"{_LOADED} {_COMPILED}" if compiled else _LOADED).split()
    return path.suffix.lower() in suffixes or ".so." in path.name or os.access(path, os.X_OK)


class ProgramFiles:
    """The program in one checkout: what `[build]` names and makes, or else whatever is code."""

    def __init__(self, checkout: Path, build: Build, made: Collection[str] = ()) -> None:
        self._checkout, self._build, self._made = checkout, build, made

    def source(self, name: Path, root: Path | None = None) -> Path | None:
        """Returns the checkout's file that this one is a version or an installed copy of.

        `name` starts at `root`, by default the checkout. It is None for no file of the program.
        """
        if is_dependency(name):
            inner = [i for i, part in enumerate(name.parts) if part in _PACKAGE_FOLDERS]
            return self._modules.get(name.parts[inner[-1] + 1 :]) if inner else None
        build = self._build
        if build.binary and name == Path(os.path.normpath(Path(build.directory, build.binary))):
            return name
        # A benchmark that was built may have the program within it.
        if str(name) in self._made and is_code(self._checkout / name, compiled=False):
            return name
        if build.files:
            listed = name in self._listed and not is_for_benchmarks(Path(name.name))
            return name if listed and is_code((root or self._checkout) / name) else None
        # A built program that opens a compiler's sources reads them as data.
        code = is_code((root or self._checkout) / name, compiled=not (build.binary or build.target))
        return name if code and not is_for_benchmarks(name) else None

    def is_data(self, name: Path) -> bool:
        """Returns whether `[build]` says what the program is, and this file is only its input."""
        is_declared = bool(self._build.files or self._build.binary or self._build.target)
        is_part = name in self._listed or str(name) in self._made or is_dependency(name)
        return is_declared and not is_part and not is_code(self._checkout / name)

    def is_extension(self, name: Path) -> bool:
        """Returns whether a file is an installed native module, whose source has another name."""
        return is_dependency(name) and name.suffix == ".so"

    def is_native(self, name: Path) -> bool:
        """Returns whether a file is compiled, and so may hold the program whatever its name."""
        return b"\0" in self._start_of(name)

    def imports(self, script: Path, source: Path) -> bool:
        """Returns whether a script seems to load the package or module that a source is part of."""
        top = Path(
            next((part for part in source.parts if part not in ("src", "lib")), source.name)
        ).stem
        statement = rb"\b(import|from|require|use)[ ('\"]+%b\b" % re.escape(os.fsencode(top))
        return bool(re.search(statement, self._start_of(script)))

    def all_sources(self) -> list[Path]:
        """Returns the program's files in the checkout."""
        return [name for name in self._own_files if self.source(name)]

    def _start_of(self, name: Path) -> bytes:
        with contextlib.suppress(OSError), (self._checkout / name).open("rb") as file:
            return file.read(_SCRIPT_BYTES)
        return b""

    @functools.cached_property
    def _listed(self) -> set[Path]:
        folder = self._checkout / self._build.directory
        files = (file for pattern in self._build.files for file in matching_files(folder, pattern))
        return {Path(os.path.relpath(file, self._checkout)) for file in files}

    @functools.cached_property
    def _own_files(self) -> list[Path]:
        found: list[Path] = []
        for folder, inner, names in os.walk(self._checkout):
            inner[:] = sorted(n for n in inner if n != ".git" and not is_dependency(Path(n)))
            found += (Path(folder, name).relative_to(self._checkout) for name in names)
        return found

    @functools.cached_property
    def _modules(self) -> dict[tuple[str, ...], Path]:
        """The program's Python modules, by each path that they could be installed at."""
        modules = [name for name in self._own_files if name.suffix == ".py" and self.source(name)]
        modules.sort(key=lambda name: -len(name.parts))  # A build leaves deeper copies.
        packages = {name.parent for name in modules if name.name == "__init__.py"} - {Path()}
        return {
            name.relative_to(top).parts: name
            for name in modules
            for top in name.parents
            if packages.isdisjoint((top, *top.parents))
        }
