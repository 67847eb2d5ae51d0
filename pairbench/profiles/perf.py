"""Profiles machine code with Linux's perf, by a CPU clock that needs no hardware counters."""

import collections
import contextlib
import os
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pairbench.probe.invocation import Job
from pairbench.profiles.profiler import UNKNOWN_ROOT, Frame, Profiler, Samples, Stack, wrapped
from pairbench.profiles.symbols import function_names
from pairbench.profiles.tools import Tools, UnavailableError
from pairbench.text import printable

FRAME_POINTERS = "fp"
_UNWIND_TABLES = "dwarf,16384"
"""perf copies that many bytes of the stack for each sample, and unwinds them afterwards."""
_SAMPLES_A_RUN = {FRAME_POINTERS: 3000, _UNWIND_TABLES: 600}
_SHORTEST_PERIOD = {FRAME_POINTERS: 0.0002, _UNWIND_TABLES: 0.0005}
_LONGEST_PERIOD = 0.01
_PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")
_INSTALL = (
    "Install it: apt install linux-perf on Debian, or linux-tools-generic and "
    "linux-tools-$(uname -r) on Ubuntu."
)

_ADDRESS = re.compile(r"\t *[0-9a-f]+ ")
_FRAME = re.compile(r"\t(.*?) \((/.*|\[vdso\])\)")
"""A symbol and its file. Other lines are the kernel's, or no code at all."""
_LOST = re.compile(r"PERF_RECORD_LOST lost ([0-9]+)")
_UNKNOWN = "[unknown]"
_KERNEL = Frame("[kernel]")
_ENTRY = re.compile(
    r"_start|_dl_start|main|start_thread|(__GI_)?_*clone3?|\[(libc|ld)[-.].*\]"
    r"|runtime\.(goexit|rt0_go|mstart|mcall|morestack|systemstack)"
)
"""The functions in which a thread's stack starts."""


def profilers(tools: Tools, cpu_seconds: float) -> Sequence[Profiler]:
    """Returns perf following frame pointers, and perf for programs that are built without."""
    path = find_perf(tools)
    return [Perf(path, tools, cpu_seconds, one) for one in (FRAME_POINTERS, _UNWIND_TABLES)]


def find_perf(tools: Tools) -> str:
    """Returns perf's path, once it has recorded something. Raises `UnavailableError`."""
    if sys.platform != "linux":
        raise UnavailableError("profiler-missing", "Machine code is profiled only on Linux.")
    path = tools.find("perf")
    if path is None:
        raise UnavailableError("profiler-missing", f"perf is not installed. {_INSTALL}")
    try:
        tools.output([*Perf(path, tools, 1, FRAME_POINTERS).recording(tools.work), "true"])
    except UnavailableError as error:
        if error.code != "tool-failed":
            raise
        raise _refusal(path, tools, error) from error
    return path


def under_perf(job: Job, words: Sequence[str], variables: Mapping[str, str] | None = None) -> Job:
    """Returns the job under a command of perf's.

    perf puts its own folders first on the PATH, which would have a wrapper start other programs.
    It also exits with 0 if a signal ends the program. A shell between the two puts both right.
    """
    search_path = job.environment.get("PATH", os.defpath)
    shell = ("/bin/sh", "-c", 'PATH=$1; shift; trap : TERM; "$@"; exit $?', "sh", search_path)
    return wrapped(job, (*words, *shell), variables)


def _refusal(path: str, tools: Tools, error: UnavailableError) -> UnavailableError:
    """Returns why perf could not record, with the remedy."""
    try:
        tools.output([path, "--version"])
    except UnavailableError:  # Ubuntu's is a script that looks for this kernel's.
        return UnavailableError(
            "profiler-missing", f"perf is not installed for this kernel. {_INSTALL}"
        )
    with contextlib.suppress(OSError, ValueError):
        if (level := int(_PARANOID.read_text())) > 2:
            return UnavailableError(
                "profiler-forbidden",
                f"perf is forbidden, since kernel.perf_event_paranoid is {level}. "
                "Allow it: sudo sysctl kernel.perf_event_paranoid=1",
            )
    return UnavailableError(
        "profiler-forbidden", f"{error} In a container, allow perf with --cap-add PERFMON."
    )


