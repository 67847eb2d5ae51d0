"""Runs git in one folder."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.sides.chores import Chores, Done
from pairbench.sides.digests import printable

Settings = Sequence[tuple[str, str]]

# A hook or `git rebase --exec` sets these. They would turn commands on the user's own index.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)


def outside_repository(environment: Mapping[str, str]) -> dict[str, str]:
    """The environment, less what ties git to one repository."""
    return {key: value for key, value in environment.items() if key not in _REPOSITORY_VARIABLES}


@dataclass(frozen=True)
class Git:
    """`settings` go through the environment, since they can hold credentials."""

    chores: Chores
    folder: Path
    settings: Settings = ()
    options: Sequence[str] = ()

    def ask(self, *arguments: str) -> str | None:
        """The output less its last newline, or None if git fails."""
        done = self._run(arguments, "")
        return None if done.fault else os.fsdecode(done.stdout).removesuffix("\n")

    def run(self, *arguments: str, feed: str = "") -> str:
        """The output less its last newline. A failure aborts the measurement."""
        done = self._run(arguments, feed)
        if done.fault:
            raise AbortError(
                "side-setup-failed",
                f"git {arguments[0]} {done.fault} in {printable(self.folder)}.",
                "Put right what git reports, and run again.",
                done.tail,
            )
        return os.fsdecode(done.stdout).removesuffix("\n")

    def listed(self, command: str, *arguments: str) -> list[str]:
        """The items of a listing, with no quoting of names."""
        return self.run(command, "-z", *arguments).split("\0")[:-1]

    def config(self, pattern: str, *where: str) -> list[tuple[str, str]]:
        """The settings whose keys match."""
        found = self.ask("config", "-z", *where, "--get-regexp", pattern) or ""
        items = (item.partition("\n") for item in found.split("\0")[:-1])
        return [(key, value if separator else "true") for key, separator, value in items]

    def _run(self, arguments: Sequence[str], feed: str) -> Done:
        environment = outside_repository(self.chores.environment)
        environment.pop("GIT_LFS_SKIP_SMUDGE", None)
        # Even `git status` rewrites the index, unless it is told not to.
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
        settings = [*self.settings, ("core.fsmonitor", "")]
        first = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for number, (key, value) in enumerate(settings, first):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        environment["GIT_CONFIG_COUNT"] = str(first + len(settings))
        argv = ["git", *self.options, *arguments]
        return self.chores.run(argv, self.folder, environment=environment, feed=os.fsencode(feed))
