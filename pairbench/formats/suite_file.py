"""Reads a suite from TOML, or from JSON that a program wrote."""

import itertools
import json
import re
import tomllib
import unicodedata
from pathlib import Path

import pydantic
import pydantic_core

from pairbench.errors import PairbenchError
from pairbench.formats.model import cause_of, clipped, location, read_text
from pairbench.formats.suite import VERSION, Suite
from pairbench.formats.trees import (
    MAX_NESTING,
    TOO_DEEP,
    check_nesting,
    composed,
    levels,
    refuse_repeats,
    without_repeats,
)

LIMIT_MIB = 1
INTEGER_BITS = 64
_TOO_LARGE = f"it has a number over the limit of {INTEGER_BITS} bits"
_KEY = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+(?:')"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY})[ \t]*+){{{2 * MAX_NESTING}}}")
_CURLY_QUOTE = re.compile("[\u2018-\u201e]")


def load_suite(path: Path, name: str | None = None) -> Suite:
    """Reads and checks a suite. An error names the place and the cause, and the file as `name`."""
    name = name or str(path)
    text = read_text(path, "suite", LIMIT_MIB, name)
    if not text.strip():
        raise PairbenchError(f"The suite {name} is empty, and needs at least one workload.")
    try:
        data = _parse(text, is_json=path.suffix.lower() == ".json")
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        language = "JSON" if isinstance(error, json.JSONDecodeError) else "TOML"
        cause = f"{clipped(str(error))}{_quoted_line(text, str(error))}"
        raise PairbenchError(f"The suite {name} is not valid {language}: {cause}.") from error
    except ValueError as error:
        raise PairbenchError(f"The suite {name} is wrong: {clipped(str(error))}.") from error
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise PairbenchError(
            f"The suite {name} has version {version}, and this pairbench reads up to {VERSION}. "
            "Upgrade pairbench."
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


def _parse(text: str, *, is_json: bool) -> object:
    """Returns the text's data. Raises for deep nesting, repeated keys and huge numbers."""
    # tomllib takes time and memory by the square of a dotted key's length. This search also
    # sees strings, so it leaves what is only a little too deep to the exact check.
    if _DEEP_KEY.search(text):
        raise ValueError(TOO_DEEP)
    try:
        # Without a last newline, an error in the last line would have no line number.
        data = (
            json.loads(text, object_pairs_hook=without_repeats)
            if is_json
            else tomllib.loads(text + "\n")
        )
    except RecursionError as error:
        raise ValueError(TOO_DEEP) from error
    except ValueError as error:
        if "int_max_str_digits" in str(error):
            raise ValueError(_TOO_LARGE) from error
        raise
    check_nesting(data)
    for value in itertools.chain.from_iterable(levels(data)):
        if isinstance(value, dict):
            refuse_repeats(map(composed, value), "key")
        elif isinstance(value, int) and value.bit_length() > INTEGER_BITS:
            raise ValueError(_TOO_LARGE)
    # JSON can spell half of a surrogate pair, which no report could hold.
    json.dumps(data, ensure_ascii=False, default=str).encode()
    return data


def _quoted_line(text: str, message: str) -> str:
    """Returns the line that a message points at, quoted to reveal a no-break space or lone CR."""
    place = re.search(r"line (\d+),? column \d+(\)| \(char \d+\))$", message)
    if place is None:
        return ""
    line = f"{text}\n".split("\n")[int(place[1]) - 1].removesuffix("\r")
    return f" in {line[:100]!r}{_advice(line)}"


def _advice(line: str) -> str:
    """Returns a sentence on a character in the line that looks like another, if there is one."""
    if "\r" in line:
        return ". Its lines end in CR alone, so save it with LF or CRLF line ends"
    if _CURLY_QUOTE.search(line):
        return ". Use straight quotes, not curly ones"
    if blank := next((c for c in line if c != " " and unicodedata.category(c) in ("Zs", "Cf")), ""):
        return (
            f". That line has a {unicodedata.name(blank).lower()}, so retype it with plain spaces"
        )
    return ""


def _place(error: pydantic_core.ErrorDetails) -> tuple[str | int, ...]:
    """Returns where an error is, without the name of the union's branch after a command's key."""
    place = error["loc"]
    for index, (table, key) in enumerate(itertools.pairwise(place)):
        if key in ("command", "setup", "teardown") and (
            table in ("build", "service") or isinstance(table, int)
        ):
            return place[: index + 2]
        if key == "rivals" and isinstance(table, int):
            return place[: index + 3]
    return place


def _explain(error: pydantic_core.ErrorDetails) -> str:
    """Returns a pydantic error as its place and its cause, in the suite's terms."""
    place = _place(error)
    message = cause_of(error)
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
    return clipped(f"{location(place)}: {message}" if place else message)
