"""Exports the timing of one command as hyperfine would, in JSON or CSV."""

import csv
import io
import json

from pairbench.formats.timing import Timing
from pairbench.render.exports.csv import formula_safe
from pairbench.render.exports.hyperfine import result_of

_COLUMNS = ("mean", "stddev", "median", "user", "system", "min", "max")


def export_timing(timing: Timing, name: str) -> str:
    """Returns the timing in the format `hyperfine` or `csv`. A failed one has no result there."""
    summarized = timing.outcome.kind == "summarized"
    results = [result_of(timing.command.text, timing.samples)] if summarized else []
    if name == "hyperfine":
        document = {"schema_version": 2, "primary_metric": "time_wall_clock", "results": results}
        return json.dumps(document, indent=2)
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(("command", *_COLUMNS))
    writer.writerows((formula_safe(one["command"]), *map(one.get, _COLUMNS)) for one in results)
    return text.getvalue()
