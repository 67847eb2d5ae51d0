"""Run a comparison, and load a report, from Python. Only the names in `__all__` are public."""

from pairbench.api.calls import Sampling, compare, find_cell, load_bundle, load_report, measure
from pairbench.errors import PairbenchError
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Bundle, Report

__all__ = [
    "Bundle",
    "Cell",
    "PairbenchError",
    "Report",
    "Sampling",
    "compare",
    "find_cell",
    "load_bundle",
    "load_report",
    "measure",
]
