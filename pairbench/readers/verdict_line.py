"""Decodes the one line of NDJSON in which a program reports its phases and counts."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pairbench.formats.model import clipped
from pairbench.formats.report import LEAST_TIME
from pairbench.formats.run import Counts, PhaseValue
from pairbench.formats.trees import check_nesting, composed, refuse_repeats, without_repeats
from pairbench.formats.workload import MAX_PHASES, Phases
from pairbench.phases import PhaseError, union_length
from pairbench.readers.verdict_search import StreamError, find_verdict_line

MAX_COUNTS = 200
_MAX_NAME_BYTES = 800
_MAX_SECONDS = 1e15
_MAX_NUMBER = 1e100
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


class VerdictLine(NamedTuple):
    """A run's verdict line, as written and as decoded. Durations are in seconds."""

    text: bytes
    phases: dict[str, PhaseValue]
    overlapping: set[str]
    """The phases that the line marks as overlapping others."""
    counts: Counts


def read_verdict_line(path: Path, keys: Phases, check: Callable[[], None]) -> VerdictLine:
    """Finds and decodes the verdict line in a file, or raises `StreamError`.

    Other lines are ignored, JSON or not. `check` is called now and then, and may raise to stop.
    """
    try:
        text = find_verdict_line(path, keys, check)
        data = json.loads(text, object_pairs_hook=without_repeats)
        check_nesting(data)
        durations = _durations(data, keys)
        return VerdictLine(
            text,
            {name: _phase(name, value, keys) for name, value in durations.items()},
            {name for name, value in durations.items() if _is_overlapping(value)},
            _counts(data, keys),
        )
    except (ValueError, RecursionError) as error:
        fault = str(error).encode(errors="backslashreplace").decode()
        raise StreamError("stream-undecodable", clipped(fault)) from error


def _value_at(data: Any, path: str) -> Any:
    """Returns the value at a dotted path, or None if there is none. A key may itself hold dots."""
    if not path:
        return data
    if not isinstance(data, dict):
        return None
    first, _, rest = path.partition(".")
    return data[path] if path in data else _value_at(data.get(first), rest)


def _durations(data: Any, keys: Phases) -> Mapping[str, Any]:
    durations = _value_at(data, keys.durations)
    if durations is None:
        return {}
    if not isinstance(durations, dict):
        raise ValueError(f"{keys.durations} is not an object of durations")
    refuse_repeats(map(composed, durations), "phase")
    durations = {composed(name): value for name, value in durations.items()}
    # A program's own total would count everything twice.
    names = keys.names or [name for name in durations if name.lower() != "total"]
    if len(names) > MAX_PHASES:
        raise ValueError(f"there are over {MAX_PHASES} phases")
    return {_checked_name(name): durations[name] for name in names if name in durations}


def _phase(name: str, value: Any, keys: Phases) -> PhaseValue:
    per_second = _PER_SECOND[keys.unit]
    if value is None:
        return "not-recorded"
    if isinstance(value, dict):
        tag = value.get("_tag", "measured")
        if tag in ("not-run", "not-recorded"):
            return "not-run" if tag == "not-run" else "not-recorded"
        units = [unit for unit in _PER_SECOND if unit in value]
        if tag != "measured":
            raise ValueError(
                f"the phase {name!r} is not measured, not-run or not-recorded, but {tag!r}"
            )
        if len(units) + ("intervals" in value) != 1:
            raise ValueError(f"the phase {name!r} needs just one of s, ms, us, ns and intervals")
        per_second = _PER_SECOND[units[0]] if units else per_second
        value = value[units[0]] if units else _covered_time(name, value["intervals"])
    if not _is_number(value) or not 0 <= value / per_second <= _MAX_SECONDS:
        raise ValueError(f"the phase {name!r} has {json.dumps(value)[:40]}, which is no duration")
    seconds: float = value / per_second
    return seconds if seconds >= LEAST_TIME else 0.0


def _covered_time(name: str, intervals: Any) -> float:
    """Returns the time that a phase's intervals cover, counting overlaps once."""
    if not isinstance(intervals, list) or not all(
        isinstance(one, list) and len(one) == 2 and all(map(_is_number, one)) for one in intervals
    ):
        raise ValueError(f"the intervals of {name!r} are not a list of [start, end]")
    try:
        return union_length(map(tuple, intervals))
    except PhaseError as error:
        raise ValueError(f"in the phase {name!r}, {error}") from error


def _is_overlapping(value: Any) -> bool:
    return isinstance(value, dict) and ("intervals" in value or value.get("overlapping") is True)


def _counts(data: Any, keys: Phases) -> Counts:
    counts: Counts = {}
    for path in keys.counts:
        value = _value_at(data, path)
        is_only_table = len(keys.counts) == 1 and isinstance(value, dict)
        for name, count in _numbers(value, "" if is_only_table else path):
            counts[_checked_name(composed(name))] = count
            if len(counts) > MAX_COUNTS:
                raise ValueError(f"there are over {MAX_COUNTS} counts")
    return counts


def _numbers(value: Any, path: str) -> Iterator[tuple[str, int | float]]:
    """Yields each number in nested objects, with its dotted path."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _numbers(inner, f"{path}.{key}" if path else key)
    elif _is_number(value):
        yield path, value
    elif value is not None:
        raise ValueError(f"the count {path!r} has {json.dumps(value)[:40]}, which is no number")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= _MAX_NUMBER


def _checked_name(name: str) -> str:
    if not 0 < len(name.encode()) <= _MAX_NAME_BYTES:
        raise ValueError(f"the name {name[:40]!r} is empty or too long")
    return name
