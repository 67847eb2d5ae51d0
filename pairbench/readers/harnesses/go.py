"""Reads what `go test -bench` prints: Go's benchmark format, mixed with the tests' own output."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pairbench.analysis.benchmarks import lineage
from pairbench.formats.contract import Figure
from pairbench.formats.metrics import Better, Unit
from pairbench.formats.run import Mishap, Run
from pairbench.readers.harnesses.reader import Alone, HarnessReader, literal, read_text
from pairbench.readers.harnesses.readings import (
    RATE_ENDINGS,
    SECONDS,
    NoResultsError,
    Readings,
    other_figure,
)

_NAME = re.compile(r"Benchmark(?![a-z])\S*")
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|NaN|[-+]Inf"
_RESULT = re.compile(rf"\s*[0-9]+((?:\s+(?:{_NUMBER})\s+\S+)+)\s*")
_PADDING = re.compile(r" *\t")
_COUNT_END = re.compile(r"(?<=[ 0-9]{7})[0-9]\t")
_CRASH = re.compile(r"exit status (?!1$)|signal: ")
_MISHAP = re.compile(r"--- (FAIL|SKIP): (Benchmark\S*)")
_PACKAGE = re.compile(r"pkg: (\S+)")
_PACKAGE_END = re.compile(r"(?:ok  |FAIL)\t(\S+)")
_DIRECTION = re.compile(r"^Unit (\S+)(?= ).*? better=(higher|lower)\b", re.MULTILINE)
_CPU_COUNT = re.compile(r"-[0-9]+$")
_CPU_LIST = re.compile(r"\0--?test\.cpu[=\0]([^\0]+)")
_ALONE_SECONDS = 0.25
_BYTES = {"B": 1, "bytes": 1, "KB": 1e3, "kB": 1e3, "MB": 1e6, "GB": 1e9}


class Reader(HarnessReader):
    """Reads Go's results from stdout. A benchmark's name is its package, a dot and Go's name."""

    hint = "pass -bench to `go test`, or -test.bench to a test binary, and leave out -json"
    time_names = ("ns/op", "sec/op")
    timed_frames = r"^testing\.\(\*B\)\.runN$|^runtime\.(gcBgMarkWorker|bgsweep|systemstack)$"

    def read(self, results: Path, stdout: Path, readings: Readings) -> None:
        text = read_text(stdout)
        declared: dict[str, Better] = dict(_DIRECTION.findall(text))
        for package, lines in _packages(text.splitlines()):
            _check_not_crashed(package, lines)
            group = package and f"{package}."
            for name, result in _results(lines):
                benchmark = Figure(group=group, name=name)
                time = "ns/op" if "ns/op" in result else "sec/op"
                for number, measure in zip(result[::2], result[1::2], strict=True):
                    figure, factor = _figure(benchmark, measure, declared)
                    readings.add(benchmark if measure == time else figure, float(number), factor)
            for word, name in _MISHAP.findall("\n".join(lines)):
                mishap: Mishap = "failed" if word == "FAIL" else "skipped"
                readings.add_mishap(Figure(group=group, name=name), mishap)

    def can_share(self, argv: Sequence[str]) -> bool:
        """Returns whether it is a test binary. `go test` spends most of its time elsewhere."""
        return any(word.startswith(("-test.bench", "--test.bench")) for word in argv)

    def flags_for_one(self, benchmark: Figure, iterations: int, argv: Sequence[str]) -> list[str]:
        # Go matches each level of a name by itself. A last "-2" may be the number of CPUs.
        name = _CPU_COUNT.sub("", benchmark.name)
        cpus = benchmark.name.removeprefix(name)
        # With -test.cpu=1,2 each count makes a benchmark of its own, which must keep that count.
        lists = _CPU_LIST.findall("\0".join(argv))
        count = cpus[1:] if lists and cpus[1:] in re.findall("[0-9]+", lists[-1]) else "1"
        if lists and count == "1":
            name, cpus = benchmark.name, ""
        pattern = literal(name).replace("/", "$/^")
        return [
            f"-test.bench=^{pattern}{f'({cpus})?' if cpus else ''}$",
            f"-test.benchtime={iterations}x",
            "-test.count=1",
            f"-test.cpu={count}",
        ]

    def alone(
        self, benchmark: Figure, seconds: float, argv: Sequence[str], environment: Mapping[str, str]
    ) -> Alone:
        iterations = min(math.ceil(_ALONE_SECONDS / seconds), 10**9)
        flags = self.flags_for_one(benchmark, iterations, argv)
        # Go makes an untimed iteration first, unless it is asked for only one.
        return Alone([*argv, *flags], iterations=iterations + (iterations > 1))

    def figures_with_cells(self, figures: Sequence[Figure], runs: Sequence[Run]) -> list[Figure]:
        """Leaves out each name that was never measured and only shortens another.

        Go also reports a failure or skip under the parent's name, or without the CPU count.
        """
        names = {figure.full_name for figure in figures}
        shorter = {short for name in names for short in lineage(name) if short != name}
        measured = {metric for run in runs for metric in run.figures or ()}
        return [f for f in figures if f.metric in measured or f.full_name not in shorter]


