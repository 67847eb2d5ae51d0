"""Plants +10% in one benchmark of five, in each real harness. Exits with 1 on a missed target."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks import tools
from benchmarks.planted import Planted
from benchmarks.trials import is_noisy
from pairbench.formats.outcome import SIGNALS

_TRIALS = 10
_PLANTED = "2"
_PERCENTS = {"base": 100, "head": 110}
_SOURCES = Path(__file__).with_name("five")


def _build_google_benchmark(binary: Path, percent: int) -> list[str]:
    compiler = [os.environ.get("CXX", "c++"), "-O2", f"-DPERCENT={percent}"]
    subprocess.run(
        [*compiler, _SOURCES / "five.cc", "-o", binary, "-lbenchmark", "-lpthread"], check=True
    )
    return ["{binary}", "--benchmark_min_time=0.01"]


def _build_go(binary: Path, percent: int) -> list[str]:
    flags = ["-c", f"-ldflags=-X five.percent={percent}", "-o", str(binary)]
    environment = os.environ | {"CGO_ENABLED": "0"}  # Go would object to the C++ file beside it.
    subprocess.run([tools.program("go"), "test", *flags], cwd=_SOURCES, env=environment, check=True)
    return ["{binary}", "-test.run=^$", "-test.bench=.", "-test.benchtime=10ms", "-test.benchmem"]


def _build_pytest(binary: Path, percent: int) -> list[str]:
    words = [sys.executable, "-Bm", "pytest", "-p", "no:cacheprovider", _SOURCES / "five.py"]
    binary.write_text(f'#!/bin/sh\nPERCENT={percent} exec {tools.typed(words)} "$@"\n')
    binary.chmod(0o755)
    return ["{binary}", "--assert=plain", "--benchmark-max-time=0.05"]


_HARNESSES: dict[str, tuple[Callable[[Path, int], list[str]], int]] = {
    "google-benchmark": (_build_google_benchmark, 20),
    "go": (_build_go, 20),
    "pytest-benchmark": (_build_pytest, 45),
}


def _row(harness: str, folder: Path) -> tuple[list[str], bool]:
    """Makes one harness's trials. Returns its table row, and whether it met the target."""
    build, budget = _HARNESSES[harness]
    (folder / "neighbour").mkdir(exist_ok=True)
    neighbours = Planted.build(folder / "neighbour").neighbours
    command, _ = (build(folder / side, percent) for side, percent in _PERCENTS.items())
    suite = folder / "suite.toml"
    suite.write_text(
        f'[[workload]]\nname = "five"\nharness = "{harness}"\ncommand = {json.dumps(command)}\n'
    )
    binaries = ("--base-binary", folder / "base", "--head-binary", folder / "head")
    found, quiet, ratios = 0, 0, []
    for number in range(_TRIALS):
        with neighbours(harness != "pytest-benchmark" or is_noisy(number)):
            report, _ = tools.pairbench("measure", "--suite", suite, *binaries, "--budget", budget)
        cells = report.outcome.workloads[0].cells if report.outcome.kind == "summarized" else []
        planted = [
            cell for cell in cells if cell.label and _PLANTED in cell.label.partition("-")[0]
        ]
        found += any(cell.measure == "time" and cell.verdict == "regressed" for cell in planted)
        quiet += not any(cell.verdict in SIGNALS for cell in cells if cell not in planted)
        ratios += [cell.ratio for cell in planted if cell.measure == "time" and cell.ratio]
        print(harness, number, found, quiet, file=sys.stderr)
    met = min(found, quiet) >= 0.9 * _TRIALS
    counts = [f"{count} of {_TRIALS}" for count in (found, quiet)]
    target = "9 and 9" + ("" if met else ", missed")
    return [harness, f"{budget} s", *counts, f"{median(ratios or [1]) - 1:+.1%}", target], met


def main() -> int:
    """Prints the figures, and returns the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("harnesses", nargs="*", help=f"default: {', '.join(_HARNESSES)}")
    with tempfile.TemporaryDirectory() as folder:
        rows = [_row(name, Path(folder)) for name in parser.parse_args().harnesses or _HARNESSES]
    print(tools.machine(), end="\n\n")
    headings = [
        "Harness",
        "Budget",
        "Found",
        "No signal in the other four",
        "Median estimate",
        "Target",
    ]
    tools.print_table(headings, [cells for cells, _ in rows])
    return 0 if all(met for _, met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
