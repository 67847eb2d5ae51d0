"""Turns a command into a job, after checking that it can start."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.probe.invocation import Job
from pairbench.sides.commands import find_program
from pairbench.text import printable


def make_job(
    argv: Sequence[str],
    directory: Path,
    environment: Mapping[str, str],
    stdin: Path | None = None,
    may_be_missing: Callable[[Path], bool] = lambda _: False,
) -> Job:
    """Returns the job that runs `argv` in the absolute `directory`, where `stdin` is looked up too.

    `may_be_missing` says of a path whether it need not exist until just before a run.
    """
    if not directory.is_dir() and not may_be_missing(directory):
        raise AbortError(
            "environment-incomplete",
            f"The working directory {printable(directory)} is not a folder.",
            "Correct the workload's `cwd`.",
        )
    if stdin is not None:
        stdin = directory / stdin
        # A pipe would give its bytes to the first run alone.
        if not stdin.is_file() and (stdin.exists() or not may_be_missing(stdin)):
            fault = "is not a regular file" if stdin.exists() else "does not exist"
            raise AbortError(
                "environment-incomplete",
                f"The stdin file {printable(stdin)} {fault}.",
                "Name a file that every run can read from its start.",
            )
    if "PWD" in environment:
        environment = {**environment, "PWD": str(directory)}
    made_later = "/" in argv[0] and may_be_missing(directory / argv[0])
    path = argv[0] if made_later else find_program(argv[0], directory, environment)
    return Job(path, tuple(argv), directory, environment, stdin)
