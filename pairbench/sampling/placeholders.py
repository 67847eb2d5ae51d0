"""Fills in a workload's placeholders."""

import re
import shlex
from collections.abc import Mapping

from pairbench.formats.suite import PLACEHOLDER
from pairbench.sides.commands import through_shell

_CLOSED_QUOTING = re.compile(r"""(?:[^\\'"]|\\.|'[^']*'|"(?:\\.|[^"\\])*")*+""", re.DOTALL)


def fill(text: str, values: Mapping[str, str]) -> str:
    """One argument or path."""
    return PLACEHOLDER.sub(lambda match: match[1] or values[match[2]], text)


def arguments(command: str | list[str], values: Mapping[str, str]) -> list[str]:
    """A list is run as it is. A string goes to sh, where each path stays one word."""
    if not isinstance(command, str):
        return [fill(word, values) for word in command]

    def quoted(match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        open_quote = _CLOSED_QUOTING.sub("", command[: match.start()], count=1)[:1]
        # Leave the user's quotes, give the path in our own, and enter theirs again. A path is
        # quoted even where it need not be, so that both sides' commands are equally long.
        path = shlex.quote(values[match[2]])
        return open_quote + (path if path.startswith("'") else f"'{path}'") + open_quote

    return through_shell(PLACEHOLDER.sub(quoted, command))
