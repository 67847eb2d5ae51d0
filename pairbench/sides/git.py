"""Runs git in one folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.git_environment import git_environment, listed_settings
from pairbench.sides.digests import printable
from pairbench.sides.setup_commands import Completed, SetupCommands

Settings = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Git:
    """`options` go before each command."""

    setup: SetupCommands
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
        return listed_settings(self.ask("config", "-z", *where, "--get-regexp", pattern) or "")

    def _run(self, arguments: Sequence[str], feed: str) -> Completed:
        environment = git_environment(self.setup.environment, self.settings)
        argv = ["git", *self.options, *arguments]
        return self.setup.run(argv, self.folder, environment=environment, feed=os.fsencode(feed))
