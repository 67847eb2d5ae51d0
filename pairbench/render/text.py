"""Makes users' text safe to print."""

import re
import unicodedata

_JOINERS = "\u200c\u200d"  # Persian, Indic scripts and emoji are spelled with them.
# These match what GitHub's runner might read as a command. It trims blanks, and its comparison of
# strings may pass over invisible characters.
_COMMAND_START = re.compile(r"^[^!-~\n]*:[^ -~\n]*:", re.MULTILINE)
_OLD_COMMAND = re.compile(r"#[^ -~\n]*\[")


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


def defused(text: str) -> str:
    """Returns the text, altered so that GitHub's runner takes no line for a workflow command."""
    return _COMMAND_START.sub(r"| \g<0>", _OLD_COMMAND.sub("# [", text))
