"""Finds a harness's reader by the name that the suite gives, and calls it."""

import importlib
from collections.abc import Mapping
from pathlib import Path

from pairbench.formats.metrics import Better
from pairbench.formats.workload import Harness
from pairbench.readers.harnesses.reader import HarnessReader
from pairbench.readers.harnesses.readings import NoResultsError, Readings

# What a reader raises when it meets data of the wrong shape. An XML error is a SyntaxError.
_MALFORMED = (LookupError, TypeError, AttributeError, OverflowError, RecursionError, SyntaxError)


def reader_for(harness: Harness) -> HarnessReader:
    """Returns the `Reader` of the module that is named after the harness."""
    module = importlib.import_module(f"{__package__}.{harness.replace('-', '_')}")
    reader: HarnessReader = module.Reader()
    return reader


def collect(
    harness: Harness,
    results: Path,
    stdout: Path,
    better: Mapping[str, Better],
    *,
    shared: bool = False,
) -> Readings:
    """Returns what one run of the harness reported.

    Raises `NoResultsError` if it measured nothing, and `ValueError` if its results are unreadable.
    """
    reader, readings = reader_for(harness), Readings(better)
    try:
        (reader.read_shared if shared else reader.read)(results, stdout, readings)
    except _MALFORMED as error:
        raise ValueError(f"they are not in the format of {harness}: {error!r}") from error
    if readings.values():
        return readings
    if readings.mishaps:
        name, mishap = min(readings.mishaps.items(), key=lambda item: item[1])
        raise NoResultsError(f"no benchmark was measured, and {name[:200]} is among the {mishap}")
    raise NoResultsError(f"no benchmark was measured, so {reader.hint}")
