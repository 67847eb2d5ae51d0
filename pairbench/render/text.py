"""Makes users' text safe to print."""

import unicodedata


def visible(text: str) -> str:
    """Spells out control characters, so that text can neither move a cursor nor start a line."""
    return "".join(
        c.encode("unicode_escape").decode()
        if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        else c
        for c in text
    )
