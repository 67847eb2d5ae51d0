"""Reads the estimates that Criterion.rs saves for each benchmark."""

import json
import platform
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pairbench.formats.contract import Figure
from pairbench.readers.harnesses import criterion_runner
from pairbench.readers.harnesses.reader import Alone, HarnessReader, literal, read_text
from pairbench.readers.harnesses.readings import SECONDS, Readings, other_figure

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNITS = (  # In Criterion's own output, and in its "bencher" format.
    re.compile(r"^(.+?)\s+time: +\[ *[0-9.]+ ?([^\s0-9.%]\S*) ", re.MULTILINE),
    re.compile(r"^test (.+) \.\.\. bench: +[0-9,]+ (\S+)/iter", re.MULTILINE),
)
_ZERO_TIME = re.compile(r"At least one measurement of benchmark (.+) took zero time")
_REPEAT = re.compile(r" #[0-9]+$")
_BYTES = {"Bytes": 1, "BytesDecimal": 1, "Bits": 1 / 8}
_THROUGHPUT = "thrpt"


class Reader(HarnessReader):
    """Reads the time that Criterion prints. A benchmark's name is its target and its ID."""

    hint = "run `cargo bench` or a bench binary, check its filter, and pass no baseline flag"
    timed_frames = r"criterion::(bencher|routine)::"

    def variables(self, results: Path, environment: Mapping[str, str]) -> dict[str, str]:
        script = shlex.join([sys.executable, "-IS", criterion_runner.__file__])
        # Cargo splits a runner at blanks, so the paths are in a variable of their own.
        runners = {
            name: environment.get(name, '/bin/sh -c eval${IFS}"$PAIRBENCH_RUNNER"')
            for libc in ("GNU", "MUSL")
            for name in [f"CARGO_TARGET_{platform.machine().upper()}_UNKNOWN_LINUX_{libc}_RUNNER"]
        }
        return runners | {
            "PAIRBENCH_RUNNER": f'exec {script} "$0" "$@"',
            "CRITERION_HOME": str(_home(results)),
        }

    def flags(self, program: Path, arguments: Sequence[str]) -> list[str]:
        return criterion_runner.added_flags(str(program), arguments) or []

    def alone(
        self, benchmark: Figure, seconds: float, argv: Sequence[str], environment: Mapping[str, str]
    ) -> Alone:
        pattern = f"^{literal(benchmark.name)}$"
        if "--bench" in argv and Path(argv[0]).name != "cargo":  # It is the program itself.
            return Alone([argv[0], *criterion_runner.with_filter(argv[1:], pattern)])
        only = {"PAIRBENCH_FILTER": pattern, "PAIRBENCH_TARGET": benchmark.group}
        return Alone(argv, only)

    def read(self, results: Path, stdout: Path, readings: Readings) -> None:
        printed = dict(_outputs(_COLOUR.sub("", read_text(stdout))))
        units = {
            target: dict(found for pattern in _UNITS for found in pattern.findall(text))
            for target, text in printed.items()
        }
        home = _home(results)
        for path in sorted(home.rglob("new/benchmark.json"), key=_order_of_running):
            folder = path.relative_to(home).parts[0]
            target = folder if folder.endswith("::") else ""  # Criterion's folders have no colon.
            about = json.loads(read_text(path))
            estimates = json.loads(read_text(path.with_name("estimates.json")))
            typical = (estimates.get("slope") or estimates["mean"])["point_estimate"]
            benchmark = Figure(group=target, name=_name(about))
            if units.get(target, {}).get(about["title"], "ns") in (*SECONDS, "ps"):
                readings.add(benchmark, typical, SECONDS["ns"])
                _add_throughput(benchmark, about.get("throughput") or {}, typical, readings)
            else:  # It has its own `Measurement`, such as cycles, whose unit is not saved.
                readings.add(other_figure(benchmark, "measurement", "count"), typical)
        for target, text in printed.items():
            for title in _ZERO_TIME.findall(text):
                readings.add_mishap(Figure(group=target, name=title), "failed")

    def is_judged_by_default(self, figure: Figure) -> bool:
        """Leaves out the throughput, which is a constant divided by the time."""
        return figure.measure != _THROUGHPUT


def _home(results: Path) -> Path:
    """Returns Criterion's folder. Like `results`, it is one side's, and is removed for each run."""
    return results.with_suffix(".criterion")


def _order_of_running(path: Path) -> tuple[int, Path]:
    return path.stat().st_mtime_ns, path


def _outputs(text: str) -> Iterator[tuple[str, str]]:
    """Yields each target's name and what it printed. Outside Cargo, the name is empty."""
    unnamed, *named = text.split(criterion_runner.TARGET_LINE)
    yield "", unnamed
    for output in named:
        target, _, rest = output.partition("\n")
        yield target, rest


def _name(about: Any) -> str:
    """Returns a benchmark's ID, with Criterion's `#2` if it repeats. The title may be cut short."""
    name: str = about["full_id"]
    repeat = about["title"] != name and _REPEAT.search(about["title"])
    return name + repeat[0] if repeat else name


def _add_throughput(
    benchmark: Figure, amounts: Mapping[str, Any], nanoseconds: float, readings: Readings
) -> None:
    for kind, amount in amounts.items() if nanoseconds else ():
        count = amount["elements"] if kind == "ElementsAndBytes" else amount * _BYTES.get(kind, 1)
        figure = other_figure(
            benchmark, _THROUGHPUT, "bytes-per-second" if kind in _BYTES else "per-second", "higher"
        )
        readings.add(figure, count / nanoseconds, 1 / SECONDS["ns"])
