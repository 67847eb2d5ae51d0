"""What the measuring commands share: prepare, sample, save and present."""

import argparse
import contextlib
import math
import secrets
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console

from pairbench.cli.actions import tell_actions
from pairbench.cli.output import under_actions
from pairbench.cli.presenting import present
from pairbench.errors import AbortError, PairbenchError, UsageError, exceeded
from pairbench.formats.contract import SIDES, Policy
from pairbench.formats.report_file import check_writable, save_report
from pairbench.probe.client import Probe
from pairbench.render.progress import Progress
from pairbench.sampling import schedules
from pairbench.sampling.budget import Budget
from pairbench.sampling.draft import Draft
from pairbench.sampling.host import describe_host
from pairbench.sampling.runner import RunFailedError, Runner
from pairbench.sampling.staging import Stagehand
from pairbench.sampling.suite_cases import Setting
from pairbench.sides.binaries import check_unchanged
from pairbench.sides.chores import Chores
from pairbench.sides.digests import printable
from pairbench.sides.shelf import Shelf

Prepare = Callable[[Draft, Setting], None]
"""Gives the draft its sides and its cases."""

_ALTERNATE_PAIRS = 5
_START_AND_EXIT_SECONDS = 0.25
_BACKSTOP_SECONDS = 0.4
_LONGEST_TIMER_SECONDS = 1e8


def run_measurement(options: argparse.Namespace, prepare: Prepare) -> int:
    """Returns the exit status. However the measurement ends, it has a report."""
    draft = Draft(describe_host(options.environment), _policy(options))
    draft.entry = printable(getattr(options, "entry", None) or draft.entry)
    abort, output = None, None
    try:
        output = _writable(options.output)
        with contextlib.suppress(RunFailedError):
            _sample(draft, options, prepare)
    except AbortError as error:
        abort = error
    except OSError as error:
        abort = AbortError("environment-incomplete", f"{error}.", "Put that right, and run again.")
    except KeyboardInterrupt:
        abort = AbortError("interrupted", "pairbench was told to stop.", "Run it again.")

    report = draft.report(abort)
    try:
        if output:
            save_report(report, output)
    finally:
        status = present(report, options)
        if under_actions():
            tell_actions(report, stdout_is_data=options.format != "terminal")
    return status


def _writable(output: Path | None) -> Path | None:
    try:
        if output:
            check_writable(output)
    except PairbenchError as error:
        reason = printable(str(error))
        raise AbortError("environment-incomplete", reason, "Correct --output.") from error
    return output


def _sample(draft: Draft, options: argparse.Namespace, prepare: Prepare) -> None:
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
        Progress(Console(stderr=True, highlight=False)) as progress,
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
        prepare(draft, Setting(work, options.environment, budget, options.threshold, chores, shelf))
        runner = Runner(probe, stagehand, budget, draft.runs, work / "stdout")
        runner.on_progress = lambda case: progress.update(
            f"{case.title}: {sum(case.pairs.values())} pairs"
        )
        schedules.sample(draft, runner, progress.announce)
        signal.setitimer(signal.ITIMER_REAL, 0)
        for name, side in zip(SIDES, draft.sides, strict=True):
            check_unchanged(name, side)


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
        signal.setitimer(signal.ITIMER_REAL, 0)


def _seconds_allowed(options: argparse.Namespace) -> float | None:
    """From the command's start. The wall clock is read once, so setting it changes nothing."""
    limits = [options.budget] if options.budget else []
    if options.deadline is not None:
        started = time.time() - (time.monotonic() - options.started)
        limits.append(max(options.deadline - started, 0))
    return min(limits, default=None)


def _policy(options: argparse.Namespace) -> Policy:
    repetitions = options.repetitions
    if options.schedule == "alternate":
        repetitions = repetitions or _ALTERNATE_PAIRS
    elif options.schedule == "abba":
        if repetitions not in (None, len(schedules.ABBA_FIRSTS)):
            raise UsageError("--schedule abba always makes four pairs. Leave out --repetitions.")
        repetitions = len(schedules.ABBA_FIRSTS)
    return Policy(
        schedule=options.schedule,
        repetitions=repetitions,
        seed=secrets.randbits(32) if options.seed is None else options.seed,
        baseline=getattr(options, "baseline", None),
        budget=_seconds_allowed(options),
        timeout=options.timeout,
        slicing=options.slicing == "auto" and repetitions is None,
        observe=options.observe,
        development=options.development,
        accept_build_change=getattr(options, "accept_build_change", False),
    )
