"""Commands as the user typed them, which are measured with no suite."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pairbench.errors import UsageError
from pairbench.formats.workload import SameWorkMode
from pairbench.sides.commands import split_command, through_shell


@dataclass(frozen=True)
class Command:
    """A command as the user typed it, the arguments that run it, and its hooks."""

    text: str
    argv: Sequence[str]
    shell: bool
    prepare: str | None = None
    """The shell command to run before each run."""
    conclude: str | None = None
    """The shell command to run after each run."""

    @classmethod
    def parse(
        cls, text: str, *, shell: bool, prepare: str | None = None, conclude: str | None = None
    ) -> Self:
        """Returns the command. Raises `UsageError` if it needs a shell and is to have none."""
        argv = through_shell(text) if shell else split_command(text)
        return cls(text, argv, shell, prepare, conclude)


@dataclass(frozen=True)
class Commands:
    """Two commands, with no suite."""

    base: Command
    head: Command
    stdin: Path | None = None
    same_work: SameWorkMode = "none"
    ignore_failure: bool = False
    """Whether any exit code counts as success."""


@dataclass(frozen=True)
class OneCommand:
    """A command that is timed alone."""

    command: Command
    stdin: Path | None = None
    ignore_failure: bool = False
    """Whether any exit code counts as success."""


def parse_commands(
    texts: Sequence[str], *, shell: bool, prepare: Sequence[str], conclude: Sequence[str]
) -> list[Command]:
    """Returns the commands with their hooks. A hook is given once for all, or once for each."""
    before = _for_each(prepare, "--prepare", len(texts))
    after = _for_each(conclude, "--conclude", len(texts))
    return [
        Command.parse(text, shell=shell, prepare=first, conclude=last)
        for text, first, last in zip(texts, before, after, strict=True)
    ]


def _for_each(hooks: Sequence[str], flag: str, count: int) -> Sequence[str | None]:
    if len(hooks) <= 1:
        return [hooks[0] if hooks else None] * count
    if len(hooks) != count:
        each = f", or once for each of the {count} commands" if count > 1 else ""
        raise UsageError(f"{flag} is given {len(hooks)} times. Give it once{each}.")
    return hooks
