"""Reads a suite from TOML, or from JSON that a program wrote."""

import itertools
import json
import re
import tomllib
from pathlib import Path

import pydantic
import pydantic_core

from pairbench.errors import PairbenchError
from pairbench.formats.model import location, read_text
from pairbench.formats.suite import VERSION, Suite

LIMIT_MIB = 1


def load_suite(path: Path, name: str | None = None) -> Suite:
    """Reads and checks a suite. An error names the place and the cause, and the file as `name`."""
    name = name or str(path)
    text = read_text(path, "suite", LIMIT_MIB, name)
    language = "JSON" if path.suffix == ".json" else "TOML"
    try:
        data = json.loads(text) if language == "JSON" else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = f"{error}{_quoted_line(text, str(error))}"
        raise PairbenchError(f"The suite {name} is not valid {language}: {cause}.") from error
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise PairbenchError(
            f"The suite {name} has version {version}, and this pairbench reads up to {VERSION}."
        )
    try:
        return Suite.model_validate(data)
    except pydantic.ValidationError as error:
        errors = error.errors()
        # A command that is rightly a list also fails as a string, and the other way round.
        exact = {_place(e) for e in errors if e["type"] == "value_error"}
        errors = [e for e in errors if e["type"] == "value_error" or _place(e) not in exact]
        problems = list(dict.fromkeys(map(_explain, errors)))
        raise PairbenchError(f"The suite {name} is wrong: {'; '.join(problems[:5])}.") from error


def _quoted_line(text: str, message: str) -> str:
    """The line that a message points at. Quoting reveals a no-break space or a lone CR."""
    place = re.search(r"\(at line (\d+), column \d+\)$", message)
    if place is None:
        return ""
    line = text.split("\n")[int(place[1]) - 1].removesuffix("\r")
    return f" in {line[:100]!r}"


def _place(error: pydantic_core.ErrorDetails) -> tuple[str | int, ...]:
    """Where the error is, less the name of a union's branch, which follows a command's key."""
    place = error["loc"]
    for index, (table, key) in enumerate(itertools.pairwise(place)):
        if key in ("command", "setup", "teardown") and (table == "build" or isinstance(table, int)):
            return place[: index + 2]
        if key == "rivals" and isinstance(table, int):
            return place[: index + 3]
    return place


def _explain(error: pydantic_core.ErrorDetails) -> str:
    place = _place(error)
    message = error["msg"].removeprefix("Value error, ")
    if place != error["loc"] and error["type"].endswith("_type"):
        message = "must be a string or a list of strings"
    elif place[-1:] == ("workload",) and error["type"] in ("missing", "list_type"):
        message = f"write each workload as a [[{location(place)}]] table, with double brackets"
    elif error["type"] in ("model_type", "dict_type"):
        message = "must be a table"
        if place and place[0] in ("fixture", "entry", "rival") and len(place) <= 2:
            message = f"write each {place[0]} as a table, [{place[0]}.NAME]"
    elif error["type"] == "list_type":
        message = "must be a list, in square brackets"
    elif error["type"] == "missing":
        message = "this key is required"
    elif error["type"] != "value_error" and not isinstance(error["input"], dict | list):
        message += f", not {error['input']!r}"
    message = message[0].lower() + message[1:]
    return f"{location(place)}: {message}" if place else message
