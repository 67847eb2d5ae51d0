"""A repository's files, and a guess at how to build and run what is in them."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from pairbench.formats.workload import Harness

_MOST_BYTES = 1 << 20
_SECONDARY = re.compile(
    r"test|example|sample|demo|fuzz|bench|tools?/|third.?party|vendor|contrib|docs?/"
)


@dataclass(frozen=True)
class Project:
    """`files` are those that git does not ignore, from the root."""

    root: Path
    files: Sequence[str]

    def named(self, *patterns: str) -> list[str]:
        """The files with such a name in any folder, the likeliest to matter first."""
        wanted = re.compile("|".join(map(fnmatch.translate, patterns)))
        return sorted((f for f in self.files if wanted.match(f.rpartition("/")[2])), key=self.rank)

    def present(self, *paths: str) -> list[str]:
        """Those of the paths that are files of it."""
        return [path for path in paths if path in self.files]

    def text(self, path: str) -> str:
        """The start of a file, or nothing if it is none."""
        if not (self.root / path).is_file():
            return ""
        with (self.root / path).open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MOST_BYTES)

    def holding(self, pattern: str, *names: str) -> Iterator[str]:
        """The files with such a name in which some line matches."""
        return (f for f in self.named(*names) if re.search(pattern, self.text(f), re.MULTILINE))

    def rank(self, path: str) -> tuple[bool, bool, int, str]:
        """A program that is named after the repository comes first, and tests and examples last."""
        name = PurePosixPath(path).stem.lower()
        return (
            name != self.root.name.lower(),
            bool(_SECONDARY.search(path.lower())),
            path.count("/"),
            path,
        )


@dataclass(frozen=True)
class Guess:
    """The keys of a first suite."""

    kind: str
    build: dict[str, str | list[str]] = field(default_factory=dict)
    command: Sequence[str] = ("{binary}", "--help")
    cwd: str | None = None
    harness: Harness | None = None
    exit_code: int = 0
    steady: bool = True
    """Whether it prints the same each time."""
    others: Sequence[str] = ()
    """What else might be measured."""

    def within(self, directory: str) -> "Guess":
        """For a project in a folder of its repository."""

        def moved(word: str) -> str:
            return word.replace("{checkout}", f"{{checkout}}/{directory}")

        build = {"directory": directory, **self.build}
        command = list(map(moved, self.command))
        return replace(self, build=build, command=command, cwd=self.cwd and moved(self.cwd))
