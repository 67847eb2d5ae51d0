"""Splits a command line into arguments, and finds its program."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from pairbench.errors import AbortError, UsageError
from pairbench.text import printable

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>`]+|\$[\w({]\w*|^\s*[A-Za-z_]\w*=")


def through_shell(command: str) -> list[str]:
    """Returns the arguments that make sh run a command."""
    return ["sh", "-c", command]


def split_command(command: str) -> list[str]:
    """Splits a command into words as a shell would, and refuses syntax that needs a shell."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"Cannot split the command {command!r}: {str(error).lower()}.") from error
    if syntax := _SHELL_SYNTAX.search(_QUOTED.sub("-", command)):
        raise UsageError(
            f"The command {command!r} has the shell syntax {syntax[0].strip()!r}, and no shell is "
            "used unless you ask. Pass --shell, feed input with --stdin FILE, or quote it."
        )
    if not words:
        raise UsageError("A command is empty.")
    # A word that appears unchanged after a space was not quoted, so its ~ is the home folder.
    expand = os.path.expanduser
    return [expand(word) if f" {word}" in f" {command}" else word for word in words]


def find_program(name: str, directory: Path, environment: Mapping[str, str]) -> str:
    """Returns the path to execute from `directory`, so that no timed run searches the PATH."""
    if "/" in name:
        path = directory / name
        if path.is_file() and os.access(path, os.X_OK):
            return name
        fault, remedy = "does not exist", "Build it, or correct the path."
        if path.exists():
            fault, remedy = "is not executable", "Run chmod +x on it, or name its interpreter."
        raise AbortError("side-setup-failed", f"The program {printable(path)} {fault}.", remedy)

    folders = (str(directory / folder) for folder in os.get_exec_path(environment))
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    remedy = f"Write ./{name} for the file of that name." if (directory / name).is_file() else ""
    raise AbortError(
        "environment-incomplete",
        f"The program {printable(name)!r} is not on the PATH.",
        printable(remedy) or "Install it, or correct its name.",
    )


def of_equal_length(base: str, head: str) -> tuple[str, str]:
    """Pads the shorter path with slashes, which change its length and nothing else.

    A longer path or argument moves the stack, and that alone can change a program's speed.
    """
    if "/" not in base or "/" not in head:
        return base, head
    length = max(len(os.fsencode(base)), len(os.fsencode(head)))

    def padded(path: str) -> str:
        folder, _, name = path.rpartition("/")
        return folder + "/" * (1 + length - len(os.fsencode(path))) + name

    return padded(base), padded(head)
