"""Runs the commands that prepare a measurement, such as git and builds."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pairbench.budget import Budget
from pairbench.errors import budget_exceeded
from pairbench.formats.report import SetupStep
from pairbench.probe.invocation import Ending, Executor, Job, Limits
from pairbench.sides.commands import find_program

_TAIL_BYTES = 4096


class Completed(NamedTuple):
    """The result of a setup command."""

    fault: str | None
    """How it failed, such as "exited with 2", or None if it succeeded."""
    stdout: bytes
    tail: str
    """The end of its log, or of its stderr if it had no log."""


@dataclass
class SetupCommands:
    """A runner of setup commands, which also times the setup steps that they belong to.

    The commands go through the probe, so that none outlives the deadline.
    """

    executor: Executor
    budget: Budget
    environment: Mapping[str, str]
    work: Path
    steps: list[SetupStep] = field(default_factory=list)
    on_step: Callable[[str, bool], None] = lambda *_: None
    """Called as each step starts, with its name and whether it may be slow."""
    _current_step: tuple[str, float] = ("prepare", 0)

    @contextlib.contextmanager
    def step(self, name: str, *, slow: bool = False) -> Iterator[None]:
        """Times a setup step. Steps do not nest, and consecutive ones of one name are added up."""
        if self.budget.remaining <= 0:
            raise budget_exceeded(f"The budget ran out before the step {name!r}.")
        start = self.budget.clock()
        self._current_step = (name, start)
        self.on_step(name, slow)
        try:
            yield
        finally:
            earlier = self.steps.pop().seconds if self.steps and self.steps[-1].name == name else 0
            self.steps.append(SetupStep(name=name, seconds=earlier + self.budget.clock() - start))

    def run(
        self,
        argv: Sequence[str | Path],
        directory: Path,
        *,
        environment: Mapping[str, str] | None = None,
        feed: bytes | None = None,
        log: Path | None = None,
        linger: bool = False,
    ) -> Completed:
        """Runs a command in `directory`, and aborts the measurement if the budget runs out.

        `feed` is its stdin. With a `log`, stdout and stderr are appended to that file. With
        `linger`, processes that it leaves behind, such as Bazel's server, live on for a while:
        see `Executor.linger`.
        """
        variables = {**(environment or self.environment), "PWD": str(directory)}
        words = [os.fspath(word) for word in argv]
        words = logged(words, log) if log else words
        stdin, stdout = self.work / "setup-stdin", self.work / "setup-stdout"
        stdin.write_bytes(feed or b"")
        path = find_program(words[0], directory, variables)
        job = Job(path, tuple(words), directory, variables, stdin, stdout)
        limits = Limits(budget=self.budget.remaining)
        if linger:
            observation = self.executor.linger(job, limits)
        else:
            (observation,) = self.executor.run([job], [0], limits)
        if observation.ending is Ending.OUT_OF_BUDGET:
            name, start = self._current_step
            seconds = self.budget.clock() - start
            raise budget_exceeded(f"The budget ran out {seconds:.3g} s into the step {name!r}.")
        if observation.ending is Ending.NOT_STARTED:
            return Completed("did not start", b"", observation.stderr_tail)
        fault = f"exited with {observation.exit_code}" if observation.exit_code else None
        if observation.signal:
            fault = f"was ended by signal {observation.signal}"
        return Completed(
            fault, stdout.read_bytes(), tail_of(log) if log else observation.stderr_tail
        )


def logged(argv: Sequence[str], log: Path) -> list[str]:
    """Wraps a command to append its output to a file, which unlike a pipe outlives the command."""
    return ["/bin/sh", "-c", 'exec >>"$1" 2>&1; shift; exec "$@"', "sh", str(log), *argv]


def tail_of(log: Path) -> str:
    """Returns the end of a log, as text."""
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - _TAIL_BYTES, 0))
        return file.read(_TAIL_BYTES).decode(errors="replace")
