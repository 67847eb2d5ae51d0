"""The untimed work around each run: its scratch folder, pristine copies, setup and teardown."""

import contextlib
import dataclasses
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pairbench.budget import Budget
from pairbench.errors import AbortError
from pairbench.probe.invocation import Executor, Job, Limits, Observation
from pairbench.sides.setup_commands import logged, tail_of
from pairbench.temporary import remove_tree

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
            remove_tree(self.scratch.parent)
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
class HookRunner:
    """Runs setups and teardowns. With its own executor, a server that setup starts stays up."""

    executor: Executor
    budget: Budget
    log: Path
    cut_short: bool = False
    """Whether a setup or a teardown was begun, and its end was never seen."""
    _owed: Job | None = None
    _reserved: float = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self.cut_short:
            self.finish(self.executor)

    def finish(self, executor: Executor) -> None:
        """After an interruption, a setup's containers and files are still owed their teardown."""
        self.executor = executor
        with contextlib.suppress(AbortError, OSError):
            self.tear_down(_LAST_TEARDOWN_SECONDS)

    def set_up(self, stage: Stage) -> Observation | None:
        """Returns how the setup went, if there is one."""
        self._owed = stage.teardown or (stage.setup and _NOTHING)
        if stage.setup is None:
            return None
        with self._running(stage.setup) as job:
            seen = self.executor.linger(job, Limits(budget=self.budget.remaining))
        return self._with_output(seen)

    def tear_down(self, timeout: float = float("inf")) -> Observation | None:
        """Returns how the teardown went, if one is owed. It ends what the setup left running."""
        if self._owed is None:
            return None
        # The budget may just have stopped the run, so time is kept back for this.
        left = self.budget.remaining + self._reserved + _GRACE_SECONDS
        with self._running(self._owed) as job:
            (seen,) = self.executor.run([job], [0], Limits(timeout, left))
            self._owed = None
        more = max(seen.elapsed - self._reserved, 0)
        self._reserved += more
        self.budget.reserved += more
        return self._with_output(seen)

    @contextlib.contextmanager
    def _running(self, job: Job) -> Iterator[Job]:
        self.log.write_bytes(b"")
        argv = logged(job.argv, self.log)
        self.cut_short = True
        yield dataclasses.replace(job, path=argv[0], argv=tuple(argv))
        self.cut_short = False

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
