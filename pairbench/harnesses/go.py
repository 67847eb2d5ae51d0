"""What `go test -bench` prints, which is Go's benchmark data format amid the tests' own output."""

import re
from collections.abc import Iterator, Mapping, Sequence

from pairbench.formats.contract import Figure
from pairbench.formats.metrics import Better, Unit
from pairbench.harnesses.readings import RATE_ENDINGS, SECONDS, Readings, measured

_NAME = re.compile(r"Benchmark(?![a-z])\S*")
_RESULT = re.compile(r"\s*[0-9]+((?:\s+(?:[-+]?[0-9.][0-9.e+-]*|NaN|[-+]Inf)\s+\S+)+)\s*")
_MISHAP = re.compile(r"--- (FAIL|SKIP): (Benchmark\S*)")
_PACKAGE = re.compile(r"pkg: (\S+)")
_PACKAGE_END = re.compile(r"(?:ok  |FAIL)\t(\S+)")
_DIRECTION = re.compile(r"^Unit (\S+)(?= ).*? better=(higher|lower)\b", re.MULTILINE)
_BYTES = {"B": 1, "bytes": 1, "KB": 1e3, "kB": 1e3, "MB": 1e6, "GB": 1e9}


def read(text: str, readings: Readings) -> None:
    """A benchmark is named as Go prints it, after its package and a dot."""
    declared: dict[str, Better] = dict(_DIRECTION.findall(text))
    for package, lines in _packages(text.splitlines()):
        group, running = package and f"{package}.", None
        for line in lines:
            if name := _NAME.match(line):
                running = Figure(group=group, name=name[0])
            if mishap := _MISHAP.search(line):
                benchmark = Figure(group=group, name=mishap[2])
                readings.add_mishap(benchmark, "failed" if mishap[1] == "FAIL" else "skipped")
                running = None
            # What a benchmark prints itself comes between its name and its result.
            elif running and (result := _RESULT.fullmatch(line, name.end() if name else 0)):
                words = result[1].split()
                for number, measure in zip(words[::2], words[1::2], strict=True):
                    figure, factor = _figure(running, measure, declared)
                    readings.add(figure, float(number) * factor)
                running = None


def _packages(lines: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """A benchmark that fails at once is reported before its package is named."""
    package, section = "", list[str]()
    for line in lines:
        start, end = _PACKAGE.match(line), _PACKAGE_END.match(line)
        if end or (start and package):
            yield package or (end[1] if end else ""), section
            package, section = "", []
        package = start[1] if start else package
        section.append(line)
    yield package, section


def _figure(
    benchmark: Figure, measure: str, declared: Mapping[str, Better]
) -> tuple[Figure, float]:
    """With the factor that converts its values."""
    if measure in ("ns/op", "sec/op"):
        return benchmark, SECONDS[measure.removesuffix("/op")]
    quantity = measure.partition("/")[0].rpartition("-")[2]
    unit: Unit = "seconds" if quantity in SECONDS else "bytes" if quantity in _BYTES else "count"
    factor = SECONDS.get(quantity) or _BYTES.get(quantity, 1)
    better: Better | None = "lower" if measure.endswith("/op") or unit == "seconds" else None
    if measure.endswith(RATE_ENDINGS) and unit != "seconds":
        unit, better = "bytes-per-second" if unit == "bytes" else "per-second", "higher"
    return measured(benchmark, measure, unit, declared.get(measure, better)), factor
