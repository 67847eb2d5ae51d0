"""Recognises JSON that is broken because a locale formatted its numbers."""

import re

# No valid member has a digit straight after a comma. Other locales group by a blank or a quote.
_LOCAL_NUMBER = re.compile(
    r'"[^"\n]{1,40}": *-?[0-9]+(?:\.[0-9]+\.|(?:\.[0-9]+)?[^\w"\]}.\n])[0-9]{1,4}'
)


def locale_fault(text: str) -> str | None:
    """Returns the cause and the remedy if text that is no valid JSON has such a number."""
    found = _LOCAL_NUMBER.search(text)
    return found and (
        f"the program's locale put a decimal comma or digit groups in the JSON, as in {found[0]}. "
        'Set LC_ALL = "C" in the workload\'s `env`, or have the program keep the "C" locale'
    )
