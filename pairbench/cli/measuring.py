"""What the measuring commands share: prepare, sample, save and present."""

import argparse
import contextlib
import math
import secrets
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from rich.console import Console

from pairbench.cli.presenting import present
from pairbench.errors import AbortError, UsageError
from pairbench.formats.contract import SIDES, Policy
from pairbench.formats.report_file import check_writable, save_report
from pairbench.probe.client import Probe
from pairbench.render.progress import Progress
from pairbench.sampling import schedules
from pairbench.sampling.budget import Budget
from pairbench.sampling.draft import Draft
from pairbench.sampling.host import describe_host
from pairbench.sampling.runner import RunFailedError, Runner
from pairbench.sampling.suite_cases import Setting
from pairbench.sides.binaries import check_unchanged

Prepare = Callable[[Draft, Setting], None]
"""Gives the draft its sides and its cases."""

_ALTERNATE_PAIRS = 5
_START_AND_EXIT_SECONDS = 0.25


def run_measurement(options: argparse.Namespace, prepare: Prepare) -> int:
    """Returns the exit status. However the measurement ends, it has a report."""
    draft = Draft(describe_host(options.environment), _policy(options))
    if options.output:
        check_writable(options.output)
    abort = None
    try:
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
        if options.output:
            save_report(report, options.output)
    finally:
        status = present(report, options)
    return status


def _sample(draft: Draft, options: argparse.Namespace, prepare: Prepare) -> None:
    budget = Budget(
        time.monotonic,
        deadline=options.started + (options.budget or math.inf),
        timeout=options.timeout or math.inf,
        reserved=_START_AND_EXIT_SECONDS,
    )
    with (
        tempfile.TemporaryDirectory(prefix="pairbench-", ignore_cleanup_errors=True) as folder,
        Progress(Console(stderr=True, highlight=False)) as progress,
    ):
        work = Path(folder).resolve()
        progress.update("preparing")
        prepare(draft, Setting(work, options.environment, budget, options.threshold))
        with Probe() as probe:
            runner = Runner(probe, budget, draft.runs, work / "stdout")
            runner.on_progress = lambda case: progress.update(
                f"{case.title}: {sum(case.pairs.values())} pairs"
            )
            schedules.sample(draft, runner, progress.announce)
    for name, side in zip(SIDES, draft.sides, strict=True):
        check_unchanged(name, side)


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
        budget=options.budget,
        timeout=options.timeout,
        slicing=options.slicing == "auto" and repetitions is None,
        observe=options.observe,
        accept_build_change=getattr(options, "accept_build_change", False),
    )
