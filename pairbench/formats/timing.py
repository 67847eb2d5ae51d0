"""A timing: the runs of one command alone, and their distribution."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from pairbench.formats.contract import Amount, Count, Host
from pairbench.formats.model import Model, rare
from pairbench.formats.outcome import Aborted, Failed, Note
from pairbench.formats.run import Usage

VERSION = "1.0"
MAX_RUNS = 200_000

TimedKind = Literal["warmup", "sample", "discarded", "prepare", "conclude"]


class TimedCommand(Model):
    """What was run."""

    text: str = Field(description="As it was typed.")
    argv: list[str]
    shell: bool
    directory: str
    stdin: str | None
    prepare: str | None
    conclude: str | None
    ignore_failure: bool


class TimedRun(Usage):
    """One invocation in a timing."""

    kind: TimedKind = Field(
        description="Only `sample` runs are in the statistics. A hook is recorded only if it fails."
    )
    stderr_line: str | None = rare("The first line of a warm-up's stderr, if it wrote any.")


class Statistics(Model):
    """One metric over the samples. Times are seconds, and sizes bytes."""

    count: Count
    mean: float
    stdev: float | None = Field(description="The sample standard deviation; null for one sample.")
    median: float
    min: float
    max: float


class Described(Model):
    """Every run succeeded."""

    kind: Literal["summarized"] = "summarized"
    elapsed: Statistics
    cpu: Statistics
    user_cpu: Statistics
    system_cpu: Statistics
    peak_rss: Statistics
    notes: list[Note] = []


class Timing(Model):
    """What `pairbench time` measured. Unless it is aborted, its outcome follows from its runs."""

    schema_version: Literal["1.0"]
    kind: Literal["timing"]
    pairbench: str = Field(description="The version that wrote it.")
    created: pydantic.AwareDatetime
    host: Host
    command: TimedCommand
    repetitions: Count | None = Field(description="Null if the time decided how many.")
    budget: Amount | None
    timeout: Amount | None
    outcome: Annotated[Described | Failed | Aborted, Field(discriminator="kind")]
    runs: list[TimedRun]

    @property
    def samples(self) -> list[TimedRun]:
        """Returns the timed runs that succeeded, in their order."""
        return [run for run in self.runs if run.kind == "sample" and run.status == "ok"]

    @pydantic.model_validator(mode="after")
    def _has_an_outcome(self) -> Self:
        failed = any(run.status not in ("ok", "cut") for run in self.runs)
        if self.outcome.kind != "aborted" and not (failed or self.samples):
            raise ValueError("it has no samples, and is neither failed nor aborted")
        return self
