"""Formats numbers for people to read."""

import math

from pairbench.analysis.outcomes import is_exact_difference
from pairbench.formats.metrics import Unit
from pairbench.formats.outcome import Cell, Distribution

ABSENT = "-"
_MOST_IN_FULL = 1e5
_ZERO_LIKE = 1e-6

_SCALES: dict[Unit, tuple[tuple[float, str], ...]] = {
    "seconds": ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "bytes": ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"), (1, "B")),
    "count": ((1e9, "G"), (1e6, "M"), (1, "")),
    "per-second": ((1e9, "G/s"), (1e6, "M/s"), (1e3, "k/s"), (1, "/s")),
    "bytes-per-second": ((1e9, "GB/s"), (1e6, "MB/s"), (1e3, "kB/s"), (1, "B/s")),
}


def amount(value: float | None, unit: Unit, like: float | None = None) -> str:
    """Formats a value with at least three significant digits, and a symbol such as ms.

    The symbol is the one that suits `like`, or else the value itself.
    """
    if value is None:
        return ABSENT
    scales = _SCALES[unit]
    size = abs(value if like is None else like) or _ZERO_LIKE
    factor, symbol = next((s for s in scales if size >= s[0] * 0.9995), scales[-1])
    scaled = value / factor
    if not symbol:
        return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"
    if abs(scaled) >= _MOST_IN_FULL:
        return f"{scaled:.1e} {symbol}"
    whole = scaled == 0 or (symbol == "B" and scaled == int(scaled))
    decimals = 0 if whole else min(max(2 - math.floor(math.log10(abs(scaled) * 1.0005)), 0), 3)
    return f"{scaled:.{decimals}f} {symbol}"


def signed(value: float, unit: Unit, like: float | None = None) -> str:
    """Formats a difference as `amount` does, with its sign."""
    return ("+" if value > 0 else "") + amount(value, unit, like)


def medians(cell: Cell) -> tuple[str, str]:
    """Formats both sides' medians, in the same unit unless they are far apart."""
    values = [side.median if side else None for side in (cell.base, cell.head)]
    known = [value for value in values if value]
    like = min(known) if known and max(known) < 100 * min(known) else None
    return amount(values[0], cell.unit, like), amount(values[1], cell.unit, like)


def statistics(side: Distribution | None, unit: Unit) -> list[str]:
    """Formats a side's count, median, minimum, maximum and standard deviation."""
    if side is None:
        return ["0", *[ABSENT] * 4]
    values = (side.median, side.min, side.max, side.stdev)
    return [str(side.count), *(amount(value, unit, side.median or None) for value in values)]


def change(cell: Cell) -> str:
    """Formats head against base: as `relative` does, or as a difference if there is no ratio."""
    return difference(cell) if cell.ratio is None else relative(cell.ratio)


def difference(cell: Cell) -> str:
    """Formats head minus base, with its sign."""
    return ABSENT if cell.difference is None else signed(cell.difference, cell.unit)


def interval(cell: Cell) -> str:
    """Formats the confidence interval, in the same terms as `change`."""
    if cell.interval is None:
        return ABSENT
    if cell.ratio is None:
        bounds = (cell.difference or 0.0,) * 2 if is_exact_difference(cell) else cell.interval
        return " to ".join(signed(bound, cell.unit) for bound in bounds)
    as_factor = cell.ratio >= 2 or cell.interval[1] >= 10
    return " to ".join(_relative(bound, as_factor=as_factor) for bound in cell.interval)


def duration(seconds: float) -> str:
    """Formats a length of time roughly, in whole seconds, minutes or hours."""
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"


def relative(ratio: float) -> str:
    """Formats a ratio as a percentage change, or as a factor if it is 2 or more."""
    return _relative(ratio, as_factor=ratio >= 2)


def factor(ratio: float) -> str:
    """Formats a ratio as a factor, such as 0.50x."""
    return f"{ratio:.3g}x" if ratio < 0.1 else _relative(ratio, as_factor=True)


def _relative(ratio: float, *, as_factor: bool) -> str:
    if ratio >= _MOST_IN_FULL:
        return f"{ratio:.0e}x"
    if as_factor:
        return f"{ratio:.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}x"
    return f"{ratio - 1:+z.{1 if ratio < 2 else 0}%}"
