"""A suite's workload: one command, what surrounds it, and how it is judged."""

import functools
import hashlib
import json
import math
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field

from pairbench.formats.metrics import (
    ALL_UNITS,
    JUDGED_BY_DEFAULT,
    JUDGED_WITH_A_SERVICE,
    SERVICE_UNITS,
    Better,
    Metric,
)
from pairbench.formats.table import (
    MOST,
    Bytes,
    Command,
    Name,
    Percent,
    Seconds,
    Table,
    Text,
    no_nul,
)
from pairbench.formats.trees import refuse_repeats

MAX_PHASES = 100
MAX_RIVALS = 50
MAX_VALUES = 100
MAX_PATTERN = 1000
ANY_EXIT_CODE = tuple(range(256))
"""The exit codes that `--ignore-failure` accepts."""

SameWorkMode = Literal["stdout", "sorted-lines", "inputs", "counts", "none"]
PhaseSource = Literal["stdout", "metrics"]
TimeUnit = Literal["s", "ms", "us", "ns"]
Harness = Literal["google-benchmark", "go", "pytest-benchmark", "vitest", "criterion"]
ParameterValue = int | float | str

FIXTURE_SIZES = ("files", "bytes", "depth")
_NAMES = ("binary", "checkout", "scratch", "left", "right", "metrics")


@functools.cache
def placeholder_pattern(*declared: str) -> re.Pattern[str]:
    """Returns a pattern for pairbench's placeholders and the declared ones.

    Group 1 is an escaped one such as {{left}}, without its outer braces. Group 2 is a name.
    """
    names = "|".join((*_NAMES, *declared))
    return re.compile(rf"\{{(\{{(?:{names})\}})\}}|\{{({names})\}}")


def _check_declared(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,39}", name):
        raise ValueError(f"{name!r} is not a name of up to 40 letters, digits and underscores")
    if name in _NAMES:
        raise ValueError(f"{{{name}}} is one of pairbench's own placeholders")
    return name


def _check_value(value: object) -> object:
    if type(value) not in (int, float, str) or len(str(value)) > 100 or "\0" in str(value):
        raise ValueError("a value is a number, or a string of up to 100 characters")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{value} is no finite number")
    return value


def _check_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error
    return pattern