def _results(lines: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Returns each result's benchmark name, with its words: a number, a unit, a number, and so on.

    A result with no time may be text that the benchmark printed, so a later one replaces it.
    """
    results: list[tuple[str, list[str]]] = []
    for line in lines:
        name, result = _name_and_result(line)
        if name:
            results.append((name, result))
        elif result and results and "ns/op" not in results[-1][1]:
            results[-1] = (results[-1][0], result)
    return results


def _name_and_result(line: str) -> tuple[str | None, list[str]]:
    """Returns the benchmark name and the result's words in a line. Either may be missing.

    A benchmark's own output may surround them. They can still be found, because Go pads the
    iteration count to eight columns, and ends both the name and the count with a tab.
    """
    name = _NAME.match(line)
    result = name and _RESULT.fullmatch(line, name.end())
    if not result:
        name = next((n for n in _NAME.finditer(line) if _PADDING.match(line, n.end())), None)
        count = _COUNT_END.search(line, name.end() if name else 0)
        result = count and _RESULT.fullmatch(line, count.start())
    return name[0] if name else None, result[1].split() if result else []


def _check_not_crashed(package: str, lines: Sequence[str]) -> None:
    """Raises if the package crashed. Its later benchmarks never started, and would look removed."""
    if any("--- FAIL: Benchmark" in line for line in lines):
        last = max(n for n, line in enumerate(lines) if _NAME.match(line) or _MISHAP.search(line))
        finished = any(line.endswith(("PASS", "FAIL")) for line in lines[last:])
        crashed = not finished or any(map(_CRASH.match, lines[-2:]))
    else:
        crashed = any(line.startswith("FAIL\t") for line in lines)
    if crashed:
        raise NoResultsError(f"the package {package[:200] or 'under test'} failed as a whole")


def _packages(lines: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Yields each package's name and its lines.

    Lines before a `pkg:` line count too, since a benchmark that fails at once is reported there.
    """
    package, section = "", list[str]()
    for line in lines:
        if start := _PACKAGE.match(line):
            if package:
                yield package, section
                section = []
            package = start[1]
        section.append(line)
        if end := _PACKAGE_END.match(line):
            yield package or end[1], section
            package, section = "", []
    yield package, section


def _figure(
    benchmark: Figure, measure: str, declared: Mapping[str, Better]
) -> tuple[Figure, float]:
    """Returns the figure for a unit such as `MB/s`, and the factor that converts its values."""
    quantity = measure.partition("/")[0].rpartition("-")[2]
    unit: Unit = "seconds" if quantity in SECONDS else "bytes" if quantity in _BYTES else "count"
    factor = SECONDS.get(quantity) or _BYTES.get(quantity, 1)
    better: Better | None = "lower" if measure.endswith("/op") or unit == "seconds" else None
    if measure.endswith(RATE_ENDINGS) and unit != "seconds":
        unit, better = "bytes-per-second" if unit == "bytes" else "per-second", "higher"
    return other_figure(benchmark, measure, unit, declared.get(measure, better)), factor
