"""Rewrites `schemas/` from the formats, unless that would break a version's promise."""

import os
import sys
from pathlib import Path

from pairbench.formats.schemas import FORMATS, schema_text
from tools.schemas.promises import broken_promises, promise_path, promise_text


def main() -> None:
    """Writes each format's schema, and a new version's promise. `make schemas` runs this."""
    root = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"])
    if broken := [f"{name}: {one}" for name in FORMATS for one in broken_promises(root, name)]:
        sys.exit("\n".join([*broken, "Undo that, or raise the version and migrate older files."]))
    for name in FORMATS:
        (root / f"schemas/{name}.schema.json").write_text(schema_text(name))
        if not promise_path(root, name).exists():
            promise_path(root, name).write_text(promise_text(name))


if __name__ == "__main__":
    main()
