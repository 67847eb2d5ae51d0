"""What all stored formats share: strict models, and errors in the user's terms."""

import difflib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import pydantic_core

from pairbench.errors import PairbenchError

_MAX_CHARACTERS = 500


class Model(pydantic.BaseModel):
    """An immutable record that refuses unknown keys and non-finite numbers."""

    model_config = pydantic.ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
    )

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: Any, handler: pydantic.GetCoreSchemaHandler, /
    ) -> pydantic_core.CoreSchema:
        """Makes validation of a list or a map stop at its first wrong item.

        An error for each item of a large file would fill memory.
        """
        schema = handler(source)
        waiting: list[Any] = [schema]
        while waiting:
            part = waiting.pop()
            if isinstance(part, dict):
                if part.get("type") in ("list", "dict"):
                    part["fail_fast"] = True
                waiting += part.values()
        return schema


_Stored = TypeVar("_Stored", bound=Model)


def parse_json(kind: type[_Stored], text: str) -> _Stored:
    """Returns the model in JSON text, with no value converted from another type.

    JSON has one kind of number, so 2.0 is a whole number too, as some programs write it.
    """
    try:
        return kind.model_validate_json(text, strict=True)
    except pydantic.ValidationError as error:
        if not any(isinstance(problem["input"], float) for problem in error.errors()):
            raise
    return kind.model_validate_json(json.dumps(json.loads(text, parse_float=_number)), strict=True)


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def rare(description: str) -> Any:
    """Returns an optional field that is left out of the JSON when it is None."""
    return pydantic.Field(None, description=description, exclude_if=lambda value: value is None)


def read_text(path: Path, what: str, limit_mib: int, name: str | None = None) -> str:
    """Reads a UTF-8 file, refusing one past the limit before it fills memory."""
    name = name or str(path)
    try:
        data = bytearray()
        with path.open("rb") as file:
            # In blocks, since one read would reserve the whole limit for the smallest file.
            while len(data) <= limit_mib << 20 and (block := file.read(1 << 20)):
                data += block
        if len(data) > limit_mib << 20:
            raise PairbenchError(f"The {what} {name} is over the limit of {limit_mib} MiB.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise PairbenchError(f"Cannot read the {what} {name}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise PairbenchError(
            f"The {what} {name} is not UTF-8 text (line {line}). Save it as UTF-8."
        ) from error


def first_problem(error: pydantic.ValidationError, version: str) -> str:
    """Returns what is wrong with a file of a versioned format, as the end of a sentence.

    A wrong version is named before any other problem, since it explains the rest.
    """
    problems = error.errors(include_url=False)
    first = next((p for p in problems if p["loc"][-1:] == ("schema_version",)), problems[0])
    if first["loc"] == ("schema_version",) and first["type"] == "missing":
        return "it has no schema_version, so pairbench did not write it"
    if first["loc"][-1:] == ("schema_version",) and first["type"] == "literal_error":
        needed = clipped(repr(first["input"]))
        return f"it needs a pairbench that reads format {needed}; this one reads {version!r}"
    if first["loc"][-2:] == ("method", "version") and first["type"] == "literal_error":
        return f"it needs a pairbench that has verdict method {clipped(repr(first['input']))}"
    if first["type"] == "json_invalid" and "EOF while" in first["msg"]:
        return "it is cut short" if first["input"].strip() else "it is empty"
    cause = "this field is unknown" if first["type"] == "extra_forbidden" else cause_of(first)
    return clipped(f"{location(first['loc'])}: {cause}".removeprefix(": "))


def cause_of(problem: pydantic_core.ErrorDetails) -> str:
    """Returns a pydantic error's message, worded to stand in the middle of a sentence."""
    message = problem["msg"].removeprefix("Value error, ")
    return message[0].lower() + message[1:]


def clipped(message: str) -> str:
    """Returns the message, with its middle cut out if it is very long."""
    half = _MAX_CHARACTERS // 2
    return f"{message[:half]}...{message[-half:]}" if len(message) > _MAX_CHARACTERS else message


def nearest(word: str, valid: Iterable[str]) -> str:
    """Returns the valid word that is most like this one."""
    return difflib.get_close_matches(word.lower(), list(valid), n=1, cutoff=0)[0]


def location(parts: Iterable[str | int]) -> str:
    """Returns a pydantic error's place as text, such as `workload[0].name`."""
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".")


def listed(names: Sequence[str], most: int = 5) -> str:
    """Returns the first few names, joined by commas, and how many more there are."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
