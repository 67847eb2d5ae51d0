"""Opens and closes what any build or run needs: a folder, the probes and the budget."""

import contextlib
import math
import shutil
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pairbench.budget import Budget
from pairbench.engine.clock import PausingClock, hard_deadline
from pairbench.engine.listener import Listener
from pairbench.engine.request import Settings
from pairbench.errors import AbortError, budget_exceeded
from pairbench.formats.report import SetupStep
from pairbench.probe.client import Probe
from pairbench.probe.invocation import Executor
from pairbench.probe.serving import ServingProbe
from pairbench.runner.hooks import HookRunner
from pairbench.sides.build_cache import BuildCache
from pairbench.sides.setup_commands import SetupCommands
from pairbench.temporary import temporary_folder
from pairbench.text import os_error_text, printable

_START_AND_EXIT_SECONDS = 0.25
_SWEEPING_SHARE = 0.1
_FULL_BYTES = 256 << 10


@dataclass(frozen=True)
class Session:
    """The resources of one measurement. Its processes, files and locks end with it."""

    work: Path
    """A temporary folder."""
    environment: Mapping[str, str]
    budget: Budget
    listener: Listener
    probe: Executor
    """The probe that makes the measured runs. Hooks and setup commands share another."""
    hooks: HookRunner
    setup: SetupCommands
    build_cache: BuildCache


@contextlib.contextmanager
def open_session(
    settings: Settings, listener: Listener, steps: list[SetupStep]
) -> Iterator[Session]:
    """Opens a session with the time that the settings allow. Its setup steps join `steps`."""
    seconds, environment = settings.seconds_allowed, settings.environment
    if seconds == 0:
        moment = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(settings.deadline))
        raise budget_exceeded(f"The deadline, {moment}, had passed before anything was started.")
    pausing = PausingClock()
    budget = Budget(
        # A limit that the user set is kept even through Ctrl-Z. Our own estimates are not.
        time.monotonic if seconds else pausing,
        deadline=settings.started + (seconds or math.inf),
        reserved=_START_AND_EXIT_SECONDS,
    )
    with contextlib.ExitStack() as stack:
        work = stack.enter_context(
            temporary_folder(cleanup_seconds=budget.remaining * _SWEEPING_SHARE)
        )
        build_cache = BuildCache(environment, stack.enter_context(contextlib.ExitStack()))
        stack.callback(listener.session_closed)
        listener.session_opened()
        hooks = stack.enter_context(_hook_runner(budget, work / "log"))
        probe = stack.enter_context(ServingProbe(stack.enter_context(Probe())))
        setup = SetupCommands(
            hooks.executor, budget, environment, work, steps, listener.step_started
        )
        with hard_deadline(budget), _blaming_a_full_disk(work, build_cache):
            yield Session(work, environment, budget, listener, probe, hooks, setup, build_cache)


@contextlib.contextmanager
def _hook_runner(budget: Budget, log: Path) -> Iterator[HookRunner]:
    """Yields a hook runner with its own probe, and afterwards runs any teardown that is due."""
    hooks = None
    try:
        with Probe() as probe:
            hooks = HookRunner(probe, budget, log)
            try:
                yield hooks
            finally:
                if not hooks.interrupted:
                    hooks.finish(probe)
    finally:
        if hooks and hooks.interrupted:  # Closing the first probe has ended that hook.
            with Probe() as spare:
                hooks.finish(spare)


@contextlib.contextmanager
def _blaming_a_full_disk(work: Path, build_cache: BuildCache) -> Iterator[None]:
    """Adds to an error that a disk is full, if one is. What fails there can seldom write why."""
    try:
        yield
    except (AbortError, OSError) as error:
        reason = error.reason if isinstance(error, AbortError) else os_error_text(error)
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