@dataclass
class Perf(Profiler):
    """`perf record`, which follows all threads and child processes.

    Time in the kernel counts for the function that called it, if perf is allowed to see it.
    """

    path: str
    tools: Tools
    cpu_seconds: float
    call_graph: str
    _places: dict[str, tuple[str, Frame] | None] = field(default_factory=dict)
    name = "perf"
    follows_cpu_time = True

    @property
    def _period(self) -> int:
        """The nanoseconds of CPU time between two samples."""
        period = min(self.cpu_seconds / _SAMPLES_A_RUN[self.call_graph], _LONGEST_PERIOD)
        # A round period could fall in step with the program's own timers.
        return int(max(period, _SHORTEST_PERIOD[self.call_graph]) * 1e9) + 3571

    def recording(self, folder: Path) -> list[str]:
        """Returns the words that go before a command to record it."""
        return [
            *(self.path, "record", "--quiet", "--event=cpu-clock", f"--count={self._period}"),
            *(f"--call-graph={self.call_graph}", "--user-callchains"),
            # These would fill ~/.debug, and wait for a second after each run.
            *("--no-buildid", "--no-buildid-cache", "--no-bpf-event"),
            *(f"--output={folder / 'perf.data'}", "--"),
        ]

    def profiled(self, job: Job, program: Path, folder: Path) -> Job:
        # `go test` and `go run` would strip their binary, and remove it before it is read.
        flags = f"-work -ldflags=-s=false {job.environment.get('GOFLAGS', '')}".rstrip()
        kept = {"GOFLAGS": flags, "GOTMPDIR": str(folder)} if Path(job.path).name == "go" else {}
        return under_perf(job, self.recording(folder), kept)

    def read(self, folder: Path) -> Samples:
        text = self.tools.output(
            [
                *(self.path, "script", f"--input={folder / 'perf.data'}", "--fields=ip,sym,dso"),
                *("--no-inline", "--no-demangle", "--show-lost-events", "--kallsyms=/dev/null"),
            ]
        )
        # Each sample is an empty line, a line for each frame from the innermost, and another.
        blocks = collections.Counter(_ADDRESS.sub("\t", _LOST.sub("", text)).split("\n\n"))
        lines = {line for block in blocks for line in block.split("\n")}
        self._learn(lines - self._places.keys())
        samples = Samples()
        for block, count in blocks.items():
            if "\t" in block:
                places = [place for line in block.split("\n") if (place := self._places[line])]
                samples.stacks[_stack([frame for _, frame in reversed(places)])] += count
                samples.binaries.update(dict.fromkeys(places[:1], count))
        # A caller's code is looked up too, though it may have no time of its own.
        samples.binaries.update(dict.fromkeys(filter(None, map(self._places.get, lines)), 0))
        lost = sum(map(int, _LOST.findall(text)))
        samples.seconds = (samples.stacks.total() + lost) * self._period / 1e9
        return samples

    def _learn(self, lines: Collection[str]) -> None:
        """Notes the file and the function of each line. Code with no symbol is `[its file]`."""
        self._places |= dict.fromkeys(lines)
        frames = {line: found for line in lines if (found := _FRAME.fullmatch(line))}
        names = function_names({found[1] for found in frames.values()}, self.tools)
        for line, (symbol, file) in ((line, found.groups()) for line, found in frames.items()):
            unnamed = f"[{printable(Path(file).name.strip('[]'))}]"
            self._places[line] = file, Frame(unnamed if symbol == _UNKNOWN else names[symbol])


def _stack(frames: Sequence[Frame]) -> Stack:
    if not frames:
        return (_KERNEL,)
    is_complete = len(frames) > 1 and _ENTRY.fullmatch(frames[0].name)
    return tuple(frames) if is_complete else (UNKNOWN_ROOT, *frames)