def _check_until(pattern: str) -> str:
    """Returns an `until` or `ready` pattern. Raises unless it is POSIX's, and needs some output.

    The launcher matches it, and POSIX would silently read Python's shorthands as letters.
    """
    for token in re.findall(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|\(\?|\n", pattern, re.DOTALL):
        if re.search(r"^\(\?|^\\[^\W\dwWsSbB]|^\[.*\\\w|\n", token):
            raise ValueError(
                f"{token!r} is not in the syntax of `grep -E`, which matches within one line; "
                "write [0-9] for a digit"
            )
    if re.search(_check_pattern(re.sub(r"\[:\w+:\]", "a", pattern)), ""):
        raise ValueError(f"{pattern!r} matches before anything is printed")
    return pattern


def _check_variable(name: str) -> str:
    if not name or "=" in name:
        raise ValueError(f"{name!r} cannot be the name of a variable")
    return name


_Pattern = Annotated[str, Field(max_length=MAX_PATTERN), pydantic.AfterValidator(_check_pattern)]
_Until = Annotated[
    str,
    Field(max_length=MAX_PATTERN),
    pydantic.AfterValidator(no_nul),
    pydantic.AfterValidator(_check_until),
]
_Declared = Annotated[str, pydantic.AfterValidator(_check_declared)]
_Series = Annotated[
    list[Annotated[ParameterValue, pydantic.BeforeValidator(_check_value)]],
    Field(min_length=1, max_length=MAX_VALUES),
]
_Variable = Annotated[Text, pydantic.AfterValidator(_check_variable)]
_Value = Annotated[
    Text,
    pydantic.BeforeValidator(
        lambda value: str(value) if type(value) is int else value, json_schema_input_type=str | int
    ),
]
_Paths = Annotated[
    list[str],
    pydantic.BeforeValidator(
        lambda value: [value] if isinstance(value, str) else value,
        json_schema_input_type=str | list[str],
    ),
]


class Floors(Table):
    """For each metric, the least absolute difference that is news."""

    elapsed: Seconds | None = None
    first_stdout: Seconds | None = None
    cpu: Seconds | None = None
    user_cpu: Seconds | None = None
    system_cpu: Seconds | None = None
    peak_rss: Bytes | None = None
    stdout_bytes: Bytes | None = None
    service_cpu: Seconds | None = None
    service_peak_rss: Bytes | None = None
    instructions: int | None = Field(None, ge=0, le=10**18)


class Service(Table):
    """A server that is started for each run. It is ready when a line of its output matches."""

    command: Command
    ready: _Until


class Phases(Table):
    """Where a program reports its own timings and counts. Paths are keys joined by dots."""

    source: PhaseSource | None = None
    line: dict[str, pydantic.JsonValue] = {"_tag": "verdict"}
    durations: str = "phaseDurations"
    counts: _Paths = ["counts"]
    unit: TimeUnit = "ms"
    names: list[Name] = Field([], max_length=MAX_PHASES)
    overlapping: list[Name] = Field([], max_length=MAX_PHASES)
    contained: dict[Name, list[Name]] = Field({}, max_length=MAX_PHASES)
    floor: Seconds | None = None

    @property
    def mentioned(self) -> list[str]:
        """Returns the phases that `overlapping` and `contained` name."""
        inner = (name for names in self.contained.values() for name in names)
        return [*self.overlapping, *self.contained, *inner]

    @pydantic.model_validator(mode="after")
    def _names_resolve(self) -> Self:
        refuse_repeats(self.names, "phase")
        if not self.durations and not self.names:
            raise ValueError("durations at the top of the line need `names`")
        for name in self.mentioned:
            if self.names and name not in self.names:
                raise ValueError(f"the phase {name!r} is not in `names`")
            if name in self.contained.get(name, ()):
                raise ValueError(f"the phase {name!r} cannot contain itself")
        return self


class Workload(Table):
    """One command, run on each of its fixtures."""

    name: Name
    command: Command
    fixtures: list[Name] = []
    cwd: Text | None = None
    env: dict[_Variable, _Value] = {}
    stdin: Text | None = None
    exit_codes: list[Annotated[int, Field(ge=0, le=255)]] = Field([0], min_length=1, max_length=256)
    until: _Until | None = None
    setup: Command | None = None
    teardown: Command | None = None
    service: Service | None = None
    pristine: list[Text] = []
    paths: dict[_Declared, Text] = Field({}, max_length=100)
    parameter: dict[_Declared, _Series] = {}
    rivals: dict[Name, Command] = Field({}, max_length=MAX_RIVALS)
    harness: Harness | None = None
    better: dict[Name, Better] = Field({}, max_length=100)
    figures: list[Name] | None = Field(None, min_length=1, max_length=100)
    phases: Phases | None = None
    same_work: SameWorkMode = "stdout"
    inputs: list[Text] = []
    ignore: list[_Pattern] = Field([], max_length=100)
    version: int = Field(1, ge=1)
    workers: int | None = Field(None, ge=1, le=MOST)
    threshold: Percent | None = None
    floors: Floors = Field(default_factory=Floors)
    metrics: list[Metric] = Field(list(JUDGED_BY_DEFAULT), max_length=len(ALL_UNITS))
    slicing: bool = True

    @pydantic.model_validator(mode="before")
    @classmethod
    def _defaults_by_kind(cls, data: Any) -> Any:
        """Changes the default same-work check and metrics for a harness or a service.

        A harness prints timings, and runs for as long as it likes however fast the code is. With a
        service, the command's own CPU time and memory are a load generator's.
        """
        if isinstance(data, dict) and data.get("harness"):
            return {"same_work": "none", "metrics": [], **data}
        if isinstance(data, dict) and data.get("service"):
            return {"metrics": list(JUDGED_WITH_A_SERVICE), **data}
        return data

    @property
    def placeholders(self) -> set[str]:
        """Returns the names of the placeholders that any key uses."""
        pattern = placeholder_pattern(*self.paths, *self.parameter)
        return {match[2] for word in self._words() for match in pattern.finditer(word) if match[2]}

    def _words(self) -> Iterator[str]:
        yield from (self.cwd or "", self.stdin or "", *self.env.values(), *self.pristine)
        service = self.service.command if self.service else None
        for command in (self.command, self.setup, self.teardown, service, *self.rivals.values()):
            yield from command if isinstance(command, list) else [command or ""]

    @property
    def scenario_count(self) -> int:
        """Returns the number of scenarios: one for each fixture at each parameter value."""
        return max(len(self.fixtures), 1) * math.prod(map(len, self.parameter.values()))

    @property
    def fixture_size(self) -> str | None:
        """Returns which size of its fixtures the parameter sets, such as "files", if any."""
        return next(
            (name for name in self.parameter if self.fixtures and name in FIXTURE_SIZES), None
        )

    @property
    def identity(self) -> str:
        """Returns a digest of the keys that decide what is measured."""
        judging = {
            "fixtures",
            "parameter",
            "rivals",
            "better",
            "figures",
            "threshold",
            "floors",
            "metrics",
            "slicing",
            "same_work",
            "inputs",
            "ignore",
        }
        keys = self.model_dump(exclude=judging, exclude_defaults=True)
        return hashlib.sha256(json.dumps(keys, sort_keys=True).encode()).hexdigest()

    @property
    def phase_source(self) -> PhaseSource | None:
        """Returns where the verdict line is looked for, or None without `phases`."""
        if self.phases is None:
            return None
        return self.phases.source or ("metrics" if "metrics" in self.placeholders else "stdout")

    @pydantic.model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.fixtures and self.placeholders & {"left", "right"}:
            raise ValueError("{left} and {right} are a fixture's roots, so list `fixtures`")
        for metric in sorted(self.floors.model_fields_set - set(self.metrics)):
            if getattr(self.floors, metric) is not None:
                raise ValueError(f"{metric} has a floor but is not judged, so add it to `metrics`")
        if bool(self.inputs) != (self.same_work == "inputs"):
            raise ValueError('`inputs` and same_work = "inputs" go together')
        if self.same_work == "counts" and self.phases is None:
            raise ValueError("counts are read from the verdict line, so add `phases`")
        if self.phase_source == "metrics" and "metrics" not in self.placeholders:
            raise ValueError("the phases are read from {metrics}, so pass that to the program")
        if self.until and "exit_codes" in self.model_fields_set and self.exit_codes != [0]:
            raise ValueError("a run with `until` does not exit, so it has no `exit_codes`")
        refuse_repeats(self.fixtures, "fixture")
        refuse_repeats(self.metrics, "metric")
        refuse_repeats(map(copy_name, self.pristine), "pristine copy")
        return self

    @pydantic.model_validator(mode="after")
    def _parameter_is_used(self) -> Self:
        if len(self.parameter) > 1:
            raise ValueError("a workload has one `parameter`")
        refuse_repeats([*self.paths, *self.parameter], "placeholder")
        for name, values in self.parameter.items():
            refuse_repeats(map(str, values), "parameter value")
            if name not in self.placeholders and not self.fixture_size:
                raise ValueError(
                    f"nothing uses the parameter: write {{{name}}} in the command, or call it "
                    "files, bytes or depth to size the fixtures"
                )
        return self

    @pydantic.model_validator(mode="after")
    def _harness_fits(self) -> Self:
        if self.better and not self.harness:
            raise ValueError("`better` is for a harness's counters, so name the `harness`")
        if self.figures and not self.harness:
            raise ValueError("`figures` are a harness's, so name the `harness` or use `metrics`")
        if self.harness and (self.phases or self.until or self.exit_codes != [0]):
            raise ValueError("a `harness` has no `phases`, `until` or `exit_codes`")
        if self.harness and self.same_work not in ("inputs", "none"):
            raise ValueError('a harness prints timings, so its same_work is "inputs" or "none"')
        if self.rivals and (self.harness or self.phases or self.inputs):
            raise ValueError(
                "a rival is another program, so it has no `harness`, `phases` or `inputs`"
            )
        return self

    @pydantic.model_validator(mode="after")
    def _service_fits(self) -> Self:
        for metric in () if self.service else sorted(SERVICE_UNITS.keys() & self.metrics):
            raise ValueError(f"{metric} is a service's metric, so add `service`")
        if self.service and self.rivals:
            raise ValueError("a workload with a `service` has no `rivals`")
        if self.service and self.harness and SERVICE_UNITS.keys() & self.metrics:
            raise ValueError(
                "a harness runs for a set time, so its service's usage cannot be judged"
            )
        return self


def copy_name(source: str) -> str:
    """Returns the name that a pristine copy has in `{scratch}`."""
    name = PurePath(source).name
    if name in ("", ".."):
        raise ValueError(f"a pristine copy is named after its last part, and {source!r} has none")
    return placeholder_pattern().sub(lambda match: match[1] or match[2], name)
