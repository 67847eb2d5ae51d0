"""Whether both sides did the same work."""

from collections.abc import Sequence

from pairbench.formats.contract import SIDES, Scenario, SideName
from pairbench.formats.outcome import SameWork
from pairbench.formats.run import Run


def output_digests(runs: Sequence[Run], side: SideName) -> set[str]:
    """The digests of those of a side's runs whose output was kept."""
    return {run.output_digest for run in runs if run.side == side and run.output_digest}


def check_same_work(scenario: Scenario, runs: Sequence[Run]) -> SameWork:
    """Compares digests from untimed runs, and the size of every run's output."""
    if scenario.same_work == "none":
        return SameWork(status="unchecked")
    if scenario.same_work == "inputs":
        return _compare_inputs(scenario)

    finished = [run for run in runs if run.kind != "sliced" and run.status == "ok"]
    for side in SIDES:
        digests = output_digests(finished, side)
        if not digests:
            return SameWork(status="unverified", reason=f"{side}'s output is too large to check")
        if len(digests) > 1 or len({run.stdout_bytes for run in finished if run.side == side}) > 1:
            return SameWork(status="unverified", reason=f"{side}'s output varies from run to run")
    if output_digests(finished, "base") == output_digests(finished, "head"):
        return SameWork(status="same")
    base, head = (next(r.stdout_bytes for r in finished if r.side == side) for side in SIDES)
    reason = f"the outputs differ (base printed {base:,} bytes, head {head:,})"
    return SameWork(status="changed", reason=reason, differing=["stdout"])


def _compare_inputs(scenario: Scenario) -> SameWork:
    if scenario.inputs is None or not (scenario.inputs.base or scenario.inputs.head):
        return SameWork(status="unverified", reason="no input file was found")
    differing = differing_names(scenario.inputs.base, scenario.inputs.head)
    if not differing:
        return SameWork(status="same")
    reason = f"the inputs differ: {listed(differing)}"
    return SameWork(status="changed", reason=reason, differing=differing)


def differing_names(base: dict[str, str], head: dict[str, str]) -> list[str]:
    """The names that only one side has, or that have different digests."""
    return sorted(name for name in base.keys() | head.keys() if base.get(name) != head.get(name))


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
