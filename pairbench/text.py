"""Makes users' text and the system's errors safe to store and to print."""

import os
import unicodedata
from pathlib import Path

_JOINERS = "\u200c\u200d"  # Persian, Indic scripts and emoji are spelled with them.


def printable(name: str | Path) -> str:
    """Returns a path or an argument as valid text, with bytes that are not UTF-8 spelled out."""
    return os.fsencode(name).decode(errors="backslashreplace")


def visible(text: str) -> str:
    """Spells out control characters, so that text can neither move a cursor nor start a line."""
    if text.isprintable():
        return text
    return "".join(
        c.encode("unicode_escape").decode()
        if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp") and c not in _JOINERS
        else c
        for c in text
    )


def os_error_text(error: OSError) -> str:
    """Returns the error as a sentence, with the file's name if there is one."""
    place = "" if error.filename is None else f"{error.filename}: "
    return visible(f"{place}{error.strerror or error}.")
