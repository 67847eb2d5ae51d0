"""The comparisons whose right answer is known."""

import dataclasses
import functools
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pydantic

from benchmarks import real_programs
from benchmarks.planted import Planted
from benchmarks.tools import Words, typed
from benchmarks.trials import Tool

_RUN_SECONDS = 0.06
_LOCK_STEPS = 6_000_000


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
    """Makes the commands for each trial. Unlike programs' ratio drifts from minute to minute."""
    has_reference: bool = False
    """Whether the right answer is not known, and must come from a series of whole runs."""

    def calibrated(self) -> "Case":
        """Returns the case with its commands calibrated to the machine's present speed."""
        return dataclasses.replace(self, commands=[self.calibrate()]) if self.calibrate else self

    def pairbench_arguments(self) -> Words:
        """Returns pairbench's command line, without the sampling flags."""
        return self.arguments or ["compare", *map(typed, self.commands[0])]


def planted_cases(planted: Planted, steps: Calibration, folder: Path) -> list[Case]:
    """Returns the cases of the 60 ms program, whose change is known by construction."""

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
    return [
        Case("plus-3", [spin(3)], {"pairbench": 40, "hyperfine": 10}),
        Case("plus-10", [spin(10)], {"pairbench": 40, "hyperfine": 10}),
        Case("identical", [(spin(0)[0],) * 2], {"pairbench": 100, "hyperfine": 10}),
        Case("twelve", twelve, {"pairbench": 4}, 60, ("measure", "--suite", suite, *binaries)),
    ]


def trap_cases(planted: Planted, steps: Calibration) -> list[Case]:
    """Returns the cases in which one CPU, or CPU time alone, would give the wrong sign."""

    def less_work(mode: str, count: int) -> tuple[Words, Words]:
        return (planted.base, mode, 2, count), (planted.base, mode, 1, round(0.95 * count))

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

    counts: dict[Tool, int] = {"pairbench": 10}
    cases = [
        Case("parallelism", [less_work("threads", 2 * steps.spin)], counts),
        Case("contention", [less_work("locks", _LOCK_STEPS)], counts),
        Case("sleep", [], counts, calibrate=sleeper),
        Case("working-set", [], counts, calibrate=lambda: chase(1024)),
        Case("large-set", [], counts, calibrate=lambda: chase(8192)),
    ]
    return [dataclasses.replace(case, has_reference=True) for case in cases]


def real_cases(folder: Path) -> list[Case]:
    """Returns two cases for each real program: one with more CPU time in head, and one without."""

    def commands(name: str, percent: int) -> Callable[[], tuple[Words, Words]]:
        def calibrate() -> tuple[Words, Words]:
            command, work = programs()[name]
            stored = folder / f"{name}.percent"
            if percent and not stored.exists():
                rounds = 2 if name in real_programs.LONG else 21
                stored.write_text(str(real_programs.work_for_a_percent(command, work, rounds)))
            more = round(percent * float(stored.read_text())) if percent else 0
            return command("base", work), command("head", work + more)

        return functools.cache(calibrate)

    def case(name: str, percent: int, ours: int, peers: int, budget: float) -> Case:
        counts: dict[Tool, int] = {"pairbench": ours, "hyperfine": peers}
        title = name if percent else f"{name}-same"
        return Case(title, [], counts, budget, calibrate=commands(name, percent))

    programs = functools.cache(lambda: real_programs.build(folder))
    return [
        *(case(name, 5, 10, 4, 15) for name in real_programs.NAMES),
        *(case(name, 0, 13, 2, 15) for name in real_programs.NAMES),
        *(case(name, 5, 10, 0, 15) for name in real_programs.REMEDIES),
        *(case("long-node", percent, 10, 0, 180) for percent in (10, 0)),
        case("longer-node", 10, 4, 0, 180),
    ]
