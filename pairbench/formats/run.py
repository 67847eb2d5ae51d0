"""The raw record of a run: one execution of one side's command."""

from typing import Literal

from pydantic import Field

from pairbench.formats.contract import Amount, Count, SideName
from pairbench.formats.model import Model, rare

RunKind = Literal[
    "warmup",
    "sample",
    "shared",
    "sliced",
    "watch",
    "observe",
    "discarded",
    "setup",
    "teardown",
    "service",
    "counted",
]
SIMULTANEOUS: tuple[RunKind, RunKind] = ("shared", "sliced")
"""The kinds of run in which both sides are alive at once. Their failure fails no report."""
DISTURBED: tuple[RunKind, ...] = (*SIMULTANEOUS, "counted")
"""The kinds of run whose times and output may not be what the program has by itself."""
HOOKS: tuple[RunKind, ...] = ("setup", "teardown", "service")
"""The commands around a run, which are recorded only if they fail."""
FailureCode = Literal[
    "nonzero-exit",
    "signal",
    "timeout",
    "not-started",
    "never-ready",
    "stream-invalid",
    "stream-undecodable",
]
RunStatus = Literal["ok", "cut", FailureCode]
PhaseValue = Amount | Literal["not-run", "not-recorded"]
Counts = dict[str, int | float]
Mishap = Literal["skipped", "failed"]


class Leftovers(Model):
    """Processes that outlived the run, and were ended."""

    count: Count
    names: list[str]


class Tasks(Model):
    """What looking at a run's threads and processes showed. Times are seconds."""

    watched: Amount
    waiting: Amount = Field(description="With no task known to be runnable.")
    sleeping: Amount = Field(description="The part of that in which it was seen asleep.")
    parallel: Amount = Field(description="With more than one task runnable.")
    resident: Count = Field(description="The greatest sum of the processes' resident bytes.")
    escaped: bool = Field(description="A task left the process group.")
    unreaped: bool = Field(description="A process discards its children's CPU time.")
    writes: bool = Field(description="It writes outside its scratch folder.")
    written: list[str] | None = rare("The first files that it was seen to write or lock there.")


class Usage(Model):
    """What one invocation used. Times are seconds, and sizes bytes."""

    status: RunStatus = Field(description="`cut` is a run that the budget stopped.")
    exit_code: int | None
    signal: int | None = rare("The signal that ended it.")
    elapsed: Amount
    first_stdout: Amount | None
    cpu: Amount
    user_cpu: Amount
    system_cpu: Amount
    peak_rss: Count
    stdout_bytes: Count
    stderr_tail: str | None = rare("The end of stderr, for a run that did not succeed.")
    leftovers: Leftovers | None = rare("What it left running.")
    read_bytes: Count | None = rare("Logical bytes read, from any source.")
    read_calls: Count | None = rare("System calls that read.")
    tree_peak_memory: Count | None = rare("The whole tree's peak, shared pages counted once.")


class Run(Usage):
    """One invocation in a report."""

    workload: str
    fixture: str | None
    side: SideName
    kind: RunKind = Field(
        description="Only `sample` runs are in the distributions, and `counted` in `instructions`."
    )
    pair: Count | None = rare("Which pair of its workload and kind it belongs to.")
    turn: Amount | None = rare("The length of a slice, under method 1.")
    cold: bool | None = rare("The CPU caches were emptied over and over.")
    after_other: bool | None = rare("The other side ran just before it, in another workload.")
    service_cpu: Amount | None = rare("The service's, from when it was ready until the run ended.")
    service_peak_rss: Count | None = rare("Of the service's largest process, from its start.")
    instructions: Count | None = rare(
        "Of a counted run, whose other figures include the counter's."
    )
    stderr_line: str | None = rare("The first line of a warm-up's stderr, if it wrote any.")
    output_digest: str | None = rare("Of stdout, less own paths and what is ignored.")
    phases: dict[str, PhaseValue] | None = rare("The seconds that the verdict line gives.")
    overlapping: list[str] | None = rare("The phases that stay out of this run's total.")
    counts: Counts | None = rare("The counts that the verdict line gives.")
    figures: dict[str, Amount] | None = rare("A harness's, by metric.")
    mishaps: dict[str, Mishap] | None = rare("The harness's benchmarks that gave none, by name.")
    stream_fault: str | None = rare(
        "What was wrong with the verdict line or the harness's results."
    )
    tasks: Tasks | None = rare("For a run that was watched.")

    @property
    def key(self) -> tuple[str, str | None]:
        """Returns the key of the run's scenario."""
        return self.workload, self.fixture
