"""Google Benchmark's JSON."""

import collections
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pairbench.formats.contract import Figure
from pairbench.formats.metrics import Unit
from pairbench.harnesses.readings import SECONDS, NoResultsError, Readings, measured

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
_OLD_AGGREGATE = re.compile(r"_(mean|median|stddev|cv|BigO|RMS)$")
# The JSON does not say which counters are rates, or inverted ones. The console's units do.
_CONSOLE_ROW = re.compile(r"^(\S.*?\S|\S)(?: +[0-9.e+]+ [num]?s){2} +[0-9]+( .*)$", re.MULTILINE)
_COUNTER = r"[0-9.e+-]+[kMGTPEZYmunpfaz]?i?B?(/s|s|)(?!\S)"


def read(text: str, console: str, readings: Readings) -> None:
    """`console` is what the same process printed."""
    rows = json.loads(text)["benchmarks"]
    iterations = [row for row in rows if not _is_aggregate(row)]
    if rows and not iterations:
        raise NoResultsError(
            "it has only aggregates, so leave out --benchmark_report_aggregates_only"
        )
    printed = collections.defaultdict(list)
    for name, counters in _CONSOLE_ROW.findall(console):
        printed[name].append(counters)
    registered: dict[str, list[object]] = collections.defaultdict(list)
    for row in iterations:
        # One name can be registered twice, and only the indices tell the two apart.
        place, places = (
            (row.get("family_index"), row.get("per_family_instance_index")),
            registered[row["name"]],
        )
        places += [place] if place not in places else []
        number = places.index(place) + 1
        benchmark = Figure(name=row["name"] + (f"#{number}" if number > 1 else ""))
        if row.get("error_occurred") or row.get("skipped"):
            readings.add_mishap(benchmark, "failed" if row.get("error_occurred") else "skipped")
        else:
            lines = printed[row["name"]] or printed[row["name"] + "_mean"]
            _add_row(benchmark, row, _units(row, lines), readings)


def _units(row: Any, lines: Sequence[str]) -> dict[str, str]:
    """Of the counters that have one. As a table, the console gives them in order, with no names."""
    numbers = {key for key, value in row.items() if type(value) in (int, float)}
    keys = sorted(numbers - _OWN_KEYS - set(_MEMORY))
    found = collections.defaultdict(set)
    for line in lines:
        for key, word in zip(keys, [*line.split(), *[""] * len(keys)], strict=False):
            named = re.search(f" {re.escape(key)}={_COUNTER}", line)
            if match := named or re.match(_COUNTER, word):
                found[key].add(match[1])
    return {key: units.pop() for key, units in found.items() if units in ({"s"}, {"/s"})}


def _add_row(benchmark: Figure, row: Any, units: Mapping[str, str], readings: Readings) -> None:
    factor = SECONDS[row.get("time_unit", "ns")]
    readings.add(benchmark, row["real_time"] * factor)
    readings.add(measured(benchmark, "cpu_time", "seconds"), row["cpu_time"] * factor)
    for key, value in row.items():
        name = "counter time" if key == benchmark.measure else key
        if key in _MEMORY:
            readings.add(measured(benchmark, key, _MEMORY[key]), value)
        elif units.get(key) == "s":
            readings.add(measured(benchmark, name, "seconds"), value)
        elif key not in _OWN_KEYS:
            readings.add_counter(benchmark, name, value, rate=key in units)


def _is_aggregate(row: Any) -> bool:
    if "run_type" in row:
        return bool(row["run_type"] == "aggregate")
    return bool(_OLD_AGGREGATE.search(row["name"]))
