"""Profiles Python with py-spy, which `hooks/python/` attaches to each process as it starts.

A py-spy that starts the command itself misses the first imports, gives up behind a slow wrapper,
and hides the program's exit status.
"""

import collections
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pairbench.probe.invocation import Job
from pairbench.profiles.profiler import HOOKS, Frame, Profiler, Samples, Stack, wrapped
from pairbench.profiles.tools import Tools, UnavailableError

_RATE = 500
_HOOK = HOOKS / "python" / "sitecustomize.py"
# A py-spy writes once its process has ended, so the job must outlive the program for a moment.
_WAIT = """
trap : TERM
PAIRBENCH_TRACER=$PPID "$@"
status=$? tries=0
for marker in "$PAIRBENCH_PROFILES"/*.sampling; do
  while [ -e "$marker" ] && [ $((tries += 1)) -lt 200 ]; do sleep 0.01; done
done
exit $status
"""
_FRAME = re.compile(r"(.*?) \((.*?)(?::[0-9]+)?\)")


def profilers(tools: Tools, cpu_seconds: float) -> Sequence[Profiler]:
    """Returns the one way to profile Python."""
    path = tools.find("py-spy")
    if path is None:
        raise UnavailableError(
            "profiler-missing", "py-spy is not installed. Install it: pip install py-spy"
        )
    return [PySpy(path)]


@dataclass(frozen=True)
class PySpy(Profiler):
    """py-spy, which samples the threads that are not asleep.

    Those include threads that wait for a CPU, so a process's samples are scaled to its CPU time.
    """

    path: str
    name = "py-spy"
    follows_cpu_time = False

    def profiled(self, job: Job, program: Path, folder: Path) -> Job:
        folders = filter(None, (str(_HOOK.parent), job.environment.get("PYTHONPATH")))
        variables = {
            "PYTHONPATH": ":".join(folders),
            "PAIRBENCH_PROFILES": str(folder),
            "PAIRBENCH_PY_SPY": self.path,
            "PAIRBENCH_PY_SPY_RATE": str(_RATE),
        }
        return wrapped(job, ("/bin/sh", "-c", _WAIT, "sh"), variables)

    def read(self, folder: Path) -> Samples:
        processes = [one for one in map(_process, folder.glob("*.stacks")) if one.stacks]
        if not processes:
            _check_attached(folder)
        samples = Samples(seconds=sum(one.seconds for one in processes))
        taken, shared_out = sum(one.stacks.total() for one in processes), 0.0
        for one in processes:
            weight = one.seconds / one.stacks.total() * taken / samples.seconds
            for stack, count in one.stacks.items():
                before, shared_out = shared_out, shared_out + count * weight
                samples.stacks[stack] += round(shared_out) - round(before)
        return Samples(+samples.stacks, samples.seconds)


def _process(file: Path) -> Samples:
    """Returns one process's samples, with its CPU time."""
    stacks = collections.Counter[Stack]()
    for line in file.read_text(encoding="utf-8", errors="backslashreplace").splitlines():
        frames, _, count = line.rpartition(" ")
        stack = tuple(Frame(*m.groups()) for m in map(_FRAME.fullmatch, frames.split(";")) if m)
        if stack and count.isdigit() and not any(f.file == str(_HOOK) for f in stack):
            stacks[stack] += int(count)
    return Samples(stacks, _cpu_seconds(file) or stacks.total() / _RATE)


def _cpu_seconds(stacks: Path) -> float | None:
    """Returns the CPU time that a process told at its exit, or else the last that was polled."""
    told, polled = (
        file.read_text() if file.is_file() else ""
        for file in map(stacks.with_suffix, (".cpu", ".stat"))
    )
    if told:
        return float(told)
    # Each line is that of /proc/PID/stat, from the state on.
    ticks = [sum(map(int, line.split()[11:13])) for line in polled.split("\n")[:-1]]
    return (ticks[-1] - ticks[0] + 0.5) / os.sysconf("SC_CLK_TCK") if ticks[1:] else None


def _check_attached(folder: Path) -> None:
    """Raises if py-spy never got to sample the run that wrote this folder."""
    logs = [" ".join(log.read_text(errors="replace").split()) for log in folder.glob("*.log")]
    if not logs:
        raise UnavailableError(
            "profiler-failed",
            "py-spy could not be attached. It needs Python 3.8 or later, started without -E, -I "
            "or -S, and with PYTHONPATH left as it is.",
        )
    if not any("Sampling process" in log for log in logs):
        raise UnavailableError(
            "profiler-failed",
            f"py-spy said: {logs[0][:200].removesuffix('.')}. It needs root on macOS, "
            "kernel.yama.ptrace_scope at 1 or less on Linux, and a release that knows this Python.",
        )
