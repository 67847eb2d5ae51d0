"""Writes to the standard streams. Under GitHub Actions, no text may read as a workflow command."""

import os
import re
import sys
from typing import TextIO

from pairbench.render.defusing import defused
from pairbench.text import visible


def under_actions() -> bool:
    """Returns whether GitHub's runner reads what is printed."""
    return os.environ.get("GITHUB_ACTIONS") == "true"


def write(text: str, stream: TextIO) -> None:
    """Writes whole lines to the stream."""
    stream.write(defused(text) if under_actions() else text)


def say(message: str) -> None:
    """Writes a message to stderr, as one line that starts with the program's name."""
    write(f"pairbench: {visible(message)}\n", sys.stderr)


def print_lines(*lines: str) -> None:
    """Writes lines to stdout, with control characters spelled out."""
    write("".join(f"{visible(line)}\n" for line in lines), sys.stdout)


def print_data(text: str) -> None:
    """Writes whole lines to stdout, as UTF-8 whatever the locale."""
    sys.stdout.buffer.write((defused(text) if under_actions() else text).encode())


def print_html(text: str) -> None:
    """Writes a page to stdout as UTF-8. Under Actions, what looks like a command is escaped."""
    if under_actions():
        text = re.sub(r"(?m)^([^!-~\n]*):", r"\1&#58;", text).replace("#[", "#&#91;")
    sys.stdout.buffer.write(text.encode())


def print_json(text: str) -> None:
    """Writes JSON to stdout as UTF-8. Under Actions, `#` is escaped, which changes no value."""
    text = text.replace("#", "\\u0023") if under_actions() else text
    sys.stdout.buffer.write(text.encode() + b"\n")
