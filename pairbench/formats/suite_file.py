"""Reads a suite from TOML."""

import tomllib
from pathlib import Path

import pydantic
import pydantic_core

from pairbench.errors import PairbenchError
from pairbench.formats.model import location, read_text
from pairbench.formats.suite import VERSION, Suite

LIMIT_MIB = 1


def load_suite(path: Path) -> Suite:
    """Reads and checks a suite. The error's message names the place and the cause."""
    text = read_text(path, "suite", LIMIT_MIB)
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise PairbenchError(f"The suite {path} is not valid TOML: {error}.") from error
    version = data.get("version")
    if isinstance(version, int) and version > VERSION:
        raise PairbenchError(
            f"The suite {path} has version {version}, and this pairbench reads up to {VERSION}."
        )
    try:
        return Suite.model_validate(data)
    except pydantic.ValidationError as error:
        problems = list(dict.fromkeys(map(_explain, error.errors())))
        raise PairbenchError(f"The suite {path} is wrong: {'; '.join(problems[:5])}.") from error


def _explain(error: pydantic_core.ErrorDetails) -> str:
    place = error["loc"]
    message = error["msg"].removeprefix("Value error, ")
    if "command" in place and error["type"].endswith("_type"):
        message = "must be a string or a list of strings"
    elif place == ("workload",) and error["type"] in ("missing", "list_type"):
        message = "write each workload as a [[workload]] table, with double brackets"
    elif error["type"] == "missing":
        message = "this key is required"
    elif error["type"] != "value_error" and not isinstance(error["input"], dict | list):
        message += f", not {error['input']!r}"
    if "command" in place:  # What follows is the name of a union's branch.
        place = place[: place.index("command") + 1]
    message = message[0].lower() + message[1:]
    return f"{location(place)}: {message}" if place else message
