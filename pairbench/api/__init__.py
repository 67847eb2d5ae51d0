"""Run a comparison or a timing, and load its result. Only the names in `__all__` are public."""

from pairbench.api.calls import (
    Sampling,
    compare,
    explain,
    find_cell,
    load_bundle,
    load_report,
    load_timing,
    measure,
    time,
)
from pairbench.errors import PairbenchError
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Bundle, Report
from pairbench.formats.timing import Timing

__all__ = [
    "Bundle",
    "Cell",
    "PairbenchError",
    "Report",
    "Sampling",
    "Timing",
    "compare",
    "explain",
    "find_cell",
    "load_bundle",
    "load_report",
    "load_timing",
    "measure",
    "time",
]
