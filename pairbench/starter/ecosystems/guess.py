"""A guess at a first suite, as each ecosystem returns it."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from pairbench.formats.workload import Harness

BuildTable = dict[str, str | list[str]]
"""The keys of a suite's `[build]`."""
JOBS_FLAG = '-j"$(getconf _NPROCESSORS_ONLN)"'
"""The flag with which make and CMake build on every core."""
MAX_WORKLOADS = 8
"""The most workloads in a first suite. Each adds to the time of `init` and of a measurement."""
START_UP = "start-up"
"""The name of a workload that only starts the program, for want of a benchmark."""


@dataclass(frozen=True)
class WorkloadGuess:
    """One workload of a first suite."""

    command: Sequence[str] = ("{binary}", "--help")
    cwd: str | None = None
    harness: Harness | None = None
    name: str = START_UP
    exit_code: int = 0
    steady: bool = True
    """Whether the command prints the same each time."""


@dataclass(frozen=True)
class Guess:
    """A guess at a first suite: how to build the project, and what to run."""

    build: BuildTable = field(default_factory=dict)
    workloads: Sequence[WorkloadGuess] = (WorkloadGuess(),)
    overlay: Sequence[str] = ()
    """The benchmarks' files. The suite offers them as `[build] overlay`, in a comment."""
    others: Sequence[str] = ()
    """The other programs, targets or benchmarks that could be measured."""
    notes: Sequence[str] = ()
    """What the user should know, such as why a benchmark was left out."""
    finds_program: bool = False
    """Whether the build does not say what it makes, so that `init` looks at what it leaves."""
    is_example: bool = False
    """Whether nothing was found to run, so that the suite cannot work until it is edited."""
    kind: str = "unknown"
    """The name of the ecosystem, which the registry fills in."""

    def within(self, directory: str) -> "Guess":
        """Returns this guess for a project that lies in a subfolder of its repository."""

        def moved(word: str) -> str:
            rest = word.removeprefix("{checkout}")
            return word if rest == word else in_checkout(f"{directory}/{rest}")

        workloads = [
            replace(one, command=list(map(moved, one.command)), cwd=one.cwd and moved(one.cwd))
            for one in self.workloads
        ]
        return replace(self, build={"directory": directory, **self.build}, workloads=workloads)


def in_checkout(path: str) -> str:
    """Returns how a suite names a path of the project in each side's checkout."""
    path = posixpath.normpath(path)
    return "{checkout}" if path == "." else f"{{checkout}}/{path}"


def distinct(words: Iterable[str]) -> list[str]:
    """Returns the words in their order, each once."""
    return list(dict.fromkeys(words))


def short_names(paths: Sequence[str]) -> list[str]:
    """Returns a name for each path's workload: its last part's stem, unless two would be alike."""
    named = (re.sub(r"/index\.\w+$", "", path) for path in paths)
    stems = [posixpath.basename(path).partition(".")[0] for path in named]
    return [s if s and stems.count(s) == 1 else path for s, path in zip(stems, paths, strict=True)]


def output_paths(count: int) -> list[str]:
    """Returns where a build is to leave each of so many programs."""
    if count == 1:
        return ["measured"]
    return [f"measured-{number}" for number in range(1, count + 1)]


def name_programs(paths: Sequence[str], directory: str = ".") -> tuple[BuildTable, list[str]]:
    """Returns the keys of `[build]` for these built programs, and how a command names each."""
    if len(paths) == 1:
        return {"binary": paths[0]}, ["{binary}"]
    return {"files": list(paths)}, [in_checkout(f"{directory}/{path}") for path in paths]
