"""`pairbench schema`: prints a JSON Schema."""

import argparse

from pairbench.formats.schemas import schema_text


def main(options: argparse.Namespace) -> int:
    """Returns the exit status."""
    print(schema_text(options.name), end="")
    return 0
