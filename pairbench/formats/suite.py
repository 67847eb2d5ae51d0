"""The suite: what to run, on which fixtures, and how to judge it."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field

from pairbench.formats import quantities
from pairbench.formats.metrics import JUDGED_BY_DEFAULT, UNITS, Metric
from pairbench.formats.model import Model, nearest

VERSION = 1
MAX_WORKLOADS = 1000
MAX_FIXTURE_BYTES = 8 << 30
_MOST = 10**15  # Well within what a report can record.

SameWorkMode = Literal["stdout", "sorted-lines", "inputs", "none"]

# Group 1 is a literal such as {{left}}, less its outer braces; group 2 a placeholder's name.
_NAMES = "binary|checkout|scratch|left|right|metrics"
PLACEHOLDER = re.compile(rf"\{{(\{{(?:{_NAMES})\}})\}}|\{{({_NAMES})\}}")


def _typed(parse: Callable[[str], float], kind: type) -> pydantic.BeforeValidator:
    """Lets a number also be typed as text with a unit."""

    def convert(value: object) -> object:
        if not isinstance(value, str):
            return value
        number = parse(value)
        return int(number) if number.is_integer() else number

    return pydantic.BeforeValidator(convert, json_schema_input_type=kind | str)


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("a NUL character cannot be passed to a program")
    return text


Text = Annotated[str, pydantic.AfterValidator(_no_nul)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Seconds = Annotated[float, Field(ge=0, le=_MOST), _typed(quantities.parse_duration, float)]
Bytes = Annotated[int, Field(ge=0, le=_MOST), _typed(quantities.parse_size, int)]
Percent = Annotated[float, Field(ge=0, lt=100), _typed(quantities.parse_percent, float)]


class _Table(Model):
    """A TOML table. Values keep their types, and a misspelled key gets a suggestion."""

    model_config = pydantic.ConfigDict(strict=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            for key in data:
                if key not in cls.model_fields:
                    known = nearest(key, cls.model_fields)
                    raise ValueError(f"unknown key {key!r}; the nearest valid key is {known!r}")
        return data


class Build(_Table):
    """How a revision is built, and which files decide whether two builds are comparable."""

    command: Text | list[Text] | None = None
    binary: Text | None = None
    identity: list[Text] = []


class FixtureSpec(_Table):
    """A generated pair of folder trees."""

    kind: Literal["broad", "deep"]
    files: int = Field(2000, ge=1, le=1_000_000)
    bytes: Bytes = 1024
    depth: int = Field(40, ge=1, le=500)

    @pydantic.model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.bytes > 1 << 30 or self.files * self.bytes > MAX_FIXTURE_BYTES:
            raise ValueError("the limits are 1 GiB for a file and 8 GiB for a root")
        if self.kind == "broad" and "depth" in self.model_fields_set:
            raise ValueError("only a deep fixture has a depth")
        return self


class Floors(_Table):
    """For each metric, the least absolute difference that is news."""

    elapsed: Seconds | None = None
    first_stdout: Seconds | None = None
    cpu: Seconds | None = None
    user_cpu: Seconds | None = None
    system_cpu: Seconds | None = None
    peak_rss: Bytes | None = None
    stdout_bytes: Bytes | None = None


class Workload(_Table):
    """One command, run on each of its fixtures."""

    name: Name
    command: Text | list[Text]
    fixtures: list[Name] = []
    same_work: SameWorkMode = "stdout"
    inputs: list[Text] = []
    stdin: Text | None = None
    version: int = Field(1, ge=1)
    workers: int | None = Field(None, ge=1, le=_MOST)
    threshold: Percent | None = None
    floors: Floors = Field(default_factory=Floors)
    metrics: list[Metric] = Field(list(JUDGED_BY_DEFAULT), max_length=len(UNITS))
    slicing: bool = True

    @property
    def placeholders(self) -> set[str]:
        """The names of the placeholders that the command and the stdin file use."""
        words = [self.command] if isinstance(self.command, str) else self.command
        return {m[2] for w in (*words, self.stdin or "") for m in PLACEHOLDER.finditer(w) if m[2]}

    @pydantic.model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not "".join(self.command).strip():
            raise ValueError("the command is empty")
        if not self.fixtures and self.placeholders & {"left", "right"}:
            raise ValueError("{left} and {right} are a fixture's roots, so list `fixtures`")
        for metric in sorted(self.floors.model_fields_set - set(self.metrics)):
            if getattr(self.floors, metric) is not None:
                raise ValueError(f"{metric} has a floor but is not judged, so add it to `metrics`")
        if bool(self.inputs) != (self.same_work == "inputs"):
            raise ValueError('`inputs` and same_work = "inputs" go together')
        _refuse_repeats(self.fixtures, "fixture")
        _refuse_repeats(self.metrics, "metric")
        return self


class Suite(_Table):
    """A pairbench suite."""

    version: Literal[1] = 1
    build: Build = Field(default_factory=Build)
    fixture: dict[Name, FixtureSpec] = Field({}, max_length=100)
    workload: list[Workload] = Field(min_length=1, max_length=MAX_WORKLOADS)

    @pydantic.model_validator(mode="after")
    def _names_resolve(self) -> Self:
        _refuse_repeats([workload.name for workload in self.workload], "workload")
        for workload in self.workload:
            for name in workload.fixtures:
                if name not in self.fixture:
                    defined = ", ".join(map(repr, self.fixture)) or "none"
                    raise ValueError(
                        f"workload {workload.name!r} uses the unknown fixture {name!r} "
                        f"(defined: {defined})"
                    )
        return self


def _refuse_repeats(names: list[Any], what: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"the {what} {name!r} is named twice")
        seen.add(name)
