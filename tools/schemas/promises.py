"""The schemas as each format version has promised them, in `schemas/promised/`."""

import json
from pathlib import Path

from pairbench.formats import history, report, suite
from pairbench.formats.schemas import schema
from tools.schemas.breaks import breaks, essence


def promise_path(root: Path, name: str) -> Path:
    """Of the format's current version."""
    version = {"suite": suite.VERSION, "history": history.VERSION}.get(name, report.VERSION)
    return root / f"schemas/promised/{name}-{version}.json"


def promise_text(name: str) -> str:
    """What the format promises now. It is one line, as it is not for editing."""
    return json.dumps(essence(schema(name)), separators=(",", ":"), sort_keys=True) + "\n"


def broken_promises(root: Path, name: str) -> list[str]:
    """A new version has promised nothing yet."""
    path = promise_path(root, name)
    return breaks(json.loads(path.read_text()), schema(name)) if path.exists() else []
