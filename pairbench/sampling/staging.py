"""The untimed work around each run: its scratch folder, pristine copies, setup and teardown."""

import contextlib
import dataclasses
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pairbench.errors import AbortError
from pairbench.probe.invocation import Executor, Job, Limits, Observation
from pairbench.sampling.budget import Budget
from pairbench.sides.chores import logged, tail_of

_NOTHING = Job("/bin/sh", ("sh", "-c", ""), Path("/"))
_LAST_TEARDOWN_SECONDS = 10.0
_GRACE_SECONDS = 0.4


@dataclass(frozen=True)
class Stage:
    """What surrounds each run of one side."""

    scratch: Path | None = None
    metrics: Path | None = None
    copies: Mapping[Path, Path] = field(default_factory=dict)
    """The source of each pristine copy."""
    setup: Job | None = None
    teardown: Job | None = None

    def reset(self, check: Callable[[], None]) -> None:
        """Leaves the scratch folder with only fresh copies. `check` is called for each file."""
        if self.scratch is None or self.metrics is None:
            return

        def copy(source: str | Path, target: str | Path) -> None:
            check()
            shutil.copy2(source, target)

        try:
            _remove(self.scratch.parent)
            self.scratch.mkdir(parents=True)
            for target, source in self.copies.items():
                if source.is_dir():
                    shutil.copytree(source, target, symlinks=True, copy_function=copy)
                    _cut_links(source.resolve(), target, copy)
                else:
                    copy(source, target)
        except OSError as error:
            raise AbortError(
                "environment-incomplete",
                f"Cannot make {{scratch}} ready for the next run: {str(error)[:500]}.",
                "Check the free disk space, and that the pristine sources can be read.",
            ) from error


@dataclass
class Stagehand:
    """Runs setups and teardowns. With its own executor, a server that setup starts stays up."""

    executor: Executor
    budget: Budget
    log: Path
    _owed: Job | None = None
    _reserved: float = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """After an interruption, a setup's containers and files are still owed their teardown."""
        with contextlib.suppress(AbortError):
            self.tear_down(_LAST_TEARDOWN_SECONDS)

    def set_up(self, stage: Stage) -> Observation | None:
        """Returns how the setup went, if there is one."""
        seen = None
        if stage.setup:
            limits = Limits(budget=self.budget.remaining)
            seen = self._with_output(self.executor.linger(self._logging(stage.setup), limits))
        self._owed = stage.teardown or (stage.setup and _NOTHING)
        return seen

    def tear_down(self, timeout: float = float("inf")) -> Observation | None:
        """Returns how the teardown went, if one is owed. It ends what the setup left running."""
        job, self._owed = self._owed, None
        if job is None:
            return None
        # The budget may just have stopped the run, so time is kept back for this.
        left = self.budget.remaining + self._reserved + _GRACE_SECONDS
        (seen,) = self.executor.run([self._logging(job)], [0], Limits(timeout, left))
        more = max(seen.elapsed - self._reserved, 0)
        self._reserved += more
        self.budget.reserved += more
        return self._with_output(seen)

    def _logging(self, job: Job) -> Job:
        self.log.write_bytes(b"")
        argv = logged(job.argv, self.log)
        return dataclasses.replace(job, path=argv[0], argv=tuple(argv))

    def _with_output(self, seen: Observation) -> Observation:
        return seen._replace(stderr_tail=seen.stderr_tail or tail_of(self.log), leftovers=0)


def _cut_links(source: Path, target: Path, copy: Callable[[Path, Path], None]) -> None:
    """Through a copied link, a run would write to the original."""
    for link in [path for path in target.rglob("*") if path.is_symlink()]:
        real = Path(os.path.realpath(source / link.relative_to(target)))
        inside = real.is_relative_to(source)
        if inside and os.path.realpath(link).startswith(f"{target.resolve()}/"):
            continue
        link.parent.chmod(link.parent.stat().st_mode | 0o200)
        link.unlink()
        if real.is_file() and not inside:
            copy(real, link)
        else:
            link.symlink_to(target / real.relative_to(source) if inside else real)


def _remove(folder: Path) -> None:
    """A copy of a read-only source has read-only folders."""
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)
    if folder.exists():
        shutil.rmtree(folder)
