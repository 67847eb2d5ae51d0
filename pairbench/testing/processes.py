"""Real processes for tests: making jobs of them, and checking that they are gone."""

import contextlib
import os
import sys
import tempfile
import time
import unittest
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import psutil

from pairbench.probe.invocation import Job, Limits, Observation

MIB = 1 << 20
PATIENCE = 60.0
"""Seconds after which a test gives up. Nothing that works comes near it."""
LIMITS = Limits(timeout=PATIENCE)
FORK_SERVER = """
import multiprocessing
work = "import time\\nheld = b'x' * (64 << 20)\\nwhile time.process_time() < 1: pass"
worker = multiprocessing.get_context("forkserver").Process(target=exec, args=(work, {}))
worker.start()
worker.join()
sys.exit(worker.exitcode)
"""
"""Python code whose worker uses 1 s of CPU time and 64 MiB, below a process that outlives it."""

_PRELUDE = """
import os, sys, time
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(1000))
"""


def python_command(code: str) -> tuple[str, ...]:
    """Returns a command that runs Python code.

    The code can use `os`, `sys`, `time`, and `spin(seconds)`, which burns that much CPU time.
    """
    return (sys.executable, "-ISB", "-c", _PRELUDE + code)


def make_job(folder: Path, *argv: str, **fields: Any) -> Job:
    """Returns a job whose environment holds only PATH, unless another is given."""
    fields.setdefault("environment", {"PATH": os.defpath})
    return Job(argv[0], argv, folder, **fields)


def shell_job(folder: Path, script: str, **fields: Any) -> Job:
    """Returns a job that runs a script in sh."""
    return make_job(folder, "/bin/sh", "-c", script, **fields)


def python_job(folder: Path, code: str, **fields: Any) -> Job:
    """Returns a job that runs `python_command(code)`."""
    return make_job(folder, *python_command(code), **fields)


def cpu_time(seen: Observation) -> float:
    """Returns a run's user and system time together."""
    return seen.user_cpu + seen.system_cpu


def new_folder(test: unittest.TestCase, files: Mapping[str, str] | None = None) -> Path:
    """Returns a temporary folder with these files, which lasts as long as the test."""
    folder = Path(test.enterContext(tempfile.TemporaryDirectory())).resolve()
    write_files(folder, files or {})
    return folder


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """Writes files, by name, into a folder. Those that begin with #! are made executable."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)


def wait_until(condition: Callable[[], object], seconds: float = PATIENCE) -> bool:
    """Waits for a condition, and returns whether it came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)
    return True


def logged_pids(folder: Path) -> list[int]:
    """Returns the process ids that jobs have appended to the file `pids`."""
    path = folder / "pids"
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def survivors(folder: Path, seconds: float = 0) -> list[int]:
    """Returns the logged processes that are still alive after `seconds`.

    They are killed, so that a failing test leaves none behind.
    """
    pids = logged_pids(folder)
    if not pids:
        raise AssertionError("No process logged its id.")
    wait_until(lambda: not any(map(_is_alive, pids)), seconds)
    alive = [pid for pid in pids if _is_alive(pid)]
    for pid in alive:
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(pid).kill()
    return alive


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
    except psutil.NoSuchProcess:
        return False
