"""Reads and writes reports."""

import os
import uuid
from pathlib import Path

import pydantic

from pairbench.errors import PairbenchError
from pairbench.formats.model import first_problem, read_text
from pairbench.formats.report import VERSION, Bundle, Report

LIMIT_MIB = 256


def load_report(path: Path) -> Report:
    """Reads a report and checks its form."""
    report = load_report_or_bundle(path)
    if isinstance(report, Bundle):
        raise PairbenchError(f"{path} is a bundle, and a single report is needed.")
    return report


def load_report_or_bundle(path: Path) -> Report | Bundle:
    """Reads either, and checks its form."""
    return parse_report_or_bundle(read_text(path, "report", LIMIT_MIB), str(path))


def parse_report_or_bundle(text: str, name: str) -> Report | Bundle:
    """The parser refuses deep nesting. An error calls the text `name`."""
    try:
        try:
            return Report.model_validate_json(text, strict=True)
        except pydantic.ValidationError as error:
            if all(problem["loc"] != ("reports",) for problem in error.errors()):
                raise
        return Bundle.model_validate_json(text, strict=True)
    except pydantic.ValidationError as error:
        cause = first_problem(error, VERSION)
        raise PairbenchError(f"Cannot read the report {name}: {cause}.") from error


def check_writable(path: Path) -> None:
    """Finds out before measuring whether a report could be saved here."""
    _write(path, b"", replace=False)


def save_report(report: Report | Bundle, path: Path) -> None:
    """Writes a report, so that a reader sees the old file or the whole new one."""
    data = report.model_dump_json().encode() + b"\n"
    if isinstance(report, Bundle) and len(data) > LIMIT_MIB << 20:
        raise PairbenchError(f"The bundle would be over the limit of {LIMIT_MIB} MiB.")
    _write(path, data, replace=True)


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
