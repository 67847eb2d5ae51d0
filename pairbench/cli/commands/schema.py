"""`pairbench schema`: prints a JSON Schema."""

import argparse

from pairbench.formats.schemas import schema_text


def main(args: argparse.Namespace) -> int:
    """Prints the schema that is named."""
    print(schema_text(args.name), end="")
    return 0
