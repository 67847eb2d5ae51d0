"""Builds `planted.c`, and finds how many steps take a given time on this machine."""

import contextlib
import os
import random
import statistics
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pairbench.probe.client import Probe
from pairbench.probe.invocation import Job, Limits

_NEIGHBOURS = 3


@dataclass(frozen=True)
class Planted:
    """The base and head builds of `planted.c`."""

    base: Path
    head: Path

    @classmethod
    def build(cls, folder: Path) -> "Planted":
        """Compiles both builds into the folder."""
        built = cls(folder / "base", folder / "head")
        source = Path(__file__).with_name("planted.c")
        for number, binary in enumerate((built.base, built.head)):
            compiler = [os.environ.get("CC", "cc"), "-O2", "-pthread", f"-DHEAD={number}"]
            subprocess.run([*compiler, source, "-o", binary, "-lm"], check=True)
        return built

    def seconds(self, *commands: Sequence[object], runs: int = 15) -> list[float]:
        """Returns the base build's median time with each list of arguments, run in turn."""
        jobs = [Job(str(self.base), ("planted", *map(str, words)), Path()) for words in commands]
        with Probe() as probe:
            rounds = [
                [probe.run([job], [0], Limits())[0].elapsed for job in jobs] for _ in range(runs)
            ]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]

    def steps_for(self, seconds: float, command: Callable[[int], Sequence[object]]) -> int:
        """Returns the number of steps with which a whole run, with start-up, takes this long."""
        steps = 1_000_000
        for _ in range(2):
            idle, busy = self.seconds(command(0), command(steps))
            steps = round(steps * (seconds - idle) / (busy - idle))
        return steps

    @contextlib.contextmanager
    def neighbours(self, present: bool) -> Iterator[None]:
        """Runs noisy neighbour processes during the block, if `present`.

        Each has a session of its own, as the tools do, since Linux shares CPUs by session.
        """
        processes = [
            subprocess.Popen(
                [self.base, "neighbour", str(random.getrandbits(31))], start_new_session=True
            )
            for _ in range(_NEIGHBOURS if present else 0)
        ]
        try:
            yield
        finally:
            for process in processes:
                process.kill()
                process.wait()
