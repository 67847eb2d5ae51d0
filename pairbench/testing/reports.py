"""Small reports of each outcome, for tests of the formats and the views."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from pairbench.formats.contract import Side
from pairbench.formats.outcome import Summarized
from pairbench.formats.report import Report
from pairbench.testing.fakes import Call, FakeExecutor, Program, took
from pairbench.testing.simulation import noisy, simulate, workload

SIDES = (Side(label="old", build_identity="same"), Side(label="new", build_identity="same"))

_Printed = str | Mapping[str, object]


def summarized(*names: str, **policy: Any) -> Report:
    """Returns a report with eight runs of each named workload: 60 ms in base, 66 ms in head."""
    workloads = [workload(name) for name in names]
    return simulate(
        noisy(1.1, whole=0), workloads, **{"schedule": "abba", "sides": SIDES, **policy}
    )


def failed(stderr: str = "no such file\n", name: str = "work") -> Report:
    """Returns a report in which head exits with 3."""
    failure = took(0.01, exit_code=3, stderr_tail=stderr)
    return simulate(lambda call: failure if call.side == "head" else took(0.01), [workload(name)])


def aborted() -> Report:
    """Returns a report whose budget ended before the first run did."""
    return simulate(lambda _: took(10), budget=1)


def phased(
    base: _Printed | Callable[[], _Printed],
    head: _Printed | Callable[[], _Printed],
    program: Program = lambda _: took(1),
    mode: str = "stdout",
    policy: Mapping[str, Any] | None = None,
    **keys: Any,
) -> Report:
    """Returns a report of one workload with phases. `keys` are those of its `phases` table.

    Each side prints the given text, or a verdict line with the given durations.
    """

    def output(call: Call) -> bytes:
        printed = base if call.side == "base" else head
        printed = printed() if callable(printed) else printed
        line = {"_tag": "verdict", "phaseDurations": printed}
        return (printed if isinstance(printed, str) else json.dumps(line)).encode() + b"\n"

    workloads = [workload(phases=keys, same_work=mode)]
    rules: Mapping[str, Any] = policy or {"schedule": "abba"}
    return simulate(FakeExecutor(program, output), workloads, SIDES, **rules)


def with_elapsed_cells(report: Report, **fields: Any) -> Report:
    """Returns a summarized report with these fields set in each workload's `elapsed` cell."""
    changed = report.model_copy(deep=True)
    assert isinstance(changed.outcome, Summarized)
    for result in changed.outcome.workloads:
        result.cells[0] = result.cells[0].model_copy(update=fields)
    return changed
