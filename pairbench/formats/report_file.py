"""Reads and writes reports."""

import os
import uuid
from pathlib import Path

import pydantic
import pydantic_core

from pairbench.errors import PairbenchError
from pairbench.formats.model import location, read_text
from pairbench.formats.report import VERSION, Report

LIMIT_MIB = 256


def load_report(path: Path) -> Report:
    """Reads a report and checks its form."""
    text = read_text(path, "report", LIMIT_MIB)
    try:
        return Report.model_validate_json(text, strict=True)
    except pydantic.ValidationError as error:
        problems = error.errors()
        first = next((p for p in problems if p["loc"] == ("schema_version",)), problems[0])
        raise PairbenchError(f"Cannot read the report {path}: {_explain(first)}.") from error


def _explain(error: pydantic_core.ErrorDetails) -> str:
    if error["loc"] != ("schema_version",):
        message = error["msg"].removeprefix("Value error, ")
        return f"{location(error['loc'])}: {message}".removeprefix(": ")
    if error["type"] == "missing":
        return "it has no schema_version, so pairbench did not write it"
    return f"it needs a pairbench that reads format {error['input']!r}; this one reads {VERSION!r}"


def check_writable(path: Path) -> None:
    """Finds out before measuring whether a report could be saved here."""
    _write(path, b"", replace=False)


def save_report(report: Report, path: Path) -> None:
    """Writes a report, so that a reader sees the old file or the whole new one."""
    _write(path, report.model_dump_json().encode() + b"\n", replace=True)


def _is_stream(path: Path) -> bool:
    """Renaming a file over a device or a pipe, such as /dev/stdout, would destroy it."""
    return path.exists() and not path.is_file()


def _write(path: Path, data: bytes, *, replace: bool) -> None:
    target = Path(os.path.realpath(path))  # resolve() would raise on a loop of links.
    draft = target.with_name(f".pairbench-{uuid.uuid4().hex}.tmp")
    try:
        if path.is_dir():
            raise PairbenchError(f"Cannot write the report {path}: it is a folder.")
        if _is_stream(path):
            if replace:
                path.write_bytes(data)
            return
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                if replace:
                    os.fsync(file.fileno())
                    draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise PairbenchError(f"Cannot write the report {path}: {error.strerror}.") from error
