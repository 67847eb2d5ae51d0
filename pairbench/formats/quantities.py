"""Durations, moments, sizes and percentages, as people type them."""

import datetime
import re
from collections.abc import Callable, Mapping

_SECONDS = {
    name: factor
    for factor, names in (
        (1e-9, "ns nsec nanosecond nanoseconds"),
        (1e-6, "us µs μs usec microsecond microseconds"),
        (1e-3, "ms msec msecs millisecond milliseconds"),
        (1.0, "s sec secs second seconds"),
        (60.0, "m min mins minute minutes"),
        (3600.0, "h hr hrs hour hours"),
    )
    for name in names.split()
}
_BYTES = {
    **dict.fromkeys(("b", "byte", "bytes"), 1.0),
    **{f"{prefix}b": 1000.0**power for power, prefix in enumerate("kmg", 1)},
    **{f"{prefix}ib": 1024.0**power for power, prefix in enumerate("kmg", 1)},
}
_NUMBER = r"(?:[0-9]{1,15}(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?"
_TERM = rf"({_NUMBER})\s*([^\W\d]+)\s*"


def parse_duration(text: str) -> float:
    """Returns the seconds in a text such as `90`, `1.5s`, `250 ms` or `1m30s`."""
    return _parse(text, _SECONDS, "a duration, such as 500ms, 90s or 1m30s")


def parse_moment(text: str) -> float:
    """Returns the Unix time in `1798200000` or `2026-12-25T12:00:00Z`. No offset means local."""
    if re.fullmatch(r"[0-9]{1,11}(\.[0-9]*)?", text.strip()):
        return float(text)
    try:
        return datetime.datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"{text!r} is neither Unix seconds nor a time such as 2026-12-25T12:00:00Z; "
            "for a duration, use --budget"
        ) from error


def parse_size(text: str) -> float:
    """Returns the whole bytes in a text such as `4096`, `512KiB` or `1.1 MB`."""
    return round(_parse(text, _BYTES, "a size, such as 4096, 512KiB or 1MB"), 0)


def parse_percent(text: str) -> float:
    """Returns the percentage in a text such as `2` or `2.5%`."""
    return _parse(text.strip().removesuffix("%"), {}, "a percentage, such as 2 or 2.5%")


def parse_whole(text: str) -> int:
    """Returns the whole number in the text."""
    try:
        return int(text)
    except ValueError as error:
        raise ValueError(f"{text!r} is not a whole number") from error


def bounded(parse: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    """Returns a parser like `parse` that also refuses a value outside these bounds."""

    def parse_within(text: str) -> float:
        if not low <= (value := parse(text)) <= high:
            raise ValueError(f"{text!r} is not between {low:g} and {high:g}")
        return value

    return parse_within


def _parse(text: str, units: Mapping[str, float], expected: str) -> float:
    plain = text.strip().lower()
    if re.fullmatch(_NUMBER, plain):
        return float(plain)
    if re.fullmatch(f"(?:{_TERM})+", plain):
        terms = re.findall(_TERM, plain)
        if all(unit in units for _, unit in terms):
            return sum(float(number) * units[unit] for number, unit in terms)
    raise ValueError(f"{text!r} is not {expected}")
