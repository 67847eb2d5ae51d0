"""Checks that both sides did the same work."""

import re
import statistics
from collections.abc import Iterator, Mapping, Sequence

from pairbench.formats.contract import SIDES, Both, Scenario, SideName, WrongCode
from pairbench.formats.model import listed
from pairbench.formats.outcome import SameWork
from pairbench.formats.run import DISTURBED, Counts, Run

_Runs = Mapping[SideName, Sequence[Run]]
_OWNERS = {
    "base": "base's checkout",
    "head": "head's checkout",
    "working-tree": "your working tree",
}
_TIMED_LOAD = re.compile(
    r"\bwrk |\b(hey|oha) (.* )?-z|\bab (.* )?-t"
    # These two run for ten seconds by default.
    r"|\bbombardier (?!(.* )?(-n|--requests))|\bautocannon (?!(.* )?(-a|--amount))"
)
"""The common load generators, when they run for a set time."""
_IDLE_SECONDS = 0.002


def output_digests(runs: Sequence[Run], side: SideName) -> set[str]:
    """Returns the digests of a side's output, from the runs whose output was kept."""
    return {run.output_digest for run in runs if run.side == side and run.output_digest}


def check_same_work(scenario: Scenario, runs: Sequence[Run]) -> SameWork:
    """Returns whether the sides did the same work in one scenario, and why not.

    `unverified` wins over `changed`: work that varies within a side has not been seen to change.
    """
    finished = [run for run in runs if run.kind not in DISTURBED and run.status == "ok"]
    by_side = {side: [run for run in finished if run.side == side] for side in SIDES}
    base, head = (next((r.counts for r in by_side[side] if r.counts), {}) for side in SIDES)
    counts = Both[Counts](base=base, head=head) if base or head else None

    problems = list(_problems(scenario, by_side, counts))
    if unverified := [one for one in problems if one.status == "unverified"]:
        return SameWork(status="unverified", reason=unverified[0].reason, counts=counts)
    if problems:
        reason = "; ".join(str(one.reason) for one in problems)
        differing = [name for one in problems for name in one.differing]
        return SameWork(status="changed", reason=reason, differing=differing, counts=counts)
    return SameWork(status="unchecked" if scenario.same_work == "none" else "same", counts=counts)


def wrong_code_reason(found: WrongCode) -> str:
    """Returns what showed that a side did not run its own code, and the fix."""
    if found.file is None or found.owner is None:
        return (
            f"{found.side} opened no file of its own program, so it ran some other copy. Reach the "
            "program through {binary} or {checkout}, and have [build] install it nowhere else"
        )
    return (
        f"{found.side} ran {found.file} from {_OWNERS[found.owner]}, in place of its own code. "
        'Reach the program through {checkout}, as with cwd = "{checkout}". If both sides are meant '
        "to share that file, list it in `paths`"
    )


def _problems(scenario: Scenario, runs: _Runs, counts: Both[Counts] | None) -> Iterator[SameWork]:
    if scenario.wrong_code:
        yield _unverified(wrong_code_reason(scenario.wrong_code))
    if scenario.service and _TIMED_LOAD.search(" ".join(scenario.commands.head)):
        yield _unverified(
            "the load runs for a set time, so a slower service just gets fewer requests. Send a "
            "set number, as with `ab -n` or `hey -n`"
        )
    if "service_cpu" in scenario.floors:
        yield from _idle_services(runs)
    if scenario.fixture_altered:
        yield _unverified(
            f"a workload writes to the fixture {scenario.fixture}, and must list it in `pristine`"
        )
    if scenario.same_work == "none":
        return
    if scenario.same_work == "inputs":
        yield from _compare_inputs(scenario)
    elif scenario.same_work != "counts":
        yield from _compare_output(scenario, runs)
    # Whatever the mode, counts and exit codes that differ show that the work does.
    if counts and counts.base and counts.head:
        yield from _compare_counts(runs, counts)
    elif scenario.same_work == "counts":
        yield _unverified(f"{'head' if counts and counts.base else 'base'} reports no counts")
    if not scenario.harness:  # A harness's cells already say which benchmark failed.
        yield from _compare_exit_codes(runs)


def _idle_services(runs: _Runs) -> Iterator[SameWork]:
    """Yields a problem if a service did next to nothing, so that the load may have missed it."""
    if any(run.tasks and run.tasks.unreaped for side in SIDES for run in runs[side]):
        return
    for side in SIDES:
        seconds = [run.service_cpu for run in runs[side] if run.service_cpu is not None]
        if seconds and statistics.median(seconds) < _IDLE_SECONDS:
            yield _unverified(
                f"{side}'s service used next to no CPU time, so the load may have reached another "
                "server. Send many requests to $PORT. If the server runs in a container, set "
                'metrics = ["elapsed"]'
            )


def _compare_output(scenario: Scenario, runs: _Runs) -> Iterator[SameWork]:
    """Yields the problems that the digests of kept outputs, and all outputs' sizes, show."""
    for side in SIDES:
        digests = output_digests(runs[side], side)
        sizes = {run.stdout_bytes for run in runs[side] if scenario.has_steady_output}
        if not digests:
            yield _unverified(f"{side}'s output is too large to check")
        elif len(digests) > 1 or len(sizes) > 1:
            yield _unverified(f"{side}'s output varies from run to run")
    if output_digests(runs["base"], "base") != output_digests(runs["head"], "head"):
        base, head = (next((run.stdout_bytes for run in runs[side]), 0) for side in SIDES)
        yield _changed(f"the outputs differ (base printed {base:,} bytes, head {head:,})", "stdout")


def _compare_inputs(scenario: Scenario) -> Iterator[SameWork]:
    if scenario.inputs is None or not (scenario.inputs.base or scenario.inputs.head):
        yield _unverified("one of `inputs` matches no file, or a file could not be read")
    elif differing := differing_names(scenario.inputs.base, scenario.inputs.head):
        yield _changed(f"the inputs differ: {listed(differing)}", *differing)


def _compare_counts(runs: _Runs, counts: Both[Counts]) -> Iterator[SameWork]:
    for side in SIDES:
        reported = (run.counts or {} for run in runs[side] if run.phases is not None)
        if varying := {name for one in reported for name in differing_names(counts.of(side), one)}:
            yield _unverified(f"{side}'s counts vary from run to run: {listed(sorted(varying))}")
    # An older base cannot have a count that head has added.
    if differing := [n for n in differing_names(counts.base, counts.head) if n in counts.base]:
        yield _changed(f"the counts differ: {listed(differing)}", *differing)


def _compare_exit_codes(runs: _Runs) -> Iterator[SameWork]:
    base, head = ({run.exit_code for run in runs[side]} for side in SIDES)
    if len(base) > 1 or len(head) > 1:
        yield _unverified(f"{SIDES[len(base) <= 1]}'s exit code varies from run to run")
    elif base and head and base != head:
        yield _changed(f"base exits with {base.pop()}, and head with {head.pop()}", "exit code")


def _unverified(reason: str) -> SameWork:
    return SameWork(status="unverified", reason=reason)


def _changed(reason: str, *differing: str) -> SameWork:
    return SameWork(status="changed", reason=reason, differing=list(differing))


def differing_names(base: Mapping[str, object], head: Mapping[str, object]) -> list[str]:
    """Returns the keys that only one side has, or whose values differ."""
    return sorted(name for name in base.keys() | head.keys() if base.get(name) != head.get(name))
