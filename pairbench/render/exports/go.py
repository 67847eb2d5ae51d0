"""Exports Go's benchmark format, in which `benchstat -col side` compares the sides."""

import re
from collections.abc import Iterator, Sequence

from pairbench.formats.contract import SIDES
from pairbench.formats.metrics import BENCHMARK_TIME, Unit
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Report
from pairbench.formats.suite import DEFAULT_ENTRY
from pairbench.render.exports.rows import Row, rows_of

_UNITS: dict[Unit, str] = {
    "seconds": "sec/op",
    "bytes": "B/op",
    "count": "count/op",
    "per-second": "count/s",
    "bytes-per-second": "B/s",
}
# Blanks end a name, a slash and `=` start a part of it, and a last `-N` is a number of CPUs.
_SPECIAL = re.compile(r"[^\w.:,()\[\]+-]|-(?=[0-9]+$)")


def export(reports: Sequence[Report]) -> str:
    """Returns a line for each sample. A metric other than time is in the unit: `cpu-sec/op`."""
    cells = [(row, cell) for row in rows_of(reports) for cell in row.workload.cells]
    higher = dict.fromkeys(_unit(cell) for _, cell in cells if cell.better == "higher")
    lines = [f"Unit {unit} better=higher" for unit in higher]
    for side in SIDES:
        lines += ["", f"side: {side}", ""]
        for row, cell in cells:
            if samples := cell.base if side == "base" else cell.head:
                name, unit = "/".join(_parts(row, cell)), _unit(cell)
                lines += [
                    f"BenchmarkPairs/{name} 1 {value:.12g} {unit}" for value in samples.samples
                ]
    return "\n".join(lines).lstrip("\n") + "\n"


def _parts(row: Row, cell: Cell) -> Iterator[str]:
    if row.report.entry != DEFAULT_ENTRY:
        yield f"entry={_percent_encoded(row.report.entry)}"
    yield f"workload={_percent_encoded(row.workload.name)}"
    if row.workload.fixture:
        yield f"fixture={_percent_encoded(row.workload.fixture)}"
    if cell.measure:
        yield f"benchmark={_percent_encoded(cell.name.removesuffix(f' [{cell.measure}]'))}"


def _unit(cell: Cell) -> str:
    name = cell.measure or cell.metric
    return ("" if name in ("elapsed", BENCHMARK_TIME) else f"{_percent_encoded(name)}-") + _UNITS[
        cell.unit
    ]


def _percent_encoded(text: str) -> str:
    return _SPECIAL.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), text)
