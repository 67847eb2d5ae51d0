"""Makes users' text safe to print."""

import unicodedata

_JOINERS = "\u200c\u200d"  # Persian, Indic scripts and emoji are spelled with them.


def visible(text: str) -> str:
    """Spells out control characters, so that text can neither move a cursor nor start a line."""
    return "".join(
        c.encode("unicode_escape").decode()
        if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp") and c not in _JOINERS
        else c
        for c in text
    )
