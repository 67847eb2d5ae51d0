"""Finds the files of a Bazel workspace that decide how it is built."""

import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

_ROOT_FILES = ("MODULE.bazel", "WORKSPACE.bazel", "WORKSPACE", "WORKSPACE.bzlmod")
_IMPORT = re.compile(r"^\s*(?:try-)?import(?:-if-bazel-version\s+\S+)?\s+(.+)$", re.MULTILINE)
_INCLUDE = re.compile(r"""^include\(\s*(?:label\s*=\s*)?["']//:?([^"']+)""", re.MULTILINE)
_TOOLCHAIN_FLAG = re.compile(
    r"--(?:extra_toolchains|extra_execution_platforms|(?:host_)?platforms?|(?:host_)?crosstool_top)"
    r"[= ]\s*(\S+)"
)
_REGISTRATION = re.compile(r"register_(?:toolchains|execution_platforms)\(([^)]*)\)")
_LOCAL_PACKAGE = re.compile(r"(?:^|[\"',=])@{0,2}//([\w./+-]*)")


def is_workspace(root: Path) -> bool:
    """Returns whether Bazel builds this folder."""
    return any((root / name).is_file() for name in (*_ROOT_FILES, ".bazelrc"))


def pinned_version(root: Path) -> str | None:
    """Returns the Bazel version that a workspace asks for, if any."""
    path = root / ".bazelversion"
    return next(iter(_text(path).split()), None) if path.is_file() else None


def settings_files(root: Path) -> set[Path]:
    """Returns `.bazelrc` and its imports. Paths stay unresolved, to be alike in any checkout."""

    def imports(text: str) -> Iterator[Path]:
        for line in _IMPORT.findall(text):
            name = next(iter(shlex.split(line, comments=True)), "")
            yield root / name.replace("%workspace%", ".")

    return _reachable([root / ".bazelrc"], imports)


def toolchain_files(root: Path, arguments: str) -> set[Path]:
    """Returns the files that choose the toolchain.

    They are Bazel's version files, the module and workspace files that mention toolchains, and
    the local packages that those files or any flags name as toolchains or platforms.
    """

    def includes(text: str) -> Iterator[Path]:
        return (root / label.replace(":", "/") for label in _INCLUDE.findall(text))

    roots = _reachable([root / name for name in _ROOT_FILES], includes)
    declarations = [path for path in roots if "toolchain" in _text(path)]
    flags = "\n".join([arguments, *map(_text, settings_files(root))])
    labels = _TOOLCHAIN_FLAG.findall(flags)
    for path in declarations:
        labels += _REGISTRATION.findall(_text(path))
    files = {root / ".bazelversion", root / ".bazeliskrc", *declarations}
    for text in labels:
        for package in _LOCAL_PACKAGE.findall(text):
            files.update(_package_files(root, package.removesuffix("...").strip("/")))
    return {path for path in files if path.is_file()}


def _reachable(waiting: list[Path], named_in: Callable[[str], Iterator[Path]]) -> set[Path]:
    """Returns the files in `waiting` that exist, and all that they name, directly or not."""
    found: dict[Path, Path] = {}
    while waiting:
        path = waiting.pop()
        if path.is_file() and path.resolve() not in found:
            found[path.resolve()] = path
            waiting += named_in(_text(path))
    return set(found.values())


def _package_files(root: Path, package: str) -> Iterator[Path]:
    if package:
        yield from (root / package).rglob("*")
    else:  # Everything lies below the root package, the program's own sources too.
        yield from (root / "BUILD", root / "BUILD.bazel", *root.glob("*.bzl"))


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
