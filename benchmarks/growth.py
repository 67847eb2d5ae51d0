"""What ten times the input costs, in CPU time and peak memory. Exits with 1 if it is far more."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import tools
from pairbench.analysis.summary import recomputed
from pairbench.cli.flags import EXPORTS
from pairbench.formats.report_file import load_report

_MAX_RATIO = 15  # Sorting, and data that outgrows the CPU caches, add to ten.
_ROUNDS = 21
_MEASURE = ("measure", "--base-binary", "tool", "--head-binary", "tool")
_WORKLOAD = '[[workload]]\nname = "job {}"\ncommand = ["{{binary}}"{}]\n'


class Cost(NamedTuple):
    """The CPU time and peak memory of pairbench, with the small programs that it starts."""

    seconds: float
    mebibytes: float


Costs = Iterator[tuple[str, Cost]]
"""Costs, each with the name of the step that had it."""


def _files(folder: Path, count: int) -> Costs:
    sizes = ("--files", count, "--bytes", 64)
    yield "fixture broad", _command(folder, "fixture", "broad", "broad", *sizes)
    for label in ("fixture deep", "fixture deep, over itself"):
        yield label, _command(folder, "fixture", "deep", "deep", *sizes)


def _workloads(folder: Path, count: int) -> Costs:
    (folder / "pairbench.toml").write_text("".join(_WORKLOAD.format(n, "") for n in range(count)))
    yield "check", _command(folder, "check", "--binary", "tool")
    yield from _measured(folder, pairs=5)


def _pairs(folder: Path, count: int) -> Costs:
    (folder / "pairbench.toml").write_text(_WORKLOAD.format(1, ""))
    yield from _measured(folder, pairs=count)


def _lines(folder: Path, count: int) -> Costs:
    progress = '{"_tag":"progress","done":1}\nA line of the log\n'
    (folder / "log").write_text(progress * (count // 2) + '{"_tag":"verdict"}\n')
    (folder / "pairbench.toml").write_text(_WORKLOAD.format(1, ', "log"') + "phases = {}\n")
    yield "check", _command(folder, "check", "--binary", "tool")


def _measured(folder: Path, pairs: int) -> Costs:
    yield "measure", _command(folder, *_MEASURE, "--repetitions", pairs, "--output", "report.json")
    for view in ("terminal", "markdown", "html", "json", *EXPORTS):
        yield f"show, {view}", _command(folder, "show", "report.json", "--format", view)
    yield "publish", _command(folder, "publish", "--report", "report.json", "--site", "site")


def _command(folder: Path, *words: object) -> Cost:
    """Returns the cost of one pairbench command.

    It runs through the launcher, since a child of this process would start with our peak memory.
    """
    pairbench = tools.program("pairbench")
    command = [pairbench, "resources", "--", pairbench, *map(str, words)]
    usage = json.loads(subprocess.check_output(command, cwd=folder))
    return Cost(usage["cpu"], usage["peak_rss"] / (1 << 20))


def _call_costs(calls: Sequence[Callable[[], object]]) -> list[Cost]:
    """Returns the cost of each call in this process, where start-up cannot hide its growth.

    The memory is that of Python's objects.
    """
    # The machine's speed changes within seconds, and these calls take a fraction of one.
    rounds = [
        [timeit.timeit(call, timer=time.process_time, number=1) for call in calls]
        for _ in range(_ROUNDS)
    ]
    costs = []
    for call, seconds in zip(calls, zip(*rounds, strict=True), strict=True):
        tracemalloc.start()
        call()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        costs.append(Cost(statistics.fmean(seconds), peak / (1 << 20)))
    return costs


def _costs(steps: Callable[[Path, int], Costs], count: int) -> dict[str, list[Cost]]:
    """Returns each step's cost for `count` items, and for ten times as many."""
    costs: dict[str, list[Cost]] = {}
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        for folder, size in ((small, count), (large, 10 * count)):
            Path(folder, "tool").symlink_to(tools.program("cat"))
            for label, cost in steps(Path(folder), size):
                costs.setdefault(label, []).append(cost)
        if steps is _pairs:
            paths = [Path(folder, "report.json") for folder in (small, large)]
            reports = map(load_report, paths)
            costs["decoding alone"] = _call_costs([partial(load_report, path) for path in paths])
            costs["summarizing alone"] = _call_costs([partial(recomputed, one) for one in reports])
    return costs


def main() -> int:
    """Prints the figures, and returns the exit status."""
    print(tools.machine(), end="\n\n")
    rows, ratios = [], []
    for what, steps, count in (
        ("files", _files, 5000),
        ("workloads", _workloads, 100),
        ("pairs", _pairs, 1000),
        ("lines of a phase stream", _lines, 1_000_000),
    ):
        for label, (tenth, cost) in _costs(steps, count).items():
            slower, larger = (more / less for more, less in zip(cost, tenth, strict=True))
            ratios += [slower, larger]
            figures = f"{cost.seconds:.1f} s", f"{slower:.1f}", f"{cost.mebibytes:.0f} MiB"
            rows.append([f"{10 * count:,} {what}", label, *figures, f"{larger:.1f}"])
    against = "Against a tenth"
    tools.print_table(["Input", "Work", "CPU time", against, "Peak memory", against], rows)
    return int(max(ratios) > _MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
