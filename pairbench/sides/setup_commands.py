"""Untimed commands, such as git and builds. The probe runs them, so none outlives the deadline."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pairbench.budget import Budget
from pairbench.errors import exceeded
from pairbench.formats.report import SetupStep
from pairbench.probe.invocation import Ending, Executor, Job, Limits
from pairbench.sides.commands import find_program

_TAIL_BYTES = 4096


class Completed(NamedTuple):
    """How a chore ended."""

    fault: str | None
    """Such as "exited with 2". None if it succeeded."""
    stdout: bytes
    tail: str


@dataclass
class SetupCommands:
    """Runs setup within the time that is left, and times the steps that they belong to."""

    executor: Executor
    budget: Budget
    environment: Mapping[str, str]
    work: Path
    steps: list[SetupStep] = field(default_factory=list)
    on_step: Callable[[str, bool], None] = lambda *_: None
    _current: tuple[str, float] = ("prepare", 0)

    @contextlib.contextmanager
    def step(self, name: str, *, slow: bool = False) -> Iterator[None]:
        """Times a piece of preparation. Steps do not nest. Two of one name in a row are one."""
        if self.budget.remaining <= 0:
            raise exceeded(f"The budget ran out before the step {name!r}.")
        start = self.budget.clock()
        self._current = (name, start)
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
        """With a `log`, both streams are added to it. See `Executor.linger`."""
        variables = {**(environment or self.environment), "PWD": str(directory)}
        words = [os.fspath(word) for word in argv]
        words = logged(words, log) if log else words
        stdin, stdout = self.work / "chore-stdin", self.work / "chore-stdout"
        stdin.write_bytes(feed or b"")
        path = find_program(words[0], directory, variables)
        job = Job(path, tuple(words), directory, variables, stdin, stdout)
        limits = Limits(budget=self.budget.remaining)
        if linger:
            seen = self.executor.linger(job, limits)
        else:
            (seen,) = self.executor.run([job], [0], limits)
        if seen.ending is Ending.OUT_OF_BUDGET:
            name, start = self._current
            seconds = self.budget.clock() - start
            raise exceeded(f"The budget ran out {seconds:.3g} s into the step {name!r}.")
        if seen.ending is Ending.NOT_STARTED:
            return Completed("did not start", b"", seen.stderr_tail)
        fault = f"exited with {seen.exit_code}" if seen.exit_code else None
        if seen.signal:
            fault = f"was ended by signal {seen.signal}"
        return Completed(fault, stdout.read_bytes(), tail_of(log) if log else seen.stderr_tail)


def logged(argv: Sequence[str], log: Path) -> list[str]:
    """The command with its output added to a file, which unlike a pipe outlives the command."""
    return ["/bin/sh", "-c", 'exec >>"$1" 2>&1; shift; exec "$@"', "sh", str(log), *argv]


def tail_of(log: Path) -> str:
    """The end of a log."""
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - _TAIL_BYTES, 0))
        return file.read(_TAIL_BYTES).decode(errors="replace")
