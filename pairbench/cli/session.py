"""What surrounds any run or build: a folder, the probes, the budget and the progress bar."""

import argparse
import contextlib
import math
import shutil
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from pairbench.budget import Budget
from pairbench.cli.output import fault_of
from pairbench.cli.signals import WakingClock
from pairbench.errors import AbortError, exceeded
from pairbench.probe.client import Probe
from pairbench.render.progress import Progress
from pairbench.sampling.draft import Draft
from pairbench.sampling.runner import Runner
from pairbench.sampling.staging import HookRunner
from pairbench.sampling.suite_cases import Setting
from pairbench.sides.build_cache import BuildCache
from pairbench.sides.digests import printable
from pairbench.sides.setup_commands import SetupCommands
from pairbench.temporary import temporary_folder

_START_AND_EXIT_SECONDS = 0.25
_BACKSTOP_SECONDS = 0.4
_LONGEST_TIMER_SECONDS = 1e8
_SWEEPING_SHARE = 0.1
_FULL_BYTES = 256 << 10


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
    waking = WakingClock()
    budget = Budget(
        # A limit that the user set is kept even through Ctrl-Z. Our own estimates are not.
        time.monotonic if seconds else waking,
        deadline=options.started + (seconds or math.inf),
        timeout=options.timeout or math.inf,
        reserved=_START_AND_EXIT_SECONDS,
    )
    console = Console(stderr=True, highlight=False)
    with (
        temporary_folder(patience=budget.remaining * _SWEEPING_SHARE) as work,
        contextlib.ExitStack() as claims,
        Progress(console, quiet=quiet) as progress,
        _backstage(budget, work / "log") as hook_runner,
        Probe() as probe,
        _backstop(budget),
    ):
        console.show_cursor()  # The bar hides it, and Ctrl-Z or a kill would leave it so.
        setup = SetupCommands(
            hook_runner.executor,
            budget,
            options.environment,
            work,
            draft.setup_steps,
            progress.step,
        )
        build_cache = BuildCache(options.environment, claims)
        setting = Setting(work, options.environment, budget, options.threshold, setup, build_cache)
        runner = Runner(probe, hook_runner, budget, draft.runs, work / "stdout")
        runner.on_progress = lambda case: progress.update(
            f"{case.title}: {sum(case.pairs.values())} pairs"
        )
        with _blaming_a_full_disk(work, build_cache):
            yield Session(setting, runner, progress)


def lift_backstop() -> None:
    """For the last checks of a measurement that has all of its runs."""
    signal.setitimer(signal.ITIMER_REAL, 0)


@contextlib.contextmanager
def _backstage(budget: Budget, log: Path) -> Iterator[HookRunner]:
    """A probe that was interrupted in a setup or a teardown can do no more, so another follows."""
    hook_runner = None
    try:
        with Probe() as probe, HookRunner(probe, budget, log) as hook_runner:
            yield hook_runner
    finally:
        if hook_runner and hook_runner.cut_short:
            with Probe() as spare:
                hook_runner.finish(spare)


@contextlib.contextmanager
def _blaming_a_full_disk(work: Path, build_cache: BuildCache) -> Iterator[None]:
    """What fails on a full disk can seldom write why."""
    try:
        yield
    except (AbortError, OSError) as error:
        reason = error.reason if isinstance(error, AbortError) else fault_of(error)
        places = {"XDG_CACHE_HOME": build_cache.root} if build_cache.in_use else {}
        for variable, folder in (places | {"TMPDIR": work.parent}).items():
            if (disk := shutil.disk_usage(folder)).total and disk.free < _FULL_BYTES:
                raise AbortError(
                    "environment-incomplete",
                    f"The disk of {printable(folder)} is full. {reason}",
                    f"Free some space, or point {variable} at another disk.",
                    getattr(error, "output_tail", None),
                ) from error
        raise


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
