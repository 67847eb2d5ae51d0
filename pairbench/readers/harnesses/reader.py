"""The interface between pairbench and a harness.

To add a harness, list its name in `Harness` in formats/workload.py, and add a module of that name
to this folder, with `_` for `-`. The module defines `class Reader(HarnessReader)`.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from pairbench.formats.contract import Figure
from pairbench.formats.run import Run
from pairbench.readers.harnesses.readings import Readings

LIMIT_MIB = 256


class Alone(NamedTuple):
    """How to run one benchmark and no other."""

    argv: Sequence[str]
    variables: Mapping[str, str] = {}
    iterations: int | None = None
    """How many it then makes, if that can be set."""


class HarnessReader(Protocol):
    """The code that is particular to one harness. Only `hint` and `read` have no default."""

    hint: str
    """The advice that ends the message "no benchmark was measured, so ..."."""
    time_names: tuple[str, ...] = ()
    """What the harness itself calls a benchmark's time. A suite's `figures` may use these."""
    timed_frames: str = ""
    """A pattern for the functions, as `name (file)`, under which the timed code runs."""

    def read(self, results: Path, stdout: Path, readings: Readings) -> None:
        """Adds what one run reported to `readings`, as in `add(Figure(name=name), seconds)`.

        `results` is the workload's `{metrics}` file, and `stdout` holds what the run printed.
        For malformed input, raise `ValueError` with the cause. The registry also reports errors
        such as `KeyError`.
        """

    def variables(self, results: Path, environment: Mapping[str, str]) -> dict[str, str]:
        """Returns the environment variables that make the harness write to `results`.

        Unlike flags, variables reach the harness through any shell or wrapper.
        """
        return {}

    def flags(self, program: Path, arguments: Sequence[str]) -> list[str]:
        """Returns the flags to add to a command, for what no variable can ask of the harness."""
        return []

    def can_share(self, argv: Sequence[str]) -> bool:
        """Returns whether a shared run of this command can give its benchmarks' CPU times."""
        return False

    def flags_for_one(self, benchmark: Figure, iterations: int, argv: Sequence[str]) -> list[str]:
        """Returns the flags that make `argv` run just that benchmark, for a wall-clock harness."""
        return []

    def alone(
        self, benchmark: Figure, seconds: float, argv: Sequence[str], environment: Mapping[str, str]
    ) -> Alone:
        """Returns how to have `argv` run just that benchmark, whose iteration takes `seconds`."""
        return Alone(argv)

    def shared_variables(self, common: Path, environment: Mapping[str, str]) -> dict[str, str]:
        """Returns the further variables that a run needs when both sides share a CPU.

        `common` is an empty file that both sides may use.
        """
        return {}

    def read_shared(self, results: Path, stdout: Path, readings: Readings) -> None:
        """Adds what such a run reported. Only its `cpu_time` figures are used.

        One that `read` does not give stands for the benchmark's time. So add it only for a
        benchmark that ran on one thread and did not wait.
        """
        self.read(results, stdout, readings)

    def is_judged_by_default(self, figure: Figure) -> bool:
        """Returns whether a figure measures the work, so that it is judged without `figures`."""
        return True

    def figures_with_cells(self, figures: Sequence[Figure], runs: Sequence[Run]) -> list[Figure]:
        """Returns the figures that get a cell in the report: by default, all of them."""
        return list(figures)


def literal(name: str) -> str:
    """Returns a pattern for just this text. Not every harness takes the escapes of `re.escape`."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name)


def read_text(path: Path) -> str:
    """Returns the text of a file that a harness wrote, or "" if it wrote none."""
    if not path.is_file():
        return ""
    check_size(path.stat().st_size)
    return path.read_text(encoding="utf-8-sig", errors="replace")


def check_size(size: int) -> None:
    """Raises if a harness's results have too many bytes to be read after every run."""
    if size > LIMIT_MIB << 20:
        raise ValueError(
            f"they take {size >> 20:,} MiB, over the limit of {LIMIT_MIB} MiB. Have the benchmarks "
            "print and record less, give them short names, or run fewer in one workload"
        )
