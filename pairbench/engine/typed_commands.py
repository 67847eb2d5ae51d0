"""Commands as the user typed them, which are measured with no suite."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pairbench.formats.workload import SameWorkMode
from pairbench.sides.commands import split_command, through_shell


@dataclass(frozen=True)
class Command:
    """A command as the user typed it, and the arguments that run it."""

    text: str
    argv: Sequence[str]
    shell: bool

    @classmethod
    def parse(cls, text: str, *, shell: bool) -> Self:
        """Returns the command. Raises `UsageError` if it needs a shell and is to have none."""
        return cls(text, through_shell(text) if shell else split_command(text), shell)


@dataclass(frozen=True)
class Commands:
    """Two commands, with no suite."""

    base: Command
    head: Command
    stdin: Path | None = None
    same_work: SameWorkMode = "none"
