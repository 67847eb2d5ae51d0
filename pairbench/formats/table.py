"""What the suite's TOML tables share: strict keys, and values as people type them."""

from collections.abc import Callable
from typing import Annotated, Any

import pydantic
from pydantic import Field

from pairbench.formats import quantities
from pairbench.formats.model import Model, nearest
from pairbench.formats.trees import composed

MAX_NAME = 200
MOST = 10**15
"""The largest amount that a suite may state, which is well within what a report can record."""


def _typed(parse: Callable[[str], float], kind: type) -> pydantic.BeforeValidator:
    """Returns a validator that also accepts a number as text with a unit."""

    def convert(value: object) -> object:
        if not isinstance(value, str):
            return value
        number = parse(value)
        return int(number) if number.is_integer() else number

    return pydantic.BeforeValidator(convert, json_schema_input_type=kind | str)


def no_nul(text: str) -> str:
    """Returns the text. Raises if it has a NUL character, which no program can be passed."""
    if "\0" in text:
        raise ValueError("a NUL character cannot be passed to a program")
    return text


def _not_blank(command: str | list[str]) -> str | list[str]:
    if not "".join(command).strip():
        raise ValueError("the command is empty")
    return command


Text = Annotated[str, pydantic.AfterValidator(no_nul)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), pydantic.AfterValidator(composed)]
Command = Annotated[Text | list[Text], pydantic.AfterValidator(_not_blank)]
Seconds = Annotated[float, Field(ge=0, le=MOST), _typed(quantities.parse_duration, float)]
Bytes = Annotated[int, Field(ge=0, le=MOST), _typed(quantities.parse_size, int)]
Percent = Annotated[float, Field(ge=0, lt=100), _typed(quantities.parse_percent, float)]


class Table(Model):
    """A TOML table. Values keep their types, and a misspelled key gets a suggestion."""

    model_config = pydantic.ConfigDict(strict=True)

    @classmethod
    def valid_keys(cls) -> list[str]:
        """Returns the table's keys, as they are spelled in a suite."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @pydantic.model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            valid = cls.valid_keys()
            for key in data:
                if key not in valid:
                    known = nearest(key, valid)
                    raise ValueError(f"unknown key {key!r}; the nearest valid key is {known!r}")
        return data
