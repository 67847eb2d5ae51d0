"""Keeps users' text from being read as a command of GitHub Actions."""

import re

# These match what GitHub's runner might read as a command. It trims blanks, and its comparison of
# strings may pass over invisible characters.
_COMMAND_START = re.compile(r"^[^!-~\n]*:[^ -~\n]*:", re.MULTILINE)
_OLD_COMMAND = re.compile(r"#[^ -~\n]*\[")


def defused(text: str) -> str:
    """Returns the text, altered so that GitHub's runner takes no line for a workflow command."""
    return _COMMAND_START.sub(r"| \g<0>", _OLD_COMMAND.sub("# [", text))
