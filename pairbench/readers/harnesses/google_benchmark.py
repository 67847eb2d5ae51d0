"""Reads the JSON that Google Benchmark writes."""

import collections
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pairbench.formats.contract import Figure
from pairbench.formats.metrics import BENCHMARK_CPU_TIME, Unit
from pairbench.readers.harnesses.reader import Alone, HarnessReader, literal, read_text
from pairbench.readers.harnesses.readings import COUNTER_PREFIX, SECONDS, Readings, other_figure
from pairbench.readers.locales import locale_fault

_OWN_KEYS = {
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "iterations",
    "real_time",
    "cpu_time",
}
_MEMORY: Mapping[str, Unit] = {
    "allocs_per_iter": "count",
    "max_bytes_used": "bytes",
    "total_allocated_bytes": "bytes",
    "net_heap_growth": "bytes",
}
_MEMORY_TOTALS = ("total_allocated_bytes", "net_heap_growth")
_OLD_AGGREGATES = ("mean", "median", "stddev", "BigO", "RMS")
# The JSON does not say which counters are rates, or inverted ones. The console's units do.
_CONSOLE_ROW = re.compile(r"^(\S.*?\S|\S)(?: +[0-9.e+]+ [num]?s){2} +[0-9]+( .*)$", re.MULTILINE)
_AMOUNT = r"[0-9.e+-]+[kMGTPEZYmunpfaz]?i?B?(/s|s|)(?!\S)"
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Reader(HarnessReader):
    """Reads the values from the JSON, and the counters' units from the table on stdout."""

    hint = "check its filter, and pass --benchmark_out={metrics} or no such flag"
    time_names = ("real_time", "manual_time", "Time")

    def can_share(self, argv: Sequence[str]) -> bool:
        return True

    def variables(self, results: Path, environment: Mapping[str, str]) -> dict[str, str]:
        return {"BENCHMARK_OUT": str(results), "BENCHMARK_OUT_FORMAT": "json"}

    def alone(
        self, benchmark: Figure, seconds: float, argv: Sequence[str], environment: Mapping[str, str]
    ) -> Alone:
        pattern = f"^{literal(benchmark.name)}$"
        return Alone([*argv, f"--benchmark_filter={pattern}"], {"BENCHMARK_FILTER": pattern})

    def read(self, results: Path, stdout: Path, readings: Readings) -> None:
        if not (text := read_text(results)):
            return
        printed = collections.defaultdict(list)
        for name, counters in _CONSOLE_ROW.findall(_COLOUR.sub("", read_text(stdout))):
            printed[name].append(counters)
        for name, suffix, repetitions in _benchmarks(_rows(text)):
            benchmark = Figure(name=name + suffix)
            units = _units(repetitions[0], printed[name] or printed[f"{name}_mean"])
            for row in repetitions:
                if row.get("error_occurred") is True:
                    readings.add_mishap(benchmark, "failed")
                elif row.get("skipped") is True:
                    readings.add_mishap(benchmark, "skipped")
                else:
                    _add_row(benchmark, row, units, readings)

    def read_shared(self, results: Path, stdout: Path, readings: Readings) -> None:
        """Leaves out the CPU time beside a manual time. It cannot stand in, however close it is."""
        self.read(results, stdout, readings)
        for figure in list(readings.figures.values()):
            if figure.measure == BENCHMARK_CPU_TIME and "manual_time" in _options(figure):
                readings.discard(figure)

    def is_judged_by_default(self, figure: Figure) -> bool:
        """Leaves out totals that grow with the iterations, and a CPU time that misses the work.

        Beside a manual time, it counts what the benchmark chose not to time. With `UseRealTime()`
        it is that of a thread that may only wait, unless the whole process is measured.
        """
        options = _options(figure)
        if figure.measure == BENCHMARK_CPU_TIME:
            waits = "real_time" in options and "process_time" not in options
            return not (waits or "manual_time" in options)
        return figure.measure not in _MEMORY_TOTALS


