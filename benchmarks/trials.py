"""Finished trials, kept in a file so that a stopped benchmark can go on where it was."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import pydantic

Tool = Literal["pairbench", "hyperfine", "reference"]


class Trial(pydantic.BaseModel):
    """One tool's answer in one case. `reference` is a piece of a long series of whole runs."""

    case: str
    tool: Tool
    number: int
    seconds: float
    direction: int = 0
    """1 if the case's own workload was called slower in elapsed time, and -1 if faster."""
    signals: list[str] = []
    """Every signal of the report, as WORKLOAD METRIC VERDICT."""
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    sliced: bool = False
    equivalent: bool = False
    pair_ratios: list[float] = []

    @property
    def noisy(self) -> bool:
        """Returns whether the trial ran beside noisy neighbours."""
        return is_noisy(self.number)


def is_noisy(number: int) -> bool:
    """Returns whether the trial with this number has noisy neighbours: every other one has."""
    return number % 2 == 1


class Trials:
    """The finished trials, stored as one line of JSON each."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # A line with no newline was cut short, and its trial is made again.
        *lines, rest = path.read_text().split("\n") if path.exists() else [""]
        if rest:
            path.write_text("".join(f"{line}\n" for line in lines))
        self._all = [Trial.model_validate_json(line) for line in lines]

    def of(self, case: str, tool: Tool) -> list[Trial]:
        """Returns the finished trials of one case and tool."""
        return [trial for trial in self._all if (trial.case, trial.tool) == (case, tool)]

    def missing(self, case: str, counts: dict[Tool, int]) -> Iterator[tuple[Tool, int]]:
        """Returns the tool and number of each trial that is left, with the tools interleaved."""
        done = {(trial.tool, trial.number) for trial in self._all if trial.case == case}
        wanted = [(tool, number) for tool, count in counts.items() for number in range(count)]
        wanted.sort(key=lambda entry: entry[1] / counts[entry[0]])
        return (entry for entry in wanted if entry not in done)

    def add(self, trial: Trial) -> None:
        """Appends a trial to the file."""
        self._all.append(trial)
        with self._path.open("a") as file:
            file.write(trial.model_dump_json(exclude_defaults=True) + "\n")
