"""A repository's files, and a guess at how to build and run what is in them."""

import fnmatch
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from pairbench.errors import PairbenchError
from pairbench.formats.workload import Harness

BuildTable = dict[str, str | list[str]]
"""The keys of a suite's `[build]`."""
JOBS_FLAG = '-j"$(getconf _NPROCESSORS_ONLN)"'
"""The flag with which make and CMake build on every core."""
_MAX_CHARACTERS = 1 << 20
_SECONDARY = re.compile(
    r"test|example|sample|demo|fuzz|bench|tools?/|third.?party|vendor|contrib|docs?/"
)


@dataclass(frozen=True)
class Project:
    """A project's folder, and the relative paths of its files that git does not ignore."""

    root: Path
    files: Sequence[str]

    def named(self, *patterns: str) -> list[str]:
        """Returns the files, in any folder, whose name matches a pattern: the likeliest first."""
        wanted = re.compile("|".join(map(fnmatch.translate, patterns)))
        return sorted((f for f in self.files if wanted.match(f.rpartition("/")[2])), key=self.rank)

    def present(self, *paths: str) -> list[str]:
        """Returns those of the paths that are files of the project."""
        return [path for path in paths if path in self.files]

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


@dataclass(frozen=True)
class Guess:
    """A guess at a first suite: how to build the project, and one workload to run."""

    build: BuildTable = field(default_factory=dict)
    command: Sequence[str] = ("{binary}", "--help")
    cwd: str | None = None
    harness: Harness | None = None
    exit_code: int = 0
    steady: bool = True
    """Whether the command prints the same each time."""
    others: Sequence[str] = ()
    """The other programs or targets that could be measured."""
    finds_program: bool = False
    """Whether the build does not say what it makes, so that `init` looks at what it leaves."""
    kind: str = "unknown"
    """The name of the ecosystem, which the registry fills in."""

    def within(self, directory: str) -> "Guess":
        """Returns this guess for a project that lies in a subfolder of its repository."""

        def moved(word: str) -> str:
            return word.replace("{checkout}", f"{{checkout}}/{directory}")

        build = {"directory": directory, **self.build}
        command = list(map(moved, self.command))
        return replace(self, build=build, command=command, cwd=self.cwd and moved(self.cwd))