def _options(figure: Figure) -> list[str]:
    """Returns the parts that the harness added to a benchmark's name, such as `manual_time`."""
    return re.split("[/#]", figure.name)[1:]


def _rows(text: str) -> Any:
    try:
        # The harness leaves most control characters in a label or a message unescaped.
        return json.loads(text, strict=False, object_pairs_hook=_without_overwriting)["benchmarks"]
    except json.JSONDecodeError as error:
        raise ValueError(locale_fault(text) or str(error)) from error


def _without_overwriting(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Builds a JSON object, giving a repeated key the counter prefix.

    The harness writes counters after its own keys, even one that has the same name as a key.
    """
    row: dict[str, Any] = {}
    for key, value in pairs:
        row[COUNTER_PREFIX + key if key in row else key] = value
    return row


def _benchmarks(rows: Sequence[Any]) -> Iterator[tuple[str, str, list[Any]]]:
    """Yields each benchmark's name, a suffix such as `#2` if the name repeats, and its rows.

    The rows are its repetitions, or their median if the harness reported only aggregates.
    """
    found: dict[str, dict[tuple[int, int], dict[str | None, list[Any]]]] = {}
    for row in rows:
        name, aggregate = _name_and_aggregate(row)
        if aggregate in (None, "median"):
            place = (row.get("family_index", 0), row.get("per_family_instance_index", 0))
            found.setdefault(name, {}).setdefault(place, {}).setdefault(aggregate, []).append(row)
    for name, same_name in found.items():
        # They are numbered as they were registered, since they may run in a random order.
        for number, (_, kinds) in enumerate(sorted(same_name.items()), 1):
            yield name, f"#{number}" if number > 1 else "", kinds.get(None) or kinds["median"]


def _name_and_aggregate(row: Any) -> tuple[str, str | None]:
    """Returns a row's benchmark name, and its aggregate, such as "mean", if it is one.

    Old versions of the harness mark an aggregate only by the end of its name.
    """
    name = row["name"]
    kind = row.get("aggregate_name") or name.rpartition("_")[2]
    if row.get("run_type", "aggregate" if kind in _OLD_AGGREGATES else "iteration") == "iteration":
        return name, None
    return name.removesuffix(f"_{kind}"), kind


def _counters(row: Any) -> list[str]:
    """Returns the names of a row's user-defined counters, in the harness's order."""
    numbers = (key for key, value in row.items() if type(value) in (int, float))
    return [key for key in numbers if key not in _OWN_KEYS and key not in _MEMORY]


def _units(row: Any, lines: Sequence[str]) -> dict[str, str]:
    """Returns "s" or "/s" for each counter that the console's lines show with that unit.

    With tabular counters, the console gives the values in order and without names.
    """
    keys = _counters(row)
    found = collections.defaultdict(set)
    for line in lines:
        for key, word in zip(keys, [*line.split(), *[""] * len(keys)], strict=False):
            named = re.search(f" {re.escape(key.removeprefix(COUNTER_PREFIX))}={_AMOUNT}", line)
            if match := named or re.match(_AMOUNT, word):
                found[key].add(match[1])
    return {key: units.pop() for key, units in found.items() if units in ({"s"}, {"/s"})}


def _add_row(benchmark: Figure, row: Any, units: Mapping[str, str], readings: Readings) -> None:
    factor = SECONDS[row["time_unit"]]
    readings.add(benchmark, row["real_time"], factor)
    readings.add(other_figure(benchmark, BENCHMARK_CPU_TIME, "seconds"), row["cpu_time"], factor)
    for key in _counters(row):
        if units.get(key) == "s":
            readings.add(other_figure(benchmark, key, "seconds"), row[key])
        else:
            readings.add_counter(benchmark, key, row[key], rate=key in units)
    for key, unit in _MEMORY.items():
        readings.add(other_figure(benchmark, key, unit), row.get(key))
