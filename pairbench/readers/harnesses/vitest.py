"""Reads the results of `vitest bench`, as the reporter in `vitest_plugin/` writes them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pairbench.formats.contract import Figure
from pairbench.formats.run import Run
from pairbench.readers.harnesses.reader import Alone, HarnessReader, literal, read_text
from pairbench.readers.harnesses.readings import SECONDS, Readings, numbered

_PRELOAD = Path(__file__).with_name("vitest_plugin") / "preload.cjs"
_LEVEL = " > "
_BENCH_PROJECT = re.compile(r"^bench$| \(bench\)$")
"""What Vitest 5 adds to a project's name."""


class Reader(HarnessReader):
    """Reads each benchmark's mean time. Its name is its file, its suites and its own name."""

    hint = "run `vitest bench` with Node, leave NODE_OPTIONS as it is, and check the filters"
    time_names = ("mean",)
    timed_frames = r"/tinybench/"

    def variables(self, results: Path, environment: Mapping[str, str]) -> dict[str, str]:
        preload = f"--require {json.dumps(str(_PRELOAD), ensure_ascii=False)}"
        return {
            "NODE_OPTIONS": f"{environment.get('NODE_OPTIONS', '')} {preload}".lstrip(),
            "PAIRBENCH_VITEST_RESULTS": str(results),
        }

    def alone(
        self, benchmark: Figure, seconds: float, argv: Sequence[str], environment: Mapping[str, str]
    ) -> Alone:
        # Vitest matches the names of the suites and the benchmark, joined by blanks.
        name = literal(benchmark.name).replace(_LEVEL, " (> )?")
        only = {"PAIRBENCH_VITEST_PATTERN": f"^ ?{name}$", "PAIRBENCH_VITEST_NAME": benchmark.name}
        return Alone(argv, only)

    def read(self, results: Path, stdout: Path, readings: Readings) -> None:
        # A command that runs Vitest in each package of a workspace leaves a line for each.
        processes = [json.loads(line) for line in read_text(results).split("\n") if line]
        several = len({process["package"] for process in processes}) > 1
        for process in processes:
            for file in process["files"]:
                project = _BENCH_PROJECT.sub("", file["project"])
                package = process["package"] if several else ""
                place = _LEVEL.join(part for part in (package, project, file["name"]) if part)
                if file["state"] == "fail" and not _has_failure(file["tasks"]):
                    readings.add_mishap(Figure(name=place), "failed")
                for name, task in _results(file["tasks"], ""):
                    benchmark = Figure(group=place + _LEVEL, name=name)
                    if task["state"] == "fail":
                        readings.add_mishap(benchmark, "failed")
                    elif task["state"] != "skip":
                        readings.add(benchmark, task.get("mean"), SECONDS["ms"])
                    elif not process["filtered"]:
                        readings.add_mishap(benchmark, "skipped")

    def figures_with_cells(self, figures: Sequence[Figure], runs: Sequence[Run]) -> list[Figure]:
        """Leaves out a file, suite or test whose benchmarks are known, since they show its fate."""
        measured = {metric for run in runs for metric in run.figures or ()}
        return [
            figure
            for figure in figures
            if figure.metric in measured
            or not any(other.full_name.startswith(figure.full_name + _LEVEL) for other in figures)
        ]


def _has_failure(tasks: Sequence[Any]) -> bool:
    return any(task["state"] == "fail" or _has_failure(task["tasks"]) for task in tasks)


def _results(tasks: Sequence[Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """Yields each benchmark with its name, and each suite or test that failed as a whole."""
    for name, task in zip(numbered(task["name"] for task in tasks), tasks, strict=True):
        inner = task["tasks"]
        if not inner or (task["state"] == "fail" and not _has_failure(inner)):
            yield prefix + name, task
        elif len(inner) == 1 and inner[0]["name"] == task["name"] and not inner[0]["tasks"]:
            yield prefix + name, inner[0]  # A test is often named after its one benchmark.
        else:
            yield from _results(inner, prefix + name + _LEVEL)
