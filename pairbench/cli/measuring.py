"""What the measuring commands share: prepare, sample, save and present."""

import argparse
import contextlib
import math
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pairbench.cli import signals
from pairbench.cli.actions import tell_actions
from pairbench.cli.output import fault_of, say, under_actions
from pairbench.cli.presenting import present
from pairbench.cli.session import lift_backstop, session
from pairbench.engine.host import describe_host
from pairbench.errors import AbortError, PairbenchError, UsageError
from pairbench.formats.contract import SIDES, Policy
from pairbench.formats.report import Bundle, Report
from pairbench.formats.report_file import check_writable, save_report
from pairbench.sampling import schedules
from pairbench.sampling.draft import Draft
from pairbench.sampling.python_imports import arrange_import_check
from pairbench.sampling.runner import RunFailedError
from pairbench.sampling.suite_cases import Setting
from pairbench.sides.binaries import check_unchanged
from pairbench.sides.digests import printable

Prepare = Callable[[Draft, Setting], None]
"""Gives the draft its sides and its cases."""

_ALTERNATE_PAIRS = 5


def run_measurement(options: argparse.Namespace, prepare: Prepare) -> int:
    """Returns the exit status. However the measurement ends, it has a report."""
    draft = new_draft(options)
    try:
        check_output(options.output)
    except AbortError as error:
        return deliver(draft.report(error), options, None)
    return deliver(measure(draft, options, prepare), options, options.output)


def new_draft(options: argparse.Namespace) -> Draft:
    """With the policy that the flags ask for."""
    draft = Draft(describe_host(options.environment), _policy(options))
    draft.entry = printable(getattr(options, "entry", None) or draft.entry)
    return draft


def measure(
    draft: Draft, options: argparse.Namespace, prepare: Prepare, *, quiet: bool = False
) -> Report:
    """Whatever stops it becomes the report's outcome."""
    try:
        with _aborting():
            with (
                contextlib.suppress(RunFailedError),
                session(draft, options, quiet=quiet) as (setting, runner, progress),
            ):
                prepare(draft, setting)
                arrange_import_check(draft, runner, setting.setup)
                schedules.sample(draft, runner, progress.announce)
                lift_backstop()
                for name, side in zip(SIDES, draft.sides, strict=True):
                    check_unchanged(name, side)
            return draft.report()
    except AbortError as error:
        return draft.report(error)


def deliver(shown: Report | Bundle, options: argparse.Namespace, output: Path | None) -> int:
    """Saves and presents it, and returns the exit status."""
    try:
        if output:
            save(shown, output)
    except PairbenchError as error:
        say(str(error))
        _show(shown, options)
        return 1
    return _show(shown, options)


def save(shown: Report | Bundle, output: Path) -> None:
    """Runs are dear, so a report that cannot go to `output` goes to the temporary folder."""
    signals.wind_up()
    try:
        save_report(shown, output)
    except PairbenchError as error:
        with contextlib.suppress(PairbenchError, OSError):
            spare = Path(tempfile.gettempdir(), f"pairbench-report-{secrets.token_hex(4)}.json")
            save_report(shown, spare)
            error = PairbenchError(f"{error} It is in {spare} instead.")
        raise error from None


def check_output(output: Path | None) -> None:
    """Finds out before measuring whether the report could be saved."""
    try:
        if output:
            check_writable(output)
    except PairbenchError as error:
        reason = printable(str(error))
        raise AbortError("environment-incomplete", reason, "Correct --output.") from error


def seconds_left(options: argparse.Namespace) -> float:
    """Of the command's budget, and until its deadline."""
    allowed = _seconds_allowed(options)
    return math.inf if allowed is None else options.started + allowed - time.monotonic()


def _show(shown: Report | Bundle, options: argparse.Namespace) -> int:
    try:
        return present(shown, options)
    finally:
        if under_actions():
            tell_actions(shown, stdout_is_data=options.format != "terminal")


@contextlib.contextmanager
def _aborting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AbortError(
            "environment-incomplete", fault_of(error), "Put that right, and run again."
        ) from error
    except KeyboardInterrupt as error:
        raise AbortError("interrupted", "pairbench was told to stop.", "Run it again.") from error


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
