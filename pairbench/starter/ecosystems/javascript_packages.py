"""Reads a project's package.json files: its packages, their entry points and their code."""

import fnmatch
import functools
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pairbench.starter.ecosystems.project import Project, is_borrowed

SOURCES = ("*.js", "*.[cm]js", "*.[jt]sx", "*.ts", "*.[cm]ts")
"""The names of JavaScript and TypeScript files."""
_CONDITIONS = (".", "node", "import", "require", "default")
_PNPM_PACKAGES = re.compile(r"^packages:(.*(?:\n(?!\w).*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Package:
    """One package.json of a project. The paths that it returns start at the project's folder."""

    project: Project
    folder: str = ""

    @functools.cached_property
    def manifest(self) -> dict[str, Any]:
        """The contents of package.json."""
        return self.project.json(self.path("package.json"))

    def path(self, name: str) -> str:
        """Returns the project's path for one that starts at this package."""
        return posixpath.normpath(posixpath.join(self.folder, name))

    def table(self, key: str) -> dict[str, str]:
        """Returns the texts in one of the manifest's objects, such as `scripts`."""
        found = self.manifest.get(key)
        items = found.items() if isinstance(found, dict) else ()
        return {name: text for name, text in items if isinstance(text, str)}

    def depends_on(self, name: str) -> bool:
        """Returns whether the package installs another, for any purpose."""
        return name in self.table("dependencies") | self.table("devDependencies")

    def programs(self) -> list[str]:
        """Returns the files that `bin` names."""
        lone = self.manifest.get("bin")
        return list(map(self.path, [lone] if isinstance(lone, str) else self.table("bin").values()))

    def main_module(self) -> str | None:
        """Returns the file that Node loads for the package, if it exists or a build may make it."""
        named = next(_exported(self.manifest.get("exports")), None) or self.manifest.get("main")
        named = named if isinstance(named, str) else ""
        path = self.path(named or "index")
        if found := self.project.present(path, f"{path}.js", self.path(f"./{named}/index.js")):
            return found[0]
        # `npm init` names an index.js for every project, so that name alone shows nothing.
        if not named or (named == "index.js" and not self._has_source("index")):
            return None
        return path if posixpath.splitext(path)[1] else f"{path}.js"

    def _has_source(self, stem: str) -> bool:
        return bool(self.project.present(self.path(f"{stem}.ts"), self.path(f"src/{stem}.ts")))


def members(project: Project) -> list[Package]:
    """Returns the packages of the project's workspaces, the likeliest first."""
    listed = Package(project).manifest.get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    patterns = list(map(str, listed)) if isinstance(listed, list) else []
    for section in _PNPM_PACKAGES.findall(project.text("pnpm-workspace.yaml")):
        patterns += re.findall(r"[!\w.@*][^\s'\",\]]*", re.sub("#.*", "", section))
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")]
    unwanted = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    folders = (posixpath.dirname(f) for f in project.named("package.json") if not is_borrowed(f))
    return [
        Package(project, folder)
        for folder in sorted(filter(None, folders), key=project.rank)
        if _matches(folder, wanted) and not _matches(folder, unwanted)
    ]


def owner(file: str, packages: list[Package]) -> Package:
    """Returns the innermost package that holds a file. The first package is the project's own."""
    inner = (package for package in packages if file.startswith(f"{package.folder}/"))
    return max(inner, key=lambda package: len(package.folder), default=packages[0])


def _matches(folder: str, patterns: list[str]) -> bool:
    return any(
        fnmatch.fnmatchcase(folder, pattern)
        and ("**" in pattern or folder.count("/") == pattern.count("/"))
        for pattern in map(posixpath.normpath, patterns)
    )


def _exported(exports: object) -> Iterator[str]:
    """Yields the files that `exports` offers to Node for the package's own name."""
    if isinstance(exports, str):
        yield exports
    elif isinstance(exports, list):
        for choice in exports:
            yield from _exported(choice)
    elif isinstance(exports, dict):
        for condition in filter(_CONDITIONS.__contains__, exports):
            yield from _exported(exports[condition])
