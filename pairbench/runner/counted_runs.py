"""Which scenarios can have their instructions counted, at what cost, and which runs are fit."""

import statistics
from collections.abc import Sequence

from pairbench.formats.contract import SIDES, Scenario, SideName
from pairbench.formats.run import Run
from pairbench.probe.invocation import Ending, Job, Observation
from pairbench.profiles.instructions import Counter

_MOST_STDERR = 200


def obstacle(scenario: Scenario) -> str | None:
    """Returns why no count of this scenario would be a measure of its work, with the remedy."""
    if scenario.harness:
        cause = "a harness runs for a set time, however fast the code is"
        remedy = "Count a command that does a set amount of work"
    elif scenario.service:
        cause, remedy = "the command is only the service's load", "Judge `service_cpu` instead"
    elif scenario.until:
        cause, remedy = "a run with `until` does not exit", "Count a command that exits"
    else:
        return None
    return f"Instructions are not counted: {cause}. {remedy}."


def pair_seconds(counter: Counter, runs: Sequence[Run]) -> float:
    """Returns how long a counted pair has taken or, before the first, how long it should."""
    if counted := [run.elapsed for run in runs if run.kind == "counted"]:
        return 2 * statistics.fmean(counted)
    warm_ups = {run.side: run for run in runs if run.kind == "warmup"}
    return sum(max(counter.seconds(warm_ups[side].cpu), warm_ups[side].elapsed) for side in SIDES)


def fault(
    scenario: Scenario, runs: Sequence[Run], side: SideName, job: Job, seen: Observation
) -> str | None:
    """Returns how a counted run shows that it did not do the work of the side's timed runs."""
    usual = [run for run in runs if run.side == side and run.kind in ("warmup", "sample")]
    if seen.ending is Ending.TIMED_OUT:
        return f"{side} hung"
    if not job.accepts(seen) or seen.exit_code not in {run.exit_code for run in usual}:
        return f"{side} failed"
    steady = scenario.has_steady_output and scenario.same_work in ("stdout", "sorted-lines")
    if steady and seen.stdout_bytes not in {run.stdout_bytes for run in usual}:
        return f"{side} printed something else"
    return None


def reason(counter: Counter, what: str, seen: Observation) -> str:
    """Returns the sentences on a counted run that has this fault."""
    stderr = " ".join(seen.stderr_tail.split())[-_MOST_STDERR:]
    ending = f"signal {seen.signal}" if seen.exit_code is None else f"exit code {seen.exit_code}"
    details = f"{ending}, stderr: {stderr}" if stderr else ending
    return (
        f"Instructions are not counted: {what} under {counter.name} ({details}). "
        "Measure on a machine with another counter, or take `instructions` out of `metrics`."
    )
