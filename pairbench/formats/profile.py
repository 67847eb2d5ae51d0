"""The raw record of one scenario's profiled runs. No verdict depends on it."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from pairbench.formats.contract import SIDES, Amount, Both, Count
from pairbench.formats.model import Model, rare
from pairbench.formats.outcome import Instructions, Note

MAX_PROFILES = 8
MAX_PAIRS = 60
MAX_CALLS = 2000
"""The most calls that all the profiles of one report may hold together."""
MAX_TESTED = 240
"""The same for the functions that have a series."""
MAX_DEPTH = 100
MAX_NAME = 200
UNKNOWN_CALLERS = "[unknown callers]"
"""The name of the root of the stacks that could not be followed to their start."""

_Series = Both[Annotated[list[Count], Field(max_length=MAX_PAIRS)]]
_Name = Annotated[str, Field(max_length=MAX_NAME)]

Call = tuple[Count | None, Count, Amount, Amount]
"""A node of the call tree: its caller's index, its function's index, and base's and head's mean
seconds with callees. A root has no caller, and any other call comes after its caller."""


def function_label(name: str, file: str | None) -> str:
    """Returns what a function is called in a view: its name, with its file if it has one."""
    return f"{name} ({file})" if file else name


class MachineCode(Model):
    """One function's code in one side's binary."""

    digest: _Name = Field(description="Of its instructions, less the addresses in them.")
    address: Count


class Function(Model):
    """A function that was sampled. Only the costliest have series, and are tested."""

    name: _Name
    file: _Name | None = rare("A script's source file, less the side's own folders.")
    own: _Series | None = rare("For each pair, the samples in which it was running.")
    total: _Series | None = rare("The same with its callees, if the stacks are complete.")
    code: Both[MachineCode | None] | None = rare("For native code that could be read.")

    @property
    def label(self) -> str:
        """Returns the name, with the file if there is one."""
        return function_label(self.name, self.file)


class Profile(Model):
    """Both sides' samples in one scenario. With no pairs, its notes say why there are none."""

    workload: str
    fixture: str | None
    benchmark: str | None = rare("The metric of the one benchmark that ran. Times are its own.")
    profiler: _Name | None = None
    runs: Literal["whole", "shared"] = "whole"
    samples: _Series = Field(description="For each pair, all the samples of the run.")
    seconds: Both[list[Amount]] = Field(description="For each pair, the time that they stand for.")
    functions: list[Function] = Field([], max_length=MAX_CALLS + MAX_TESTED)
    calls: list[Call] = Field(
        [],
        max_length=MAX_CALLS,
        description="The call tree: caller, function, and base's and head's mean seconds.",
    )
    instructions: Instructions
    notes: list[Note] = []

    @property
    def key(self) -> tuple[str, str | None]:
        """Returns the key of the profile's scenario."""
        return self.workload, self.fixture

    @property
    def pairs(self) -> int:
        """Returns how many pairs of runs were profiled."""
        return len(self.samples.base)

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        counts = [one for f in self.functions for one in (f.own, f.total) if one]
        lengths = {len(one.of(side)) for one in (self.samples, *counts) for side in SIDES}
        if lengths | {len(self.seconds.base), len(self.seconds.head)} != {self.pairs}:
            raise ValueError("its series are of different lengths")
        if 0 in (*self.samples.base, *self.samples.head):
            raise ValueError("it has a run with no samples")
        if min((*self.seconds.base, *self.seconds.head), default=1) < 1e-15:
            raise ValueError("it has a run that took no time")
        depths: list[int] = []
        for index, (caller, function, _, _) in enumerate(self.calls):
            if function >= len(self.functions) or (caller is not None and caller >= index):
                raise ValueError(f"calls[{index}] names no function, or no earlier call")
            depths.append(1 if caller is None else depths[caller] + 1)
        if max(depths, default=0) > MAX_DEPTH:
            raise ValueError(f"its calls are nested over the limit of {MAX_DEPTH} levels")
        return self
