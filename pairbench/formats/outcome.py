"""The part of a report that is derived from its runs."""

from typing import Annotated, Literal

from pydantic import Field

from pairbench.errors import AbortCode
from pairbench.formats.contract import Both, Count
from pairbench.formats.metrics import Better, Unit
from pairbench.formats.model import Model, rare
from pairbench.formats.run import Counts, FailureCode

Verdict = Literal[
    "regressed",
    "improved",
    "equivalent",
    "no-signal",
    "not-measured",
    "workload-unverified",
    "not-comparable",
]
SIGNALS: tuple[Verdict, Verdict] = ("regressed", "improved")
Absence = Literal["added", "removed", "skipped", "failed"]
RunsUsed = Literal["whole", "shared", "sliced"]


class Note(Model):
    """Something that a reader should know. Programs match the code, not the text."""

    code: str
    text: str
    warning: bool = False


class Distribution(Model):
    """One side's values of one metric, from whole runs."""

    samples: list[int | float] = Field(description="In the order in which they were measured.")
    count: Count
    median: int | float
    min: int | float
    max: int | float
    stdev: float | None = Field(description="The sample standard deviation; null for one sample.")
    shares: list[float | None] | None = rare("For a phase: each sample over its run's total.")


class Cell(Model):
    """One metric of one workload."""

    metric: str
    label: str | None = rare("A benchmark's shortest name that is unique in its workload.")
    measure: str | None = rare("For a benchmark: `time`, or the harness's name for another figure.")
    unit: Unit
    better: Better | None = rare("For a benchmark, if it is known. For all else, lower is better.")
    base: Distribution | None
    head: Distribution | None
    ratio: float | None = Field(None, description="Head over base.")
    difference: float | None = Field(None, description="Head minus base.")
    interval: tuple[float, float] | None = Field(
        None, description="Around the ratio, or around the difference where there is no ratio."
    )
    verdict: Verdict | None = None
    reason: str | None = None
    absence: Absence | None = rare("Why a side has no value for a benchmark.")
    judged_on: RunsUsed | None = Field(None, description="Null when no test could be made.")
    pairs: Count | None = Field(None, description="How many pairs the test used.")
    seconds_to_decide: float | None = Field(None, description="More sampling, roughly.")

    @property
    def name(self) -> str:
        """Returns what the views call this cell: its label, or else its metric."""
        return self.label or self.metric


class SameWork(Model):
    """Whether both sides did the same work."""

    status: Literal["same", "changed", "unverified", "unchecked"]
    reason: str | None = None
    differing: list[str] = []
    counts: Both[Counts] | None = Field(None, description="What each side reported.")


class Observed(Model):
    """The figures of one side's untimed observer run."""

    read_bytes: Count | None
    read_calls: Count | None
    tree_peak_memory: Count | None


class Instructions(Model):
    """The instructions that one run of each side executed, in user mode."""

    base: Count | None = None
    head: Count | None = None
    counter: str | None = Field(None, description="What counted them.")
    reason: str | None = Field(None, description="Why they are null.")


class Change(Model):
    """An established change in time. Head minus base, in seconds a run."""

    difference: float
    interval: tuple[float, float]


class FunctionChange(Change):
    """A function whose time changed."""

    name: str
    file: str | None = Field(description="A script's source file. Null for native code.")
    share: float | None = Field(description="Its part of the whole change, if that is known.")
    code: Literal["changed", "same", "unknown"] = Field(description="Its machine code.")
    merged: list[str] = Field(
        [], description="Counted with it, since they seem renamed, inlined or split off."
    )
    called_from: list[str] = Field(
        [], description="The callers under which most of the change lies, the nearest first."
    )
    changed_caller: str | None = rare("The nearest of its callers whose machine code changed.")
    with_callees: Change | None = rare("If that is established too.")


class Explanation(Model):
    """Where a workload's time changed, from its profile."""

    profiler: str | None
    benchmark: str | None = rare("The metric of the benchmark, whose iteration counts as a run.")
    pairs: Count = Field(description="With none, the notes say why.")
    seconds: Both[float] | None = Field(description="The mean time that a run was sampled for.")
    functions: list[FunctionChange] = Field(description="By own time, the largest change first.")
    callers: list[FunctionChange] = Field(
        description="By time with callees, where no one function under them explains it."
    )
    instructions: Instructions
    layout_likely: bool = Field(description="The same instructions ran, and the hot code moved.")
    notes: list[Note] = []


class WorkloadResult(Model):
    """One workload on one fixture."""

    name: str
    fixture: str | None
    same_work: SameWork
    cells: list[Cell]
    observed: Both[Observed] | None = None
    explanation: Explanation | None = rare("If the workload was profiled.")
    notes: list[Note] = []


class Summarized(Model):
    """Every needed run succeeded."""

    kind: Literal["summarized"] = "summarized"
    headline: str
    identical_binaries: bool
    workloads: list[WorkloadResult]
    notes: list[Note] = []


class InvalidRun(Model):
    """A run that did not succeed."""

    run: Count = Field(description="Its index in `runs`.")
    code: FailureCode
    exit_code: int | None
    stderr_tail: str


class Failed(Model):
    """A program failed or timed out, so nothing is compared."""

    kind: Literal["failed"] = "failed"
    invalid: list[InvalidRun] = Field(min_length=1)


class Aborted(Model):
    """pairbench could not go on."""

    kind: Literal["aborted"] = "aborted"
    code: AbortCode
    reason: str
    next_action: str
    output_tail: str | None = rare("The end of what a failed build or checkout printed.")


Outcome = Annotated[Summarized | Failed | Aborted, Field(discriminator="kind")]


class Standing(Model):
    """One contestant's elapsed time, against that of the first."""

    name: str
    rank: Count | None = Field(
        description="Shared by intervals that overlap, even through another. Null if untested."
    )
    median: float = Field(description="From its own report. The first's is from the first report.")
    ratio: float | None
    interval: tuple[float, float] | None
    results: Literal["first", "same", "differ", "unverified", "unchecked"]


class Ranking(Model):
    """The contestants in one workload, from the fastest."""

    name: str
    fixture: str | None
    standings: list[Standing]
