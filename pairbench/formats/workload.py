"""A suite's workload: one command, what surrounds it, and how it is judged."""

import hashlib
import json
import re
from pathlib import PurePath
from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from pairbench.formats.metrics import JUDGED_BY_DEFAULT, UNITS, Metric
from pairbench.formats.table import (
    MOST,
    Bytes,
    Command,
    Name,
    Percent,
    Seconds,
    Table,
    Text,
    refuse_repeats,
)

MAX_PHASES = 100

SameWorkMode = Literal["stdout", "sorted-lines", "inputs", "counts", "none"]
PhaseSource = Literal["stdout", "metrics"]
TimeUnit = Literal["s", "ms", "us", "ns"]

# Group 1 is a literal such as {{left}}, less its outer braces; group 2 a placeholder's name.
_NAMES = "binary|checkout|scratch|left|right|metrics"
PLACEHOLDER = re.compile(rf"\{{(\{{(?:{_NAMES})\}})\}}|\{{({_NAMES})\}}")


def _check_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error
    return pattern


def _check_until(pattern: str) -> str:
    """The launcher matches it, and POSIX would silently read Python's shorthands as letters."""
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


_Pattern = Annotated[str, pydantic.AfterValidator(_check_pattern)]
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
        """The phases that `overlapping` and `contained` speak of."""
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
    until: Annotated[Text, pydantic.AfterValidator(_check_until)] | None = None
    setup: Command | None = None
    teardown: Command | None = None
    pristine: list[Text] = []
    phases: Phases | None = None
    same_work: SameWorkMode = "stdout"
    inputs: list[Text] = []
    ignore: list[_Pattern] = Field([], max_length=100)
    version: int = Field(1, ge=1)
    workers: int | None = Field(None, ge=1, le=MOST)
    threshold: Percent | None = None
    floors: Floors = Field(default_factory=Floors)
    metrics: list[Metric] = Field(list(JUDGED_BY_DEFAULT), max_length=len(UNITS))
    slicing: bool = True

    @property
    def placeholders(self) -> set[str]:
        """The names of the placeholders that any key uses."""
        words = [self.cwd, self.stdin, *self.env.values(), *self.pristine]
        for command in (self.command, self.setup, self.teardown):
            words += command if isinstance(command, list) else [command]
        return {m[2] for word in words for m in PLACEHOLDER.finditer(word or "") if m[2]}

    @property
    def identity(self) -> str:
        """A digest of the keys that decide what is measured."""
        judging = {
            "fixtures",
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
        """Where the verdict line is looked for, if anywhere."""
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


def copy_name(source: str) -> str:
    """What a pristine copy is called in `{scratch}`."""
    name = PurePath(source).name
    if name in ("", ".."):
        raise ValueError(f"a pristine copy is named after its last part, and {source!r} has none")
    return PLACEHOLDER.sub(lambda match: match[1] or match[2], name)
