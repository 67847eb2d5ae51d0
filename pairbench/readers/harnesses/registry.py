"""Tells a harness where to leave its results, and collects them."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError

from pairbench.analysis.benchmarks import lineage
from pairbench.formats.contract import Figure
from pairbench.formats.metrics import Better
from pairbench.formats.run import Run
from pairbench.formats.workload import Harness
from pairbench.readers.harnesses import go, google_benchmark, pytest_benchmark
from pairbench.readers.harnesses.readings import NoResultsError, Readings

_LIMIT_MIB = 256
_HINTS: Mapping[Harness, str] = {
    "google-benchmark": "check its filter, and pass --benchmark_out={metrics} or no such flag",
    "go": "pass -bench to `go test`, or -test.bench to a test binary, and leave out -json",
    "pytest-benchmark": "leave out --benchmark-json and --benchmark-skip, and turn xdist off",
}


def variables(harness: Harness, results: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Unlike flags, these reach the harness through any shell or wrapper."""
    if harness == "google-benchmark":
        return {"BENCHMARK_OUT": str(results), "BENCHMARK_OUT_FORMAT": "json"}
    if harness == "pytest-benchmark":
        # These go after the project's own `addopts`, which often turn benchmarks off.
        flags = [
            "--benchmark-enable",
            f"--benchmark-json={results}",
            f"--junitxml={results}.xml",
            "--junit-prefix=",
            "-ojunit_family=xunit1",
        ]
        return {"PYTEST_ADDOPTS": f"{environment.get('PYTEST_ADDOPTS', '')} {shlex.join(flags)}"}
    return {}


def collect(
    harness: Harness, results: Path, stdout: Path, better: Mapping[str, Better]
) -> Readings:
    """Raises `NoResultsError`, or `ValueError` for results that cannot be read."""
    readings = Readings(better)
    try:
        if harness == "go":
            go.read(_text(stdout), readings)
        elif harness == "pytest-benchmark":
            pytest_benchmark.read(_text(results), _text(Path(f"{results}.xml")), readings)
        elif text := _text(results):
            google_benchmark.read(text, _text(stdout), readings)
    except (
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
        ParseError,
    ) as error:
        raise ValueError(f"they are not in the format of {harness}: {error!r}") from error
    if not readings.values():
        if readings.mishaps:
            name, mishap = min(readings.mishaps.items(), key=lambda item: item[1])
            raise NoResultsError(
                f"no benchmark was measured, and {name[:200]} is among the {mishap}"
            )
        raise NoResultsError(f"no benchmark was measured, so {_HINTS[harness]}")
    return readings


def figures_with_cells(
    harness: Harness, figures: Sequence[Figure], runs: Sequence[Run]
) -> list[Figure]:
    """Go reports a mishap under a shorter name too, and that is no benchmark of its own."""
    if harness != "go":
        return list(figures)
    names = {figure.full_name for figure in figures}
    shorter = {short for name in names for short in lineage(name) if short != name}
    measured = {metric for run in runs for metric in run.figures or ()}
    return [f for f in figures if f.metric in measured or f.full_name not in shorter]


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    if path.stat().st_size > _LIMIT_MIB << 20:
        raise ValueError(f"they are over the limit of {_LIMIT_MIB} MiB")
    return path.read_text(encoding="utf-8-sig", errors="replace")
