"""Reads the numbers in a request's settings from text, and refuses those out of range."""

from collections.abc import Callable, Mapping

from pairbench.formats import quantities
from pairbench.formats.quantities import bounded

_DURATION = bounded(quantities.parse_duration, 0.001, 1e7)

PARSERS: Mapping[str, Callable[[str], float]] = {
    "repetitions": bounded(quantities.parse_whole, 1, 200_000),
    "threshold": bounded(quantities.parse_percent, 0, 99),
    "precision": bounded(quantities.parse_percent, 0.01, 99),
    "seed": bounded(quantities.parse_whole, 0, 2**53),
    "budget": _DURATION,
    "timeout": _DURATION,
    "deadline": bounded(quantities.parse_moment, -1e12, 1e12),
}
"""The parser for each numeric field of `Settings`. Each raises `ValueError` with the cause."""

DEADLINE_VARIABLE = "PAIRBENCH_DEADLINE"
"""The environment variable that gives the deadline, if the user names none."""
