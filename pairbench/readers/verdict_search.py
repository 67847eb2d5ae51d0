"""Finds the verdict line among whatever else a program wrote."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

from pairbench.formats.trees import TOO_DEEP
from pairbench.formats.workload import Phases

MAX_STREAM_GIB = 2
MAX_LINE_MIB = 1
_LINE_BYTES = MAX_LINE_MIB << 20
_CHECK_EVERY = 4096
_OPENING_BYTES = 100
_MOST_BROKEN = 1000
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class StreamError(Exception):
    """The stream has no usable verdict line."""

    def __init__(self, code: Literal["stream-invalid", "stream-undecodable"], fault: str) -> None:
        super().__init__(fault)
        self.code = code


def find_verdict_line(path: Path, keys: Phases, check: Callable[[], None]) -> bytes:
    """A broken line counts only if no verdict line is found, or if it opens as that one does."""
    if not path.is_file():
        raise StreamError("stream-invalid", "it wrote no metrics file")
    if path.stat().st_size > MAX_STREAM_GIB << 30:
        raise ValueError(f"the stream is over the limit of {MAX_STREAM_GIB} GiB")
    found, found_at = b"", 0
    broken: dict[bytes, str] = {}
    for number, line in _candidates(path, keys, check):
        try:
            if not _matches(_parse(line), keys.line):
                continue
        except ValueError as error:
            if len(broken) < _MOST_BROKEN:
                broken[_opening(line)] = f"line {number} {error}"
            continue
        if found:
            raise StreamError(
                "stream-invalid", f"lines {found_at} and {number} are both verdict lines"
            )
        found, found_at = line, number
    if found and _opening(found) in broken:
        raise ValueError(f"{broken[_opening(found)]}, and may be a second verdict line")
    if found:
        return found
    if broken:
        raise ValueError(broken.popitem()[1])
    raise StreamError("stream-invalid", f"no line is a JSON object with {json.dumps(keys.line)}")


def _candidates(path: Path, keys: Phases, check: Callable[[], None]) -> Iterator[tuple[int, bytes]]:
    """Only the lines that hold the selector's plain words, which keeps long logs cheap."""
    plain = re.findall(r'(?<=[ {])"[\w -]+"', json.dumps(keys.line), re.ASCII)
    words = [word.encode() for word in plain or ["{"]]
    with path.open("rb") as file:
        for number, raw in enumerate(iter(lambda: file.readline(_LINE_BYTES + 1), b""), 1):
            if number % _CHECK_EVERY == 0:
                check()
            if number == 1 and raw.startswith(_UTF16_MARKS):
                yield number, raw
            if len(raw) > _LINE_BYTES:
                rest = raw
                while rest and not rest.endswith(b"\n"):
                    check()
                    rest = file.readline(_LINE_BYTES)
                if all(word in raw for word in words):
                    yield number, raw
            elif words[-1] in raw:
                # A progress bar ends its lines with a CR alone.
                for line in raw.removeprefix(codecs.BOM_UTF8).splitlines():
                    if all(word in line for word in words):
                        yield number, line.strip()


def _opening(line: bytes) -> bytes:
    """Up to the first value, which may be a time or a process number."""
    return line[:_OPENING_BYTES].partition(b":")[0]


def _parse(line: bytes) -> Any:
    """An error's text follows the line's number."""
    if line.startswith(_UTF16_MARKS):
        raise ValueError("is UTF-16, and the stream must be UTF-8")
    if len(line) > _LINE_BYTES:
        raise ValueError(f"is over the limit of {MAX_LINE_MIB} MiB")
    if not line.startswith(b"{"):
        start = line[:20].decode(errors="replace")
        raise ValueError(f"looks like the verdict line, but is no JSON object: it starts {start!r}")
    try:
        return json.loads(line.decode())
    except json.JSONDecodeError as error:
        raise ValueError(f"is not JSON: {error.msg}, column {error.colno}") from error
    except UnicodeDecodeError as error:
        raise ValueError("is not UTF-8") from error
    except RecursionError as error:
        raise ValueError(f"cannot be read: {TOO_DEEP}") from error
    except ValueError as error:
        raise ValueError("has a number that is too long") from error


def _matches(data: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(data == wanted)
    return isinstance(data, dict) and all(
        key in data and _matches(data[key], value) for key, value in wanted.items()
    )
