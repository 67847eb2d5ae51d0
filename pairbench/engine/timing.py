"""Times one command alone: a warm-up, and then runs until there are enough."""

import dataclasses
import datetime
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pairbench
from pairbench.analysis.timing import ENOUGH_RUNS, describe
from pairbench.engine.clock import lift_hard_deadline
from pairbench.engine.commands import command_jobs
from pairbench.engine.host import describe_host
from pairbench.engine.listener import Listener
from pairbench.engine.request import Settings
from pairbench.engine.session import Session, open_session
from pairbench.engine.typed_commands import OneCommand
from pairbench.errors import AbortError
from pairbench.formats.outcome import Aborted
from pairbench.formats.timing import MAX_RUNS, TimedCommand, TimedKind, TimedRun, Timing
from pairbench.probe.invocation import MAX_BATCH, Ending, Job, Limits, Observation
from pairbench.runner.runner import (
    REPORTING_SECONDS_A_RUN,
    OutOfTimeError,
    RunFailedError,
    cut_run_error,
)
from pairbench.runner.usage import first_stderr_line, usage_fields
from pairbench.text import os_error_text, printable
from pairbench.workloads.side_jobs import SideJobs

OnProgress = Callable[[int, float], None]
"""Takes how many samples there are, and their mean time in seconds."""

_USUAL_SECONDS = 3.0
_BATCH_SECONDS = 0.1


@dataclass(frozen=True)
class TimingRequest:
    """Everything that the engine needs to time one command."""

    subject: OneCommand
    settings: Settings


def time_command(
    request: TimingRequest, listener: Listener, on_progress: OnProgress = lambda *_: None
) -> Timing:
    """Returns the command's timing. A failed run, an abort or an interruption is its outcome.

    Call it in the main thread: it sets an alarm.
    """
    subject, settings = request.subject, request.settings
    created, host = datetime.datetime.now(datetime.UTC), describe_host(settings.environment)
    runs: list[TimedRun] = []
    aborted = None
    try:
        with open_session(settings, listener, []) as session:
            jobs = command_jobs(subject.command, subject, session.environment)
            Sampler(jobs, settings, session, runs).sample(on_progress)
            lift_hard_deadline()
    except RunFailedError:
        pass
    except (AbortError, OSError, KeyboardInterrupt) as error:
        aborted = _aborted(error)
    command = _record(subject)
    return Timing(
        schema_version="1.0",
        kind="timing",
        pairbench=pairbench.__version__,
        created=created,
        host=host,
        command=command,
        repetitions=settings.repetitions,
        budget=settings.seconds_allowed,
        timeout=settings.timeout,
        outcome=aborted or describe(command, host, runs),
        runs=runs,
    )


@dataclass
class Sampler:
    """Makes the runs of one command, with its hooks, and adds them to `runs`."""

    jobs: SideJobs
    settings: Settings
    session: Session
    runs: list[TimedRun]

    def sample(self, on_progress: OnProgress) -> None:
        """Makes a warm-up, and then the samples. Raises `RunFailedError` or `AbortError`.

        They are as many as `repetitions` says, or else fill the budget. With neither, they take a
        few seconds, and longer if that gives too few.
        """
        budget, fixed = self.session.budget, self.settings.repetitions
        start = budget.clock()
        self._run("warmup", dataclasses.replace(self.jobs.job, keep_tail=True), 1)
        cost, start = budget.clock() - start, budget.clock()
        seconds = 0.0 if fixed else budget.remaining if self.settings.budget else _USUAL_SECONDS
        least, most = fixed or ENOUGH_RUNS, fixed or MAX_RUNS
        expected = min(max(seconds, least * cost), budget.remaining)
        self.session.listener.sampling_started(expected, False)
        # A batch would skip the hooks, and the launcher ends one at any exit but 0.
        singly = self.jobs.setup or self.jobs.teardown or self.jobs.job.exit_codes != (0,)
        count, total = 0, 0.0
        while count < least or (count < most and budget.clock() - start < seconds):
            if count and not fixed and budget.remaining < cost:
                return
            size = min(int(_BATCH_SECONDS / max(cost, 1e-6)), MAX_BATCH, most - count)
            try:
                times = self._run("sample", self.jobs.job, 1 if singly else max(size, 1))
            except OutOfTimeError:
                if fixed or not any(run.kind == "sample" for run in self.runs):
                    raise
                return
            count, total = count + len(times), total + sum(times)
            cost = (budget.clock() - start) / count
            on_progress(count, total / count)

    def _run(self, kind: TimedKind, job: Job, count: int) -> list[float]:
        """Makes up to that many runs between the hooks, and returns their times.

        The `conclude` of a run that failed is left to the session.
        """
        session, budget = self.session, self.session.budget
        if budget.remaining <= 0:
            raise OutOfTimeError("The budget ran out before a run.")
        self._check_hook("prepare", self.jobs.setup, session.hooks.set_up(self.jobs))
        limits = Limits(self.settings.timeout or math.inf, budget.remaining)
        observations = session.probe.run([job], [0] * count, limits)
        for seen in observations:
            self._record("discarded" if seen.ending is Ending.OUT_OF_BUDGET else kind, job, seen)
        last = self.runs[-1]
        if last.status == "cut":
            reason = f"The budget ran out {last.elapsed:.3g} s into a run."
            raise cut_run_error(self.runs, reason)
        if last.status != "ok":
            raise RunFailedError
        self._check_hook("conclude", self.jobs.teardown, session.hooks.tear_down())
        return [seen.elapsed for seen in observations]

    def _check_hook(self, kind: TimedKind, job: Job | None, seen: Observation | None) -> None:
        """Raises if a hook did not succeed. Only a hook that failed is recorded."""
        if seen and seen.ending is Ending.OUT_OF_BUDGET:
            raise OutOfTimeError(f"The budget ran out in --{kind}.")
        if job and seen and not seen.succeeded:
            self._record(kind, job, seen)
            raise RunFailedError

    def _record(self, kind: TimedKind, job: Job, seen: Observation) -> None:
        line = first_stderr_line(seen) if kind == "warmup" else None
        self.runs.append(TimedRun(kind=kind, stderr_line=line, **usage_fields(seen, job)))
        self.session.budget.reserved += REPORTING_SECONDS_A_RUN


def _record(subject: OneCommand) -> TimedCommand:
    command = subject.command
    stdin, prepare, conclude = (
        None if text is None else printable(text)
        for text in (subject.stdin, command.prepare, command.conclude)
    )
    return TimedCommand(
        text=printable(command.text),
        argv=[*map(printable, command.argv)],
        shell=command.shell,
        directory=printable(Path.cwd()),
        stdin=stdin,
        prepare=prepare,
        conclude=conclude,
        ignore_failure=subject.ignore_failure,
    )


def _aborted(error: AbortError | OSError | KeyboardInterrupt) -> Aborted:
    if isinstance(error, KeyboardInterrupt):
        error = AbortError("interrupted", "pairbench was told to stop.", "Run it again.")
    elif isinstance(error, OSError):
        remedy = "Put that right, and run again."
        error = AbortError("environment-incomplete", os_error_text(error), remedy)
    return Aborted(code=error.code, reason=error.reason, next_action=error.next_action)
