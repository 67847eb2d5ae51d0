"""The comparisons whose right answer is known."""

import dataclasses
import functools
import json
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pydantic

from benchmarks.planted import Planted
from benchmarks.tools import Words, typed
from benchmarks.trials import Tool

_RUN_SECONDS = 0.06
_MORE_INPUT = 1.04
_WORD_COUNT = """\
import collections, sys
with open(sys.argv[1]) as file:
    words = collections.Counter(word.upper() for line in file for word in line.split())
print(words.most_common(3))
"""


class Calibration(pydantic.BaseModel):
    """Step counts for this machine. They are stored, so that resumed trials are the same trials."""

    spin: int
    spin_per_percent: int

    @classmethod
    def measure(cls, planted: Planted) -> "Calibration":
        """Measures the step counts. It takes some seconds, and the machine should be quiet."""
        spin = planted.steps_for(_RUN_SECONDS, lambda steps: ("spin", steps))
        idle, busy = planted.seconds(("spin", 0), ("spin", spin))
        per_percent = round(spin * busy / (busy - idle) / 100)  # Start-up does not grow.
        return cls(spin=spin, spin_per_percent=per_percent)


@dataclass(frozen=True)
class Case:
    """A comparison with a known answer, and how many trials each tool makes of it.

    `commands` has each workload's base and head. The first workload has the planted change.
    """

    name: str
    commands: list[tuple[Words, Words]]
    counts: dict[Tool, int]
    budget: float = 6
    arguments: Words = ()
    """pairbench's command line, if it is not `compare`."""
    calibrate: Callable[[], tuple[Words, Words]] | None = None
    """Makes the commands afresh, for unlike programs whose ratio drifts from minute to minute."""

    def calibrated(self) -> "Case":
        """Returns the case with its commands calibrated to the machine's present speed."""
        return dataclasses.replace(self, commands=[self.calibrate()]) if self.calibrate else self

    def pairbench_arguments(self) -> Words:
        """Returns pairbench's command line, without the sampling flags."""
        return self.arguments or ["compare", *map(typed, self.commands[0])]


def planted_cases(planted: Planted, steps: Calibration, folder: Path) -> list[Case]:
    """Returns the cases whose change has a size that is known by construction."""

    def spin(percent: int) -> tuple[Words, Words]:
        words = ("spin", steps.spin, percent * steps.spin_per_percent)
        return (planted.base, *words), (planted.head, *words)

    twelve = [spin(3), *[spin(0)] * 11]
    suite = folder / "twelve.toml"
    suite.write_text(
        "".join(
            f'[[workload]]\nname = "{number}"\n'
            f"command = {json.dumps(['{binary}', *map(str, base[1:])])}\n"
            for number, (base, _) in enumerate(twelve)
        )
    )
    binaries = ("--base-binary", planted.base, "--head-binary", planted.head)

    def sleeper() -> tuple[Words, Words]:
        (seconds,) = planted.seconds(("spin", steps.spin), runs=7)
        return (planted.base, "spin", round(steps.spin * 0.073 / seconds)), (
            planted.base,
            "sleep",
            92,
        )

    @functools.cache
    def chase_steps(kib: int) -> int:
        return planted.steps_for(_RUN_SECONDS, lambda count: ("chase", kib, count))

    def chase(kib: int) -> tuple[Words, Words]:
        small, large = chase_steps(16), chase_steps(kib)
        times = planted.seconds(("chase", 16, small), ("chase", kib, large), runs=9)
        return (
            (planted.base, "chase", "0016", f"{round(small * times[1] / times[0]):010}"),
            (planted.base, "chase", kib, f"{large:010}"),
        )

    return [
        Case("plus-3", [spin(3)], {"pairbench": 40, "hyperfine": 30}),
        Case("plus-10", [spin(10)], {"pairbench": 40, "hyperfine": 10}),
        Case("sleep", [], {"pairbench": 40, "hyperfine": 4, "reference": 4}, calibrate=sleeper),
        Case(
            "working-set",
            [],
            {"pairbench": 40, "hyperfine": 6, "reference": 12},
            calibrate=lambda: chase(1024),
        ),
        Case("large-set", [], {"pairbench": 16, "reference": 8}, calibrate=lambda: chase(8192)),
        Case(
            "twelve",
            twelve,
            {"pairbench": 10, "hyperfine": 2},
            60,
            ("measure", "--suite", suite, *binaries),
        ),
        Case("identical", [(spin(0)[0],) * 2], {"pairbench": 200, "hyperfine": 30}),
    ]


def real_cases(folder: Path) -> list[Case]:
    """Returns the cases of real programs, in which head gets 4% more input."""
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlucm", k=rng.randint(2, 9))) for _ in range(5000)]
    text = "".join(" ".join(rng.choices(words, k=10)) + "\n" for _ in range(100_000))
    script = folder / "word_count.py"
    script.write_text(_WORD_COUNT)

    def case(name: str, size: int, command: Callable[[Path], Words]) -> Case:
        base, head = folder / f"{name}-base.txt", folder / f"{name}-head.txt"
        base.write_text(text[:size])
        head.write_text(text[: round(size * _MORE_INPUT)])
        return Case(name, [(command(base), command(head))], {"pairbench": 8, "reference": 6}, 12)

    return [
        case("gzip", 1_200_000, lambda path: ("gzip", "-c", path)),
        case("xz", 3_000_000, lambda path: ("xz", "-T2", "-1", "--block-size=100000", "-c", path)),
        case(
            "grep", 6_000_000, lambda path: ("grep", "-cE", r"(e[a-z]+t|o[a-z]+n) [a-z]*s$", path)
        ),
        case("python", 2_000_000, lambda path: (sys.executable, "-I", script, path)),
    ]
