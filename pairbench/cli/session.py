"""What surrounds any run or build: a folder, the probes, the budget and the progress bar."""

import argparse
import contextlib
import math
import signal
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from pairbench.errors import exceeded
from pairbench.probe.client import Probe
from pairbench.render.progress import Progress
from pairbench.sampling.budget import Budget
from pairbench.sampling.draft import Draft
from pairbench.sampling.runner import Runner
from pairbench.sampling.staging import Stagehand
from pairbench.sampling.suite_cases import Setting
from pairbench.sides.chores import Chores
from pairbench.sides.shelf import Shelf

_START_AND_EXIT_SECONDS = 0.25
_BACKSTOP_SECONDS = 0.4
_LONGEST_TIMER_SECONDS = 1e8


class Session(NamedTuple):
    """All of it ends with the session."""

    setting: Setting
    runner: Runner
    progress: Progress


@contextlib.contextmanager
def session(draft: Draft, options: argparse.Namespace, *, quiet: bool = False) -> Iterator[Session]:
    """The draft gets the runs and the steps. A quiet session has a bar, and prints no lines."""
    seconds = draft.policy.budget
    if seconds == 0:
        moment = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(options.deadline))
        raise exceeded(f"The deadline, {moment}, had passed before anything was started.")
    budget = Budget(
        time.monotonic,
        deadline=options.started + (seconds or math.inf),
        timeout=options.timeout or math.inf,
        reserved=_START_AND_EXIT_SECONDS,
    )
    with (
        tempfile.TemporaryDirectory(prefix="pairbench-", ignore_cleanup_errors=True) as folder,
        contextlib.ExitStack() as claims,
        Progress(Console(stderr=True, highlight=False), quiet=quiet) as progress,
        Probe() as backstage,
        Stagehand(backstage, budget, Path(folder) / "log") as stagehand,
        Probe() as probe,
        _backstop(budget),
    ):
        work = Path(folder).resolve()
        chores = Chores(
            backstage,
            budget.clock,
            lambda: budget.remaining,
            options.environment,
            work,
            draft.setup_steps,
            progress.step,
        )
        shelf = Shelf(chores, claims)
        setting = Setting(work, options.environment, budget, options.threshold, chores, shelf)
        runner = Runner(probe, stagehand, budget, draft.runs, work / "stdout")
        runner.on_progress = lambda case: progress.update(
            f"{case.title}: {sum(case.pairs.values())} pairs"
        )
        yield Session(setting, runner, progress)


def lift_backstop() -> None:
    """For the last checks of a measurement that has all of its runs."""
    signal.setitimer(signal.ITIMER_REAL, 0)


@contextlib.contextmanager
def _backstop(budget: Budget) -> Iterator[None]:
    """Stops work that does not look at the clock, such as hashing a huge file."""

    def ring(*_: object) -> None:
        raise exceeded("The budget ran out while files were read or copied.")

    signal.signal(signal.SIGALRM, ring)
    seconds = budget.deadline - budget.clock() + _BACKSTOP_SECONDS
    signal.setitimer(signal.ITIMER_REAL, min(max(seconds, 0.001), _LONGEST_TIMER_SECONDS))
    try:
        yield
    finally:
        lift_backstop()
