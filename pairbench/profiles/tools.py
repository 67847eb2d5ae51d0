"""Finds and runs the outside programs that take and read profiles."""

import os
import shutil
import sysconfig
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pairbench.budget import Budget
from pairbench.probe.invocation import Ending, Executor, Job, Limits
from pairbench.text import printable

OUT_OF_TIME = "profile-out-of-time"


class UnavailableError(Exception):
    """Something cannot be profiled, counted or read here. It becomes a note, and no failure.

    The message is whole sentences, and ends with the remedy if there is one.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Tools:
    """A runner of outside programs. They go through the probe, so none outlives the budget."""

    executor: Executor
    budget: Budget
    environment: Mapping[str, str]
    work: Path
    """A folder for their input and output."""

    def find(self, name: str) -> str | None:
        """Returns a program's path: on the PATH, or else installed beside pairbench."""
        folders = [*os.get_exec_path(self.environment), sysconfig.get_path("scripts")]
        return shutil.which(name, path=os.pathsep.join(folders))

    def output(self, argv: Sequence[str | Path], feed: str = "") -> str:
        """Returns what a program prints when `feed` is its stdin. Raises `UnavailableError`."""
        name, *arguments = map(str, argv)
        path = self.find(name)
        if path is None:
            raise UnavailableError("tool-missing", f"{printable(name)} is not installed.")
        stdin, stdout = self.work / "tool-stdin", self.work / "tool-stdout"
        stdin.write_text(feed, encoding="utf-8")
        # No tool is to ask a server for symbols, or to translate what it prints.
        variables = {**self.environment, "DEBUGINFOD_URLS": "", "LC_ALL": "C"}
        job = Job(path, (name, *arguments), self.work, variables, stdin, stdout)
        (seen,) = self.executor.run([job], [0], Limits(budget=max(self.budget.remaining, 0)))
        if seen.ending is Ending.OUT_OF_BUDGET:
            raise UnavailableError(OUT_OF_TIME, f"The time ran out while {name} ran.")
        if not seen.succeeded:
            cause = " ".join(seen.stderr_tail.split())[-300:] or "it printed no reason"
            raise UnavailableError("tool-failed", f"{name} failed: {cause.removesuffix('.')}.")
        return stdout.read_text(encoding="utf-8", errors="backslashreplace")
