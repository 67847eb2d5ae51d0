"""The files of a project, from which each ecosystem makes its guess."""

import fnmatch
import functools
import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from pairbench.errors import PairbenchError

_MAX_CHARACTERS = 1 << 20
_SECONDARY = re.compile(
    r"test|example|sample|demo|fuzz|bench|tools?/|third.?party|vendor|contrib|docs?/"
)
_BORROWED = re.compile(r"(^|/)(third.?party|3rd.?party|vendor|external|extern|_deps|node_modules)/")


@dataclass(frozen=True)
class Project:
    """A project's folder, and the relative paths of its files that git does not ignore."""

    root: Path
    files: Sequence[str]
    outer: "Project | None" = None
    """The folder above, as a project. None at the top of the repository."""

    @classmethod
    def within(cls, top: Path, files: Sequence[str], directory: str) -> "Project":
        """Returns a folder of the repository that lies at `top` and has these files."""
        project = cls(top, files)
        for part in PurePosixPath(directory).parts:
            inner = [f.partition("/")[2] for f in project.files if f.startswith(f"{part}/")]
            project = cls(project.root / part, inner, project)
        return project

    def named(self, *patterns: str) -> list[str]:
        """Returns the files, in any folder, whose name matches a pattern: the likeliest first."""
        wanted = re.compile("|".join(map(fnmatch.translate, patterns)))
        return sorted((f for f in self.files if wanted.match(f.rpartition("/")[2])), key=self.rank)

    def present(self, *paths: str) -> list[str]:
        """Returns those of the paths that are files of the project."""
        return [path for path in paths if path in self._file_set]

    @functools.cached_property
    def _file_set(self) -> frozenset[str]:
        return frozenset(self.files)

    def text(self, path: str) -> str:
        """Returns the start of a file: empty if there is no such file."""
        if not (self.root / path).is_file():
            return ""
        with (self.root / path).open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_CHARACTERS)

    def toml(self, path: str) -> dict[str, Any]:
        """Returns a TOML file's contents: empty if there is no such file."""
        try:
            return tomllib.loads(self.text(path))
        except ValueError as error:
            raise PairbenchError(f"{path} is not valid TOML: {error}.") from error

    def json(self, path: str) -> dict[str, Any]:
        """Returns a JSON file's object: empty if there is no such file."""
        try:
            data = json.loads(self.text(path) or "{}")
        except ValueError as error:
            raise PairbenchError(f"{path} is not valid JSON: {error}.") from error
        return data if isinstance(data, dict) else {}

    def containing(self, pattern: str, *names: str) -> Iterator[str]:
        """Yields the files that `named` finds and whose text matches a regular expression."""
        return (f for f in self.named(*names) if re.search(pattern, self.text(f), re.MULTILINE))

    def rank(self, path: str) -> tuple[bool, bool, int, str]:
        """Returns a sort key that puts the likeliest main program first.

        A path named after the repository comes first, and tests and examples come last.
        """
        name = PurePosixPath(path).stem.lower()
        return (
            name != self.root.name.lower(),
            bool(_SECONDARY.search(path.lower())),
            path.count("/"),
            path,
        )


def is_borrowed(path: str) -> bool:
    """Returns whether a file lies in a copy of another project, whose benchmarks are not ours."""
    return bool(_BORROWED.search(path))
