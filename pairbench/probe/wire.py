"""Encodes requests to the launcher and decodes its replies. `native/wire.c` is the other end.

A message is its size in bytes, as `SIZE` packs it, and then fields that are found by name:

- A request is a series of words that each end in a NUL, so a word can hold any other byte. A field
  is its name, its number of values, and those values.
- A reply is a JSON list with an object for each run. Its keys are the fields of `Observation`, in
  the same units. Its strings hold raw bytes, of which only quotes and backslashes are escaped.

To add a field to requests, add a line to `request_fields` and one to `read_request` in wire.c. To
add one to replies, add a line to `Observation` and one to `add_to_reply` in wire.c. Each end raises
an error for a field that is missing or unknown.
"""

import json
import os
import struct
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pairbench.errors import AbortError
from pairbench.probe.invocation import Ending, Job, Limits, Observation, TaskStats

SIZE = struct.Struct("=q")
REINSTALL = "Install pairbench again with pip, or run it through Bazel."

Mode = Literal["whole", "lingering", "watched", "inspected", "shared", "start", "stop"]
"""How the launcher runs a request. `native/modes.h` describes each."""
Fields = Mapping[str, str | int | list[str]]

_MAX_SECONDS = 1e9  # Stands for no limit. Twice this still fits 64 bits as nanoseconds.
_ENDINGS = Ending.__members__
_CLIENTS_FIELDS = {"tree_peak_memory", *(f for f in Observation._fields if "service" in f)}
_RUN_FIELDS = {*Observation._fields, "errno"} - _CLIENTS_FIELDS


def request_fields(
    mode: Mode,
    jobs: Sequence[Job],
    order: Sequence[int],
    limits: Limits,
    *,
    cold: bool = False,
    cpu: int | None = None,
) -> Fields:
    """Returns the fields of a request to run `jobs[i]` for each `i` in `order`."""
    fields: dict[str, str | int | list[str]] = {
        "mode": mode,
        "order": "".join(map(str, order)),
        "timeout_ns": _nanoseconds(limits.timeout),
        "budget_ns": _nanoseconds(limits.budget),
        "cold": int(cold),
        "cpu": 0 if cpu is None else cpu + 1,
        "jobs": len(jobs),
    }
    for job, prefix in zip(jobs, ("job0.", "job1."), strict=False):
        fields |= {
            prefix + "path": job.path,
            prefix + "argv": list(job.argv),
            prefix + "environment": list(map("=".join, job.environment.items())),
            prefix + "directory": str(job.directory),
            # Links are resolved here: to the launcher, /dev/stdin is the pipe of requests.
            prefix + "stdin": os.path.realpath(job.stdin) if job.stdin else os.devnull,
            prefix + "capture": str(job.capture or ""),
            prefix + "capture_limit": job.capture_limit,
            prefix + "scratch": str(job.scratch or ""),
            prefix + "until": job.until or "",
            prefix + "keep_tail": int(job.keep_tail),
        }
    return fields


def encode_request(fields: Fields) -> bytes:
    """Returns the message that holds these fields, with its size in front."""
    words: list[str] = []
    for name, value in fields.items():
        if isinstance(value, list):
            words += (name, str(len(value)), *value)
        else:
            words += (name, "1", str(value))
    body = os.fsencode("\0".join(words) + "\0")
    if body.count(0) != len(words):
        raise ValueError("a job holds a NUL character")
    return SIZE.pack(len(body)) + body


def decode_reply(body: bytes) -> list[Observation]:
    """Returns an observation for each run in a reply, given without its size."""
    try:
        return list(map(_observation, json.loads(body.decode(errors="replace"), strict=False)))
    except ValueError as error:
        reason = f"The launcher's reply does not match this pairbench: {error}."
        raise AbortError("environment-incomplete", reason, REINSTALL) from error


def _nanoseconds(seconds: float) -> int:
    return int(min(max(seconds, 0), _MAX_SECONDS) * 1e9)


def _observation(run: dict[str, Any]) -> Observation:
    _check_names(run, _RUN_FIELDS)
    if run["ending"] not in _ENDINGS:
        raise ValueError(f"unknown ending {run['ending']!r}")
    run["ending"] = _ENDINGS[run["ending"]]
    run["leftover_names"] = tuple(run["leftover_names"].splitlines())
    if errno := run.pop("errno"):
        run["stderr_tail"] += f": {os.strerror(errno)}"
    if (stats := run["task_stats"]) is not None:
        _check_names(stats, set(TaskStats._fields))
        run["task_stats"] = TaskStats(
            **stats | {"written": tuple(stats["written"].split("\0")[:-1])}
        )
    return Observation(**run)


def _check_names(fields: dict[str, Any], expected: set[str]) -> None:
    if fields.keys() != expected:
        missing, unknown = sorted(expected - fields.keys()), sorted(fields.keys() - expected)
        raise ValueError(f"missing fields {missing}, unknown fields {unknown}")
