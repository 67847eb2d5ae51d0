"""Makes a job of a command, finding out now what would stop it from starting."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.probe.invocation import Job
from pairbench.sides.commands import find_program
from pairbench.sides.digests import printable


def make_job(
    argv: Sequence[str], directory: Path, environment: Mapping[str, str], stdin: Path | None = None
) -> Job:
    """`directory` is absolute, and `stdin` is looked up from it."""
    if stdin is not None:
        stdin = directory / stdin
        if not stdin.is_file():  # A pipe would give its bytes to the first run alone.
            fault = "is not a regular file" if stdin.exists() else "does not exist"
            raise AbortError(
                "environment-incomplete",
                f"The stdin file {printable(stdin)} {fault}.",
                "Name a file that every run can read from its start.",
            )
    if "PWD" in environment:
        environment = {**environment, "PWD": str(directory)}
    path = find_program(argv[0], directory, environment)
    return Job(path, tuple(argv), directory, environment, stdin)
