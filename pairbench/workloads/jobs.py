"""Makes a job of a command, finding out now what would stop it from starting."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pairbench.errors import AbortError
from pairbench.probe.invocation import Job
from pairbench.sides.commands import find_program
from pairbench.sides.digests import printable


def make_job(
    argv: Sequence[str],
    directory: Path,
    environment: Mapping[str, str],
    stdin: Path | None = None,
    comes_later: Callable[[Path], bool] = lambda _: False,
) -> Job:
    """`directory` is absolute, and `stdin` is looked up from it.

    `comes_later` tells the paths that need not exist until just before a run.
    """
    if not directory.is_dir() and not comes_later(directory):
        raise AbortError(
            "environment-incomplete",
            f"The working directory {printable(directory)} is not a folder.",
            "Correct the workload's `cwd`.",
        )
    if stdin is not None:
        stdin = directory / stdin
        # A pipe would give its bytes to the first run alone.
        if not stdin.is_file() and (stdin.exists() or not comes_later(stdin)):
            fault = "is not a regular file" if stdin.exists() else "does not exist"
            raise AbortError(
                "environment-incomplete",
                f"The stdin file {printable(stdin)} {fault}.",
                "Name a file that every run can read from its start.",
            )
    if "PWD" in environment:
        environment = {**environment, "PWD": str(directory)}
    unborn = "/" in argv[0] and comes_later(directory / argv[0])
    path = argv[0] if unborn else find_program(argv[0], directory, environment)
    return Job(path, tuple(argv), directory, environment, stdin)
