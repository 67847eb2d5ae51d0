"""The part of a report that says what was measured, where, and by which rules."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field

from pairbench.formats.metrics import (
    BENCHMARK,
    BENCHMARK_TIME,
    INSTRUCTIONS,
    PHASE,
    PHASE_TOTAL,
    SERVICE_UNITS,
    UNITS,
    Better,
    Unit,
)
from pairbench.formats.model import Model, rare
from pairbench.formats.workload import Harness, ParameterValue, PhaseSource, SameWorkMode

Schedule = Literal["adaptive", "alternate", "abba"]
Baseline = Literal["merge-base", "tip", "first-parent"]
SideName = Literal["base", "head"]
SIDES: tuple[SideName, SideName] = ("base", "head")

Amount = Annotated[float, Field(ge=0, le=1e18)]
Count = Annotated[int, Field(ge=0, le=10**18)]
_METRICS = f"^({'|'.join([*UNITS, PHASE_TOTAL])})$|^{PHASE}|^{BENCHMARK}"
_LATER_METRICS = f"^({'|'.join(SERVICE_UNITS)})$|^{INSTRUCTIONS}$"
AnyMetric = Annotated[str, Field(pattern=f"{_METRICS}|{_LATER_METRICS}")]

T = TypeVar("T")


class Both(Model, Generic[T]):
    """One value for each side."""

    base: T
    head: T

    def of(self, side: SideName) -> T:
        """Returns the named side's value."""
        return self.base if side == "base" else self.head


class Side(Model):
    """What one side is. Null means unknown."""

    label: str = Field("", description="The binary, the command or the revision.")
    version: str | None = rare("What a rival says that it is.")
    commit: str | None = None
    dirty: bool = Field(False, description="It is the commit with uncommitted changes.")
    reused: bool = Field(False, description="An earlier measurement built it.")
    binary_sha256: str | None = Field(None, description="With no binary, over the listed files.")
    runfiles_sha256: str | None = Field(
        None, description="Over a binary's runfiles, the listed files, and what else it may load."
    )
    compilation_mode: str | None = Field(
        None, description="Bazel's, if the binary's path shows it."
    )
    build_identity: str | None = None
    identity_inputs: dict[str, str] = Field({}, description="The digest of each part of it.")
    overlaid: list[str] | None = rare("The files that `overlay` added, replaced or removed.")
    overlaid_source: list[str] | None = rare("Those of them that seem to be the program's own.")


class Versions(Model):
    """The versions of the tools and formats behind a report."""

    pairbench: str
    python: str
    bazel: str | None = Field(description="The version that the workspace pins, if any.")
    suite: int | None


class Host(Model):
    """The one machine on which every run was made."""

    runner_class: str
    platform: str
    cpu_model: str | None
    cpu_count: Count = Field(description="The CPUs that the programs were allowed to use.")
    available_memory: Count
    load_average: Amount = Field(description="Over the minute before the first run.")


class Method(Model):
    """The verdict method."""

    version: Literal[1, 2] = 1
    error_share: float = Field(
        0.01,
        ge=1e-9,
        le=0.5,
        description="The chance of any false signal among a report's adaptive cells.",
    )


class Policy(Model):
    """How runs were scheduled."""

    schedule: Schedule = "adaptive"
    repetitions: Count | None = Field(None, description="Pairs a workload; null until decided.")
    seed: int = 0
    baseline: Baseline | None = Field(None, description="Null unless revisions were built.")
    budget: Amount | None = Field(None, description="From the start, until the deadline if sooner.")
    timeout: Amount | None = None
    precision: Amount | None = rare("How close to the estimate an interval was to be, in percent.")
    workloads: list[str] | None = rare("The globs of `--workload`, if it chose what was run.")
    slicing: bool = True
    observe: bool = False
    accept_build_change: bool = False
    contest: Literal["commands", "rivals"] | None = rare(
        "Head is one of several that were each paired with this base, and share one error."
    )
    demo: bool = Field(False, description="The change in head is planted.")
    development: bool = Field(False, description="The user says that the builds are not optimized.")
    workers: Literal[1] = Field(1, description="Invocations that run at the same moment.")
    cache: Literal["warm"] = Field(
        "warm", description="Fixtures are written afresh, and no cache is flushed."
    )
    method: Method = Field(default_factory=Method)


class BuildIdentities(Model):
    """The two halves of a side's build identity."""

    settings: str | None = None
    toolchain: str | None = None


class FixtureRecord(Model):
    """A fixture as it was generated."""

    name: str
    kind: str
    files: Count
    bytes: Count
    depth: Count | None
    version: int
    identity: str


