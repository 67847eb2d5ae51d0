"""Runs each scenario once, to see that it works. Nothing is timed."""

import dataclasses

from pairbench.analysis.same_work import wrong_code_reason
from pairbench.engine.listener import Listener
from pairbench.engine.measurement import Measurement
from pairbench.engine.request import Request, Settings
from pairbench.engine.subjects import OneSide
from pairbench.errors import AbortError
from pairbench.formats.report import Report
from pairbench.runner.runner import RunFailedError, Runner


def check(
    subject: OneSide, settings: Settings, listener: Listener
) -> dict[str, str | None] | Report:
    """Returns each scenario's title with its fault, if any, or the report of what stopped it."""
    measurement = Measurement(Request(subject, dataclasses.replace(settings, slicing="off")))
    try:
        with measurement.prepare(listener), measurement.own_code_check() as own_code:
            for runner in measurement.runners:
                runner.warm_up([1], own_code)
                runner.finish_warm_up(few_pairs=False)
            return {runner.title: _fault(runner) for runner in measurement.runners}
    except RunFailedError:
        return measurement.report()
    except AbortError as error:
        return measurement.report(error)


def _fault(runner: Runner) -> str | None:
    if runner.prepared.fixture_altered():
        return "a workload writes to this fixture, and must list it in `pristine`"
    if runner.scenario.wrong_code:
        return wrong_code_reason(runner.scenario.wrong_code)
    mishaps = runner.runs[-1].mishaps or {}
    failed = [name for name, mishap in mishaps.items() if mishap == "failed"]
    return f"the harness failed in {', '.join(failed)}" if failed else None
