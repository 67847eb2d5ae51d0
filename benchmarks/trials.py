"""Finished trials, kept in a file so that a stopped benchmark can go on where it was."""

from pathlib import Path
from typing import Literal

import pydantic

Tool = Literal["pairbench", "hyperfine"]
TIMES = ("elapsed", "cpu")


class Trial(pydantic.BaseModel):
    """One tool's answer in one case."""

    case: str
    tool: Tool
    number: int
    seconds: float
    signals: list[str] = []
    """Every signal of the report, as WORKLOAD METRIC VERDICT."""
    ratio: float | None = None
    """Of the case's own workload, in elapsed time."""
    cpu_ratio: float | None = None
    equivalent: bool = False
    pair_ratios: dict[str, list[float]] = {}
    """Each pair's ratio in each of the `TIMES`, from a series of whole runs made just after."""

    def called(self, verdict: str) -> bool:
        """Returns whether the case's own workload got this verdict in one of the `TIMES`."""
        return any(f"0 {metric} {verdict}" in self.signals for metric in TIMES)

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

    def missing(self, counts: dict[str, dict[Tool, int]]) -> list[tuple[str, Tool, int]]:
        """Returns the case, tool and number of each trial that is left.

        Cases and tools are interleaved, so that all meet the same hours and get on alike.
        """
        done = {(trial.case, trial.tool, trial.number) for trial in self._all}
        wanted = [
            (case, tool, number)
            for case, tools in counts.items()
            for tool, count in tools.items()
            for number in range(count)
            if (case, tool, number) not in done
        ]
        return sorted(wanted, key=lambda entry: entry[2] / counts[entry[0]][entry[1]])

    def add(self, trial: Trial) -> None:
        """Appends a trial to the file."""
        self._all.append(trial)
        with self._path.open("a") as file:
            file.write(trial.model_dump_json(exclude_defaults=True) + "\n")
