"""The file beside a fixture's roots that records which fixture they are."""

import json
from pathlib import Path

from pairbench.formats.suite import FixtureSpec
from pairbench.sampling.fixture_plan import VERSION

# The marker is written first, and renamed last: its name tells whether the writing ended.
UNFINISHED = "pairbench-fixture.unfinished"
FINISHED = "pairbench-fixture.json"

_LIMIT_BYTES = 4096


def write_marker(path: Path, spec: FixtureSpec) -> None:
    """Creates a marker, and never replaces a file."""
    with path.open("xb") as file:
        file.write(_encode(spec))


def read_marker(path: Path) -> FixtureSpec | None:
    """The recorded parameters, or None unless the file is exactly what this version writes."""
    with path.open("rb") as file:
        data = file.read(_LIMIT_BYTES)
    try:
        spec = FixtureSpec.model_validate(json.loads(data)["parameters"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return spec if data == _encode(spec) else None


def _encode(spec: FixtureSpec) -> bytes:
    parameters = {"kind": spec.kind, "files": spec.files, "bytes": spec.bytes}
    if spec.kind == "deep":
        parameters["depth"] = spec.depth
    return json.dumps({"version": VERSION, "parameters": parameters}).encode() + b"\n"
