"""Runs git in one folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.git_environment import git_environment, listed_settings
from pairbench.sides.setup_commands import Completed, SetupCommands
from pairbench.text import printable

Settings = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Git:
    """A runner of git commands in `folder`. `settings` and `options` apply to each command."""

    setup: SetupCommands
    folder: Path
    settings: Settings = ()
    options: Sequence[str] = ()

    def ask(self, *arguments: str) -> str | None:
        """Runs git, and returns its output without the last newline, or None if it fails."""
        done = self._run(arguments, "")
        return None if done.fault else os.fsdecode(done.stdout).removesuffix("\n")

    def run(self, *arguments: str, feed: str = "") -> str:
        """Runs git, and returns its output without the last newline. A failure aborts."""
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
        """Runs a command such as `ls-files` with -z, and returns the items that it lists."""
        return self.run(command, "-z", *arguments).split("\0")[:-1]

    def config(self, pattern: str, *where: str) -> list[tuple[str, str]]:
        """Returns the settings whose keys match. `where` holds flags such as `--local`."""
        return listed_settings(self.ask("config", "-z", *where, "--get-regexp", pattern) or "")

    def _run(self, arguments: Sequence[str], feed: str) -> Completed:
        environment = git_environment(self.setup.environment, self.settings)
        argv = ["git", *self.options, *arguments]
        return self.setup.run(argv, self.folder, environment=environment, feed=os.fsencode(feed))
