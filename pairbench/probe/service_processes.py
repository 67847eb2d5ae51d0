"""Reads the state of a running service's processes."""

import contextlib
import os
import re
import signal
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from pairbench.text import printable

_GONE = (psutil.Error, OSError)


class ServiceProcesses:
    """The processes below a launcher that runs a service, as they are at one moment."""

    def __init__(self, launcher: int) -> None:
        below = psutil.Process(launcher).children(recursive=True)
        self._worker, *self._processes = below

    def cpu_seconds(self) -> float:
        """Returns the CPU time used so far. That of children which have ended is in clock ticks."""
        total = 0.0
        for process in (self._worker, *self._processes):
            with contextlib.suppress(*_GONE):
                times = process.cpu_times()
                total += times.children_user + times.children_system
                if process is not self._worker:
                    total += _exact_cpu_seconds(process.pid) or times.user + times.system
        return total

    def discards_usage(self) -> bool:
        """Returns whether a process ignores SIGCHLD, so that its children's CPU time is lost."""
        for process in self._processes:
            with contextlib.suppress(*_GONE):
                status = Path(f"/proc/{process.pid}/status").read_bytes()
                ignored = re.search(rb"^SigIgn:\s*(\w+)", status, re.MULTILINE)
                if ignored and int(ignored[1], 16) >> (signal.SIGCHLD - 1) & 1:
                    return True
        return False

    def held(self, scratch: Path | None, own_port: str | None) -> list[str]:
        """Returns what the other side's service could not use at the same time.

        That is each port but its own, and each file that it writes outside its scratch folder.
        """
        own = f"{os.path.realpath(scratch)}/" if scratch else "\0"
        names = {name for process in self._processes for name in _held_by(process)}
        return sorted(printable(n) for n in names - {f"port {own_port}"} if not n.startswith(own))


def _held_by(process: psutil.Process) -> Iterator[str]:
    with contextlib.suppress(*_GONE):
        yield from (file.path for file in process.open_files() if getattr(file, "mode", "r") != "r")
        for one in process.net_connections("tcp"):
            if one.status == psutil.CONN_LISTEN and one.laddr:
                yield f"port {one.laddr.port}"


def _exact_cpu_seconds(pid: int) -> float | None:
    """Returns the CPU time of all of a process's threads, from Linux's clock for that process."""
    with contextlib.suppress(OSError):
        return time.clock_gettime(~pid << 3 | 2)  # As clock_getcpuclockid(3) numbers it.
    return None
