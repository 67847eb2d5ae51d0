"""Finds the program that does a job's work, behind any shell or wrapper."""

import collections
import contextlib
import dataclasses
import secrets
import threading
from pathlib import Path

import psutil

from pairbench.probe.invocation import Job

_MARK = "PAIRBENCH_WATCHED"
_POLL_SECONDS = 0.005
_SIGHTING_SECONDS = 1e-4
"""What being seen counts for, since CPU times come in hundredths of a second."""


class ProgramWatch(contextlib.AbstractContextManager["ProgramWatch"]):
    """A watch on the processes of one job, for as long as it is entered."""

    def __init__(self, job: Job) -> None:
        self._token = secrets.token_hex(8)
        self.job = dataclasses.replace(job, environment={**job.environment, _MARK: self._token})
        """The job to run. Its processes are known by a variable that they inherit."""
        self._seconds = collections.defaultdict[Path, float](float)
        self._seconds[(job.directory / job.path).resolve()] = 0
        self._counted: dict[int, float] = {}
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> "ProgramWatch":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    @property
    def busiest(self) -> Path:
        """The executable that used the most CPU time, or the job's own if none was seen."""
        return max(self._seconds, key=self._seconds.__getitem__)

    def _watch(self) -> None:
        while not self._done.wait(_POLL_SECONDS):
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error, OSError):
                    self._look_at(process)

    def _look_at(self, process: psutil.Process) -> None:
        if process.pid in self._counted or process.environ().get(_MARK) == self._token:
            times, program = process.cpu_times(), process.exe()
            more = times.user + times.system - self._counted.get(process.pid, 0)
            self._counted[process.pid] = times.user + times.system
            if program:
                self._seconds[Path(program)] += more + _SIGHTING_SECONDS
