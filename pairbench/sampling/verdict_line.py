"""Finds and decodes the one line of NDJSON in which a program reports its phases and counts."""

import codecs
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pairbench.formats.report import LEAST_TIME
from pairbench.formats.run import Counts, PhaseValue
from pairbench.formats.workload import MAX_PHASES, Phases
from pairbench.phases import PhaseError, union_length

MAX_LINE_BYTES = 1 << 20
MAX_COUNTS = 200
_MAX_NAME_BYTES = 800
_MAX_SECONDS = 1e15
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_CHECK_EVERY = 4096


class StreamError(Exception):
    """The stream has no usable verdict line."""

    def __init__(self, code: Literal["stream-invalid", "stream-undecodable"], fault: str) -> None:
        super().__init__(fault)
        self.code = code


class VerdictLine(NamedTuple):
    """What a run reported. Durations are seconds."""

    text: bytes
    phases: dict[str, PhaseValue]
    overlapping: set[str]
    """The phases that the line itself says so of."""
    counts: Counts


def read_verdict_line(path: Path, keys: Phases, check: Callable[[], None]) -> VerdictLine:
    """Lines that are not the verdict line are passed over, JSON or not."""
    if not path.is_file():
        raise StreamError("stream-invalid", "it wrote no metrics file")
    try:
        text = _find(path, keys, check)
        data = json.loads(text, object_pairs_hook=_without_repeats)
        durations = _durations(data, keys)
        return VerdictLine(
            text,
            {name: _phase(name, value, keys) for name, value in durations.items()},
            {name for name, value in durations.items() if _says_it_overlaps(value)},
            _counts(data, keys),
        )
    except (ValueError, OverflowError, RecursionError) as error:
        fault = str(error).encode(errors="backslashreplace").decode()
        raise StreamError("stream-undecodable", fault[:500]) from error


def _find(path: Path, keys: Phases, check: Callable[[], None]) -> bytes:
    # Only lines that hold the selector's plain words are parsed, which keeps long logs cheap.
    words = [
        word.encode() for word in re.findall(r'(?<=[ {])"[\w -]+"', json.dumps(keys.line), re.ASCII)
    ]
    found: dict[int, bytes] = {}
    near_miss = None
    with path.open("rb") as file:
        for number, raw in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
            if number % _CHECK_EVERY == 0 or len(raw) > MAX_LINE_BYTES:
                check()
            if number == 1 and raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                near_miss = "the stream is UTF-16, and must be UTF-8"
            if not all(word in raw for word in words):
                continue
            line = raw.removeprefix(codecs.BOM_UTF8).strip()
            if not line.startswith(b"{"):
                if words:
                    near_miss = f"line {number} looks like the verdict line, but is no JSON object"
            elif len(raw) > MAX_LINE_BYTES:
                raise ValueError(f"line {number} is over the limit of 1 MiB")
            elif _matches(_parse(line, number), keys.line):
                found[number] = line
            if len(found) > 1:
                numbers = " and ".join(map(str, found))
                raise StreamError("stream-invalid", f"lines {numbers} are both verdict lines")
    if not found and near_miss:
        raise ValueError(near_miss)
    if not found:
        raise StreamError(
            "stream-invalid", f"no line is a JSON object with {json.dumps(keys.line)}"
        )
    return found.popitem()[1]


def _parse(line: bytes, number: int) -> Any:
    try:
        return json.loads(line.decode())
    except json.JSONDecodeError as error:
        raise ValueError(f"line {number} is not JSON: {error.msg}, column {error.colno}") from error
    except UnicodeDecodeError as error:
        raise ValueError(f"line {number} is not UTF-8") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the verdict line has the key {key!r} twice")
        data[key] = value
    return data


def _matches(data: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(data == wanted)
    return isinstance(data, dict) and all(
        key in data and _matches(data[key], value) for key, value in wanted.items()
    )


def _at(data: Any, path: str) -> Any:
    """None where the path leads nowhere. A key may hold dots itself."""
    if not path:
        return data
    if not isinstance(data, dict):
        return None
    first, _, rest = path.partition(".")
    return data[path] if path in data else _at(data.get(first), rest)


def _durations(data: Any, keys: Phases) -> Mapping[str, Any]:
    durations = _at(data, keys.durations)
    if durations is None:
        return {}
    if not isinstance(durations, dict):
        raise ValueError(f"{keys.durations} is not an object of durations")
    # A program's own total would count everything twice.
    names = keys.names or [name for name in durations if name.lower() != "total"]
    if len(names) > MAX_PHASES:
        raise ValueError(f"there are over {MAX_PHASES} phases")
    return {_name(name): durations[name] for name in names if name in durations}


def _phase(name: str, value: Any, keys: Phases) -> PhaseValue:
    per_second = _PER_SECOND[keys.unit]
    if value is None:
        return "not-recorded"
    if isinstance(value, dict):
        tag = value.get("_tag", "measured")
        if tag in ("not-run", "not-recorded"):
            return "not-run" if tag == "not-run" else "not-recorded"
        units = [unit for unit in _PER_SECOND if unit in value]
        if tag != "measured" or len(units) + ("intervals" in value) != 1:
            raise ValueError(f"the phase {name!r} is not measured, not-run or not-recorded")
        per_second = _PER_SECOND[units[0]] if units else per_second
        value = value[units[0]] if units else _busy(name, value["intervals"])
    if not _is_number(value) or not 0 <= value / per_second <= _MAX_SECONDS:
        raise ValueError(f"the phase {name!r} has {json.dumps(value)[:40]}, which is no duration")
    seconds: float = value / per_second
    return seconds if seconds >= LEAST_TIME else 0.0


def _busy(name: str, intervals: Any) -> float:
    if not isinstance(intervals, list) or not all(
        isinstance(one, list) and len(one) == 2 and all(map(_is_number, one)) for one in intervals
    ):
        raise ValueError(f"the intervals of {name!r} are not a list of [start, end]")
    try:
        return union_length(map(tuple, intervals))
    except PhaseError as error:
        raise ValueError(f"in the phase {name!r}, {error}") from error


def _says_it_overlaps(value: Any) -> bool:
    return isinstance(value, dict) and ("intervals" in value or value.get("overlapping") is True)


def _counts(data: Any, keys: Phases) -> Counts:
    counts: Counts = {}
    for path in keys.counts:
        value = _at(data, path)
        alone = len(keys.counts) == 1 and isinstance(value, dict)
        for name, count in _leaves(value, "" if alone else path):
            counts[_name(name)] = count
            if len(counts) > MAX_COUNTS:
                raise ValueError(f"there are over {MAX_COUNTS} counts")
    return counts


def _leaves(value: Any, path: str) -> Iterator[tuple[str, int | float]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key)
    elif _is_number(value):
        yield path, value
    elif value is not None:
        raise ValueError(f"the count {path!r} has {json.dumps(value)[:40]}, which is no number")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _name(name: str) -> str:
    if not 0 < len(name.encode()) <= _MAX_NAME_BYTES:
        raise ValueError(f"the name {name[:40]!r} is empty or too long")
    return name
