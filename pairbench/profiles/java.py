"""Profiles a JVM with perf, to which it gives the names of the methods that it compiled."""

import collections
import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path

from pairbench.probe.invocation import Job
from pairbench.profiles.perf import FRAME_POINTERS, Perf, find_perf
from pairbench.profiles.profiler import Frame, Profiler, Samples
from pairbench.profiles.tools import Tools

_OPTIONS = (
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer "
    "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"  # Since JDK 17
)
_MAP = re.compile(r"/tmp/perf-[0-9]+\.map")
_METHOD = re.compile(r"\S+ (\S+)\(.*\)")
_ADDRESS = re.compile(r"(\$[0-9]+)?[/.]0x[0-9a-f]+")
"""What makes the name of a lambda's class unique in one process."""
_UNNAMED = re.compile(r"\[perf-[0-9]+\.map\]")


def profilers(tools: Tools, cpu_seconds: float) -> Sequence[Profiler]:
    """Returns the one way to profile a JVM."""
    return [Java(find_perf(tools), tools, cpu_seconds, FRAME_POINTERS)]


class Java(Perf):
    """perf on a JVM. A method that is not compiled yet counts as `Interpreter`."""

    def profiled(self, job: Job, program: Path, folder: Path) -> Job:
        options = f"{job.environment.get('JAVA_TOOL_OPTIONS', '')} {_OPTIONS}".lstrip()
        variables = {**job.environment, "JAVA_TOOL_OPTIONS": options}
        return super().profiled(dataclasses.replace(job, environment=variables), program, folder)

    def read(self, folder: Path) -> Samples:
        raw = super().read(folder)
        for file in {file for file, _ in raw.binaries}:
            if _MAP.fullmatch(file):  # The JVM writes it there, and never removes it.
                Path(file).unlink(missing_ok=True)
        samples = Samples(collections.Counter(), raw.seconds)
        for stack, count in raw.stacks.items():
            samples.stacks[tuple(map(_method, stack))] += count
        return samples


def _method(frame: Frame) -> Frame:
    """Returns a frame without its types, and without what differs from process to process."""
    if _UNNAMED.fullmatch(frame.name):
        return Frame("[compiled code]")
    method = _METHOD.fullmatch(frame.name)
    return Frame(_ADDRESS.sub("", method[1])) if method else frame
