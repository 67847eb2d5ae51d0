"""Finds the verdict line among whatever else a program wrote."""

import codecs
import json
import re
import string
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

from pairbench.formats.trees import TOO_DEEP
from pairbench.formats.workload import Phases
from pairbench.readers.locales import locale_fault

MAX_STREAM_GIB = 2
MAX_LINE_MIB = 1
_LINE_BYTES = MAX_LINE_MIB << 20
_LINES_PER_CHECK = 4096
_FIRST_KEY_BYTES = 100
_MAX_BROKEN_LINES = 1000


class StreamError(Exception):
    """The error for a stream with no usable verdict line. `code` becomes the run's status."""

    def __init__(self, code: Literal["stream-invalid", "stream-undecodable"], fault: str) -> None:
        super().__init__(fault)
        self.code = code


def find_verdict_line(path: Path, keys: Phases, check: Callable[[], None]) -> bytes:
    """Returns the one line that matches `keys.line`. Raises `StreamError` or `ValueError`.

    A broken line is an error only if there is no verdict line, or if both start with the same key.
    """
    if not path.is_file():
        raise StreamError("stream-invalid", "it wrote no metrics file")
    if path.stat().st_size > MAX_STREAM_GIB << 30:
        raise ValueError(f"the stream is over the limit of {MAX_STREAM_GIB} GiB")
    found, found_at = b"", 0
    broken: dict[bytes, str] = {}
    for number, raw in _candidates(path, keys, check):
        line = raw
        try:
            text = _decode(number, raw)
            line = text.encode()
            if not _matches(_parse(number, text), keys.line):
                continue
        except ValueError as error:
            if len(broken) < _MAX_BROKEN_LINES:
                broken[_first_key(line)] = str(error)
            continue
        if found:
            raise StreamError(
                "stream-invalid", f"lines {found_at} and {number} are both verdict lines"
            )
        found, found_at = line, number
    if found and _first_key(found) in broken:
        raise ValueError(f"{broken[_first_key(found)]}, and may be a second verdict line")
    if found:
        return found
    if broken:
        raise ValueError(broken.popitem()[1])
    with path.open("rb") as file:  # No line of such a stream looks like JSON, so name the cause.
        if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            raise ValueError("line 1 is UTF-16, and the stream must be UTF-8")
    raise StreamError("stream-invalid", f"no line is a JSON object with {json.dumps(keys.line)}")


def _candidates(path: Path, keys: Phases, check: Callable[[], None]) -> Iterator[tuple[int, bytes]]:
    """Yields the lines that hold the plain words of `keys.line`, each with its number.

    Other lines are never decoded or parsed, so long logs are cheap and binary output is harmless.
    """
    plain = re.findall(r'(?<=[ {])"[\w -]+"', json.dumps(keys.line), re.ASCII)
    words = [word.encode() for word in plain or ["{"]]
    with path.open("rb") as file:
        for number, raw in enumerate(iter(lambda: file.readline(_LINE_BYTES + 1), b""), 1):
            if number % _LINES_PER_CHECK == 0:
                check()
            if len(raw) > _LINE_BYTES:
                rest = raw
                while rest and not rest.endswith(b"\n"):
                    check()
                    rest = file.readline(_LINE_BYTES)
                if all(word in raw for word in words):
                    yield number, raw
            elif words[-1] in raw:
                for line in raw.splitlines():  # A progress bar ends its lines with a CR alone.
                    if all(word in line for word in words):
                        yield number, line


def _first_key(line: bytes) -> bytes:
    """Returns the line's start, without the first value, which may be a time or a process ID."""
    return line.strip()[:_FIRST_KEY_BYTES].partition(b":")[0]


def _decode(number: int, raw: bytes) -> str:
    """Returns a line's text, without the blanks around it."""
    if len(raw) > _LINE_BYTES:
        raise ValueError(f"line {number} is over the limit of {MAX_LINE_MIB} MiB")
    try:
        return raw.decode("utf-8-sig").strip(string.whitespace)
    except UnicodeDecodeError as error:
        raise ValueError(f"line {number} is not UTF-8") from error


def _parse(number: int, text: str) -> Any:
    if not text.startswith("{"):
        raise ValueError(
            f"line {number} looks like the verdict line, but is no JSON object: "
            f"it starts {text[:20]!r}"
        )
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        fault = locale_fault(text) or f"{error.msg}, column {error.colno}"
        raise ValueError(f"line {number} is not JSON: {fault}") from error
    except RecursionError as error:
        raise ValueError(f"line {number} cannot be read: {TOO_DEEP}") from error
    except ValueError as error:
        raise ValueError(f"line {number} has a number that is too long") from error


def _matches(data: Any, wanted: Any) -> bool:
    """Returns whether `data` has all the keys and values of `wanted`, at every level."""
    if not isinstance(wanted, dict):
        return bool(data == wanted)
    return isinstance(data, dict) and all(
        key in data and _matches(data[key], value) for key, value in wanted.items()
    )
