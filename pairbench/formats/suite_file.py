"""Reads a suite from TOML."""

import re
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
        cause = f"{error}{_quoted_line(text, str(error))}"
        raise PairbenchError(f"The suite {path} is not valid TOML: {cause}.") from error
    version = data.get("version")
    if isinstance(version, int) and version > VERSION:
        raise PairbenchError(
            f"The suite {path} has version {version}, and this pairbench reads up to {VERSION}."
        )
    try:
        return Suite.model_validate(data)
    except pydantic.ValidationError as error:
        errors = error.errors()
        # A command that is rightly a list also fails as a string, and the other way round.
        exact = {_place(e) for e in errors if e["type"] == "value_error"}
        errors = [e for e in errors if e["type"] == "value_error" or _place(e) not in exact]
        problems = list(dict.fromkeys(map(_explain, errors)))
        raise PairbenchError(f"The suite {path} is wrong: {'; '.join(problems[:5])}.") from error


def _quoted_line(text: str, message: str) -> str:
    """The line that a message points at. Quoting reveals a no-break space or a lone CR."""
    place = re.search(r"\(at line (\d+), column \d+\)$", message)
    if place is None:
        return ""
    line = text.split("\n")[int(place[1]) - 1].removesuffix("\r")
    return f" in {line[:100]!r}"


def _place(error: pydantic_core.ErrorDetails) -> tuple[str | int, ...]:
    """Where the error is, less the name of a union's branch, which follows `command`."""
    place = error["loc"]
    if "command" in place and place[0] != "fixture":
        return place[: place.index("command") + 1]
    return place


def _explain(error: pydantic_core.ErrorDetails) -> str:
    place = _place(error)
    message = error["msg"].removeprefix("Value error, ")
    if place != error["loc"] and error["type"].endswith("_type"):
        message = "must be a string or a list of strings"
    elif place == ("workload",) and error["type"] in ("missing", "list_type"):
        message = "write each workload as a [[workload]] table, with double brackets"
    elif error["type"] in ("model_type", "dict_type"):
        named = place[0] == "fixture"
        message = "write each fixture as a [fixture.NAME] table" if named else "must be a table"
    elif error["type"] == "list_type":
        message = "must be a list, in square brackets"
    elif error["type"] == "missing":
        message = "this key is required"
    elif error["type"] != "value_error" and not isinstance(error["input"], dict | list):
        message += f", not {error['input']!r}"
    message = message[0].lower() + message[1:]
    return f"{location(place)}: {message}" if place else message
