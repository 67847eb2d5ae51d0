"""Counts the instructions that a run executes in user mode, in all its threads and processes."""

import dataclasses
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pairbench.probe.invocation import Job
from pairbench.profiles.perf import under_perf
from pairbench.profiles.tools import OUT_OF_TIME, Tools, UnavailableError


class Counter(Protocol):
    """A way of counting instructions. The counts of two counters cannot be compared."""

    @property
    def name(self) -> str:
        """The program that counts."""

    def seconds(self, cpu: float) -> float:
        """Returns about how long it takes to count a run that has this much CPU time."""

    def counted(self, job: Job, folder: Path) -> Job:
        """Returns the job under the counter, which writes into the empty, absolute `folder`."""

    def read(self, folder: Path) -> int:
        """Returns the count of a run that succeeded: never zero. Raises `UnavailableError`."""


def find_counter(tools: Tools) -> Counter:
    """Returns the hardware's counter if it works, or else valgrind. Raises `UnavailableError`."""
    if perf := tools.find("perf"):
        try:
            return _tried(_Perf(perf), tools)
        except UnavailableError as error:
            if error.code == OUT_OF_TIME:
                raise
            forbidden = error.code == "tool-failed" and _is_perf_restricted()
            fault = "perf is not allowed to count" if forbidden else "perf has no hardware counter"
            other = ", or run `sudo sysctl kernel.perf_event_paranoid=2`" if forbidden else ""
    else:
        fault, other = "perf is not installed", ", or perf if the CPU has hardware counters"
    if valgrind := tools.find("valgrind"):
        return _tried(_Valgrind(valgrind), tools)
    raise UnavailableError(
        "counter-missing",
        f"Instructions cannot be counted: {fault}, and valgrind is not installed. "
        f"Install valgrind{other}.",
    )


def _tried(counter: Counter, tools: Tools) -> Counter:
    """Returns the counter, once it has counted a trivial program."""
    with tempfile.TemporaryDirectory(dir=tools.work) as name:
        trivial = Job("/bin/sh", ("sh", "-c", ":"), tools.work, tools.environment)
        tools.output(counter.counted(trivial, Path(name)).argv)
        counter.read(Path(name))
    return counter


def _is_perf_restricted() -> bool:
    """Returns whether the kernel keeps users from counting their own processes."""
    setting = Path("/proc/sys/kernel/perf_event_paranoid")
    return setting.exists() and int(setting.read_text()) > 2


def _not_counted(message: str) -> UnavailableError:
    return UnavailableError("not-counted", message)


@dataclass(frozen=True)
class _Perf:
    """The CPU's own counter, read by `perf stat`."""

    path: str
    name: str = "perf"

    def seconds(self, cpu: float) -> float:
        return 0.05 + cpu

    def counted(self, job: Job, folder: Path) -> Job:
        stat = ("stat", "-e", "instructions:u", "--no-scale", "-x", ";", "-o", f"{folder}/counts")
        return under_perf(job, (self.path, *stat, "--"))

    def read(self, folder: Path) -> int:
        """Adds up the rows: a hybrid CPU has one for each kind of core.

        A row has the count, its unit, the event, the time counted, and that time's percentage.
        """
        file = folder / "counts"
        text = file.read_text(errors="replace") if file.exists() else ""
        rows = re.findall(r"^(\d+);[^;]*;[^;]*instructions[^;]*;\d+;([\d.,]+)", text, re.MULTILINE)
        total = sum(int(count) for count, _ in rows)
        if not total:
            raise _not_counted("perf counted no instructions.")
        covered = sum(float(percent.replace(",", ".")) for _, percent in rows)
        # Some versions of perf round each percentage down to a whole number.
        if covered < (99 if len(rows) > 1 else 100):
            raise _not_counted(
                f"The hardware counted only {covered:g}% of a run. "
                "Stop the other programs that use its counters."
            )
        return total


# A forked child inherits its parent's count, and an exec discards the count. So callgrind is told
# to write the count out, and start again from zero, before either. cachegrind is up to twice as
# fast, but cannot do that.
_FORKS_AND_EXECS = (
    *("fork", "_Fork", "vfork", "posix_spawn*", "execve*"),
    *("syscall.rawVforkSyscall*", "syscall.Exec"),
)
_VALGRIND_OPTIONS = (
    "--tool=callgrind",
    "--command-line-only=yes",
    "--trace-children=yes",
    "--child-silent-after-fork=yes",
    "--fair-sched=try",
    "--vgdb=no",
    "--dump-line=no",
    *(f"--dump-before={function}" for function in _FORKS_AND_EXECS),
)
_VALGRIND_FAULT = re.compile(
    r"default action of signal 4 \(SIGILL\)|Can't execute setuid.*|Assertion .* failed"
)
_USE_HARDWARE = "Use a machine on which perf has hardware counters."


@dataclass(frozen=True)
class _Valgrind:
    """A simulated CPU, which runs one thread of each process at a time."""

    path: str
    name: str = "valgrind"

    def seconds(self, cpu: float) -> float:
        return 0.5 + 60 * cpu

    def counted(self, job: Job, folder: Path) -> Job:
        place = str(folder).replace("%", "%%")
        files = (f"--callgrind-out-file={place}/counts.%p", f"--log-file={place}/log.%p")
        argv = (self.path, *_VALGRIND_OPTIONS, *files, "--", job.path, *job.argv[1:])
        # callgrind crashes on the signals with which Go preempts a goroutine.
        go_settings = filter(None, [job.environment.get("GODEBUG"), "asyncpreemptoff=1"])
        environment = {**job.environment, "GODEBUG": ",".join(go_settings), "DEBUGINFOD_URLS": ""}
        return dataclasses.replace(job, path=self.path, argv=argv, environment=environment)

    def read(self, folder: Path) -> int:
        """Adds up the files: `counts.PID.N` at each fork or exec, and `counts.PID` at the end."""
        for log in folder.glob("log.*"):
            if fault := _VALGRIND_FAULT.search(log.read_text(errors="replace")):
                raise _not_counted(f"valgrind cannot run the program: {fault[0]}. {_USE_HARDWARE}")
        total = sum(map(_callgrind_total, folder.glob("counts.*")))
        if not total:
            raise _not_counted(f"valgrind counted no instructions. {_USE_HARDWARE}")
        return total


def _callgrind_total(file: Path) -> int:
    """Returns the count in one of callgrind's files, if it is complete and the process's own."""
    text = file.read_bytes()
    total = re.search(rb"\ntotals: (\d+)\s*$", text[-100:])
    if total is None:
        raise _not_counted(
            "A process was killed or left running, so valgrind has no count for it. "
            "Let the workload wait for its processes."
        )
    # Only a process that has started a program has a log, and may count from the beginning.
    has_log = file.with_name(f"log.{file.name.split('.')[1]}").exists()
    if not has_log and b"\ndesc: Timerange: Basic block 0 " in text:
        raise _not_counted(
            "valgrind cannot tell a forked process's instructions from its parent's. "
            "If the program is linked statically, do not strip it."
        )
    return int(total[1])
