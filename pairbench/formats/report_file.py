"""Reads and writes reports, bundles and timings."""

import os
from pathlib import Path
from typing import Literal

import pydantic

import pairbench
from pairbench.errors import PairbenchError
from pairbench.formats.model import clipped, first_problem, parse_json, read_text
from pairbench.formats.report import VERSION, Bundle, Report
from pairbench.formats.timing import Timing
from pairbench.temporary import temporary_folder

Result = Report | Bundle | Timing

LIMIT_MIB = 256
PUBLISHED_LIMIT_MIB = 32
"""The most that all the reports of one published result may take together."""
_MAX_INDENTED_CHARACTERS = 1 << 20
_TRIAL_BYTES = 16 << 10  # A small report. An empty file fits even on a full disk.


class _Heading(pydantic.BaseModel, defer_build=True):
    """The fields that tell the kinds of result apart, and say which pairbench wrote it.

    Reading them first costs far less than failing to read the file as the wrong kind.
    """

    schema_version: Literal["1.0"]
    kind: object = None
    writer: object = pydantic.Field(
        None,
        validation_alias=pydantic.AliasChoices(
            pydantic.AliasPath("contract", "versions", "pairbench"), "pairbench"
        ),
    )
    reports: "list[_Heading] | None" = pydantic.Field(None, fail_fast=True)


def load_report(path: Path) -> Report:
    """Reads a report and checks its form."""
    report = load_report_or_bundle(path)
    if isinstance(report, Bundle):
        raise PairbenchError(f"{path} is a bundle, and a single report is needed.")
    return report


def load_report_or_bundle(path: Path) -> Report | Bundle:
    """Reads a report or a bundle, and checks its form."""
    return parse_report_or_bundle(read_text(path, "report", LIMIT_MIB), str(path))


def load_result(path: Path) -> Result:
    """Reads a report, a bundle or a timing, and checks its form."""
    return _parse(read_text(path, "report", LIMIT_MIB), str(path))


def parse_report_or_bundle(text: str, name: str) -> Report | Bundle:
    """Parses a report or a bundle from JSON, refusing deep nesting. Errors call it `name`."""
    result = _parse(text, name)
    if isinstance(result, Timing):
        raise PairbenchError(f"{name} is the timing of one command, and a comparison is needed.")
    return result


def _parse(text: str, name: str) -> Result:
    writers = []
    try:
        heading = _Heading.model_validate_json(text)
        writers = [one.writer for one in heading.reports or [heading]]
        kind: type[Result] = Report if heading.reports is None else Bundle
        if heading.kind == "timing":
            kind = Timing
        return parse_json(kind, text)
    except pydantic.ValidationError as error:
        cause = first_problem(error, VERSION)
        # A format gains fields and values within its version.
        ours = pairbench.__version__
        if other := next((writer for writer in writers if writer not in (None, ours)), None):
            cause += f". pairbench {clipped(str(other))} wrote it, and this is {ours}"
        raise PairbenchError(f"Cannot read the report {name}: {cause}.") from error


def printed_json(report: Result) -> str:
    """Returns the JSON to print. It is indented unless large, since spaces count against limits."""
    text = _within_limit(report).decode()
    return (
        report.model_dump_json(indent=2) if len(text) < _MAX_INDENTED_CHARACTERS else text.rstrip()
    )


def check_writable(path: Path) -> None:
    """Raises if a report could not be saved here, so that this is known before measuring."""
    _write(path, bytes(_TRIAL_BYTES), replace=False)


def save_report(report: Result, path: Path) -> None:
    """Writes a report, so that a reader sees the old file or the whole new one."""
    _write(path, _within_limit(report), replace=True)


def _within_limit(report: Result) -> bytes:
    """Returns the report's JSON. Raises if it would be too large to read again."""
    data = report.model_dump_json().encode() + b"\n"
    if len(data) > LIMIT_MIB << 20:
        raise PairbenchError(
            f"The report would be over the limit of {LIMIT_MIB} MiB, and could not be read again. "
            "Measure fewer workloads or pairs at once."
        )
    return data


def _is_stream(path: Path) -> bool:
    """Returns whether the path is a device or a pipe, which a rename over it would destroy."""
    return path.exists() and not path.is_file()


def _write(path: Path, data: bytes, *, replace: bool) -> None:
    """Writes the file atomically. Without `replace`, it only tries a temporary file beside it."""
    target = Path(os.path.realpath(path))  # resolve() would raise on a loop of links.
    try:
        if path.is_dir():
            raise PairbenchError(f"Cannot write the report {path}: it is a folder.")
        if _is_stream(path):
            if replace:
                path.write_bytes(data)
            return
        with temporary_folder(target.parent, cleanup_seconds=1) as folder:
            temporary_file = folder / "report"
            with temporary_file.open("xb") as file:
                file.write(data)
                file.flush()
                if replace:
                    os.fsync(file.fileno())
                    temporary_file.replace(target)
    except OSError as error:
        raise PairbenchError(f"Cannot write the report {path}: {error.strerror}.") from error