class PhaseRules(Model):
    """The phases that a program reports, and how they add up."""

    source: PhaseSource
    names: list[str]
    overlapping: list[str] = Field(description="Those that stay out of any run's total.")
    contained: dict[str, list[str]] = Field(
        description="For a phase, those that are part of it in a build that does not record them."
    )


class Figure(Model):
    """One thing that a harness reports of one benchmark."""

    group: str = Field("", description="The start of the name, which is its package or file.")
    name: str
    measure: str = BENCHMARK_TIME
    unit: Unit = "seconds"
    better: Better | None = Field("lower", description="Null if unknown. Then it is not judged.")

    @property
    def metric(self) -> str:
        """Returns the metric of this figure's cell."""
        return BENCHMARK + self.group + self.label

    @property
    def full_name(self) -> str:
        """Returns the benchmark's name with its group, as a run's `mishaps` has it."""
        return self.group + self.name

    @property
    def label(self) -> str:
        """Returns the figure's name within its group, with its measure unless that is time."""
        return self.name if self.measure == BENCHMARK_TIME else f"{self.name} [{self.measure}]"


class Parameter(Model):
    """Which of a series of scenarios this is."""

    series: str = Field(description="The workload and fixture, as the suite has them.")
    name: str
    value: ParameterValue
    size: Amount | None = Field(description="The value, if it is a number above zero.")


class ServiceRecord(Model):
    """The server that was started for each run."""

    commands: Both[list[str]]
    ready: str


class WrongCode(Model):
    """What showed that a side did not run its own code."""

    side: SideName
    file: str | None = Field(
        description="The file that it opened in place of its own. Null if it just opened none."
    )
    owner: Literal["base", "head", "working-tree"] | None = Field(description="Whose that file is.")


class Scenario(Model):
    """One workload on one fixture: exactly what ran, and how it is judged."""

    name: str
    fixture: str | None = None
    version: int = 1
    identity: str = Field(
        "", description="Over the workload's keys, less those that only judge it."
    )
    workers: Count | None = Field(None, description="The program's own, as the suite states.")
    commands: Both[list[str]]
    directory: str = Field(description="Head's.")
    stdin: str | None = None
    env: dict[str, str] = Field({}, description="As the suite has it.")
    exit_codes: list[int] = [0]
    until: str | None = None
    setup: Both[list[str]] | None = None
    teardown: Both[list[str]] | None = None
    service: ServiceRecord | None = rare("For a workload that has one.")
    pristine: list[str] = []
    uses_sides: bool = Field(True, description="False if it names neither binary nor checkout.")
    outside_imports: list[str] | None = rare("Modules that Python found outside the checkouts.")
    wrong_code: WrongCode | None = rare("From the files that the warm-up opened.")
    unwatched: str | None = rare("Why the files that the warm-up opened could not be seen.")
    pair_limit: Count | None = rare("Its share of the report's room, if sampling used that up.")
    few_pairs: bool | None = rare("There is time for few pairs, so Student's test may be used.")
    counter: str | None = rare("What counted its instructions.")
    uncounted: str | None = rare("Why its instructions could not be counted, and the remedy.")
    fixture_altered: bool = Field(False, description="Some warm-up run wrote to its fixture.")
    phases: PhaseRules | None = None
    parameter: Parameter | None = rare("For a workload that has one.")
    harness: Harness | None = rare("What the command is, if it runs benchmarks of its own.")
    figures: list[Figure] = Field([], description="What the harness reported in the warm-up.")
    ignore: list[str] = []
    launch_bytes: Both[Count] = Field(description="The length of path, arguments and environment.")
    same_work: SameWorkMode
    inputs: Both[dict[str, str]] | None = Field(None, description="Each input file's digest.")
    schedule: Schedule = Field(description="The policy's. Method 1 used abba if time was short.")
    slicing: bool
    threshold: float = Field(ge=0, lt=100, description="In percent.")
    floors: dict[AnyMetric, Amount] = Field(description="One for each metric that is judged.")

    @property
    def key(self) -> tuple[str, str | None]:
        """Returns the name and the fixture, which identify a scenario in its report."""
        return self.name, self.fixture

    @property
    def has_steady_output(self) -> bool:
        """Returns whether runs that do the same work print the same number of bytes."""
        timed = self.phases is not None and self.phases.source == "stdout"
        return not (timed or self.ignore or self.until)


class Contract(Model):
    """Everything, besides the runs, that the results depend on."""

    versions: Versions
    host: Host
    policy: Policy
    entries: list[str] = Field([], description="All those of the suite.")
    build_arguments: list[str] = []
    build_identities: Both[BuildIdentities]
    fixtures: list[FixtureRecord] = []
    scenarios: list[Scenario] = []


def title(name: str, fixture: str | None) -> str:
    """Returns what a scenario is called in a message."""
    return name if fixture is None else f"{name} ({fixture})"
