"""The interface between pairbench and a profiler.

To add one, write a module with a function `profilers(tools, cpu_seconds)`, and list it in
`registry.py`.
"""

import collections
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from pairbench.formats.profile import UNKNOWN_CALLERS, function_label
from pairbench.probe.invocation import Job

HOOKS = Path(__file__).with_name("hooks")
"""The files that a profiled program loads."""
_COMPLETE_SHARE = 0.9


class Frame(NamedTuple):
    """One function in a stack."""

    name: str
    file: str | None = None
    """A script's source file."""

    @property
    def label(self) -> str:
        """The name, with the file if there is one."""
        return function_label(self.name, self.file)


Stack = tuple[Frame, ...]
"""The functions that were active in a sample, the outermost first."""
UNKNOWN_ROOT = Frame(UNKNOWN_CALLERS)
"""The root of a stack that could not be followed to its start."""


@dataclass
class Samples:
    """What a profiler saw in one run."""

    stacks: collections.Counter[Stack] = field(default_factory=collections.Counter)
    seconds: float = 0.0
    """The time that all the samples stand for."""
    binaries: collections.Counter[tuple[str, Frame]] = field(default_factory=collections.Counter)
    """For each file of machine code and each function in it, the samples in which that ran."""

    @property
    def has_complete_stacks(self) -> bool:
        """Whether nearly all the stacks were followed to their start."""
        cut = sum(count for stack, count in self.stacks.items() if stack[0] == UNKNOWN_ROOT)
        return cut <= (1 - _COMPLETE_SHARE) * self.stacks.total()

    def only(self, wanted: Callable[[Stack], bool]) -> "Samples":
        """Returns the samples with the wanted stacks, and their part of the time."""
        kept = collections.Counter({s: n for s, n in self.stacks.items() if wanted(s)})
        share = kept.total() / max(self.stacks.total(), 1)
        return dataclasses.replace(self, stacks=kept, seconds=self.seconds * share)


class Profiler(Protocol):
    """One way to profile a kind of program."""

    @property
    def name(self) -> str:
        """What a report calls it."""

    @property
    def follows_cpu_time(self) -> bool:
        """Whether it samples by a CPU clock, so that sharing the CPU cannot skew a profile."""

    def profiled(self, job: Job, program: Path, folder: Path) -> Job:
        """Returns the job under the profiler, which is to write into the empty `folder`.

        `program` is the executable in which the job spends most of its time.
        """

    def read(self, folder: Path) -> Samples:
        """Returns the samples of a run. Raises `UnavailableError` if the profiler failed."""


def wrapped(job: Job, words: Sequence[str], variables: Mapping[str, str] | None = None) -> Job:
    """Returns a job that runs the command `words` with this job's command as its arguments."""
    return dataclasses.replace(
        job,
        path=words[0],
        argv=(*words, job.path, *job.argv[1:]),
        environment={**job.environment, **(variables or {})},
    )
