"""Fills in a workload's placeholders."""

import re
import shlex
from collections.abc import Mapping

from pairbench.formats.workload import placeholder_pattern
from pairbench.sides.commands import through_shell

_TOKEN = re.compile(r"""\\[^']|\$\(|(?<![^\s;&|(])#|[\\'"`()\n]""")
_CLOSERS = {"'": "'", '"': '"', "`": "`", "$(": ")", "(": ")", "#": "\n"}


def fill(text: str, values: Mapping[str, str]) -> str:
    """Returns one argument or path, with its placeholders replaced by their values."""
    return placeholder_pattern(*values).sub(lambda match: match[1] or values[match[2]], text)


def arguments(command: str | list[str], values: Mapping[str, str]) -> list[str]:
    """Returns the arguments that run a command, with its placeholders filled in.

    A list is run as it is. A string goes to sh, quoted so that each value stays one word.
    """
    if not isinstance(command, str):
        return [fill(word, values) for word in command]

    def quoted(match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        path = values[match[2]]
        if shlex.quote(path) == path:
            return path
        # Leave the user's quotes, give the path in our own, and enter theirs again.
        quote = _open_quote(command[: match.start()])
        return quote + shlex.quote(path) + quote

    return through_shell(placeholder_pattern(*values).sub(quoted, command))


def _open_quote(start: str) -> str:
    """Returns the quote that is open at the end of this start of a shell command, if any."""
    awaited = [""]
    escaped_at = -1
    for match in _TOKEN.finditer(start):
        token, inside = match[0], awaited[-1]
        if token == "\\" and inside != "'":
            escaped_at = match.end()
        elif match.start() == escaped_at:
            continue
        elif token == inside:
            awaited.pop()
        elif inside == '"':
            awaited += [_CLOSERS[token]] if token in ("$(", "`") else []
        elif inside not in ("'", "\n") and token in _CLOSERS:
            awaited.append(_CLOSERS[token])
    return awaited[-1] if awaited[-1] in ("'", '"') else ""
