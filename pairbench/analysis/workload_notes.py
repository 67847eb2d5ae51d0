"""Writes the notes on what could mislead a reader of one scenario's results."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from pairbench.analysis.same_work import output_digests
from pairbench.formats.contract import SIDES, PhaseRules, Policy, Scenario, SideName
from pairbench.formats.model import listed
from pairbench.formats.outcome import Note
from pairbench.formats.run import SIMULTANEOUS, Run
from pairbench.formats.workload import ANY_EXIT_CODE

_EMPTY_DIGESTS = {"stdout": hashlib.sha256().hexdigest(), "sorted-lines": "0" * 64}
_SLOW_FACTOR = 2.5
_SLOW_SHARE = 0.03
_PREEMPTION_SECONDS = 0.01  # What another process can take from any run.


def workload_notes(scenario: Scenario, runs: Sequence[Run], policy: Policy) -> Iterator[Note]:
    """Yields the notes on one scenario that do not depend on the verdict method."""
    if not scenario.harness:
        yield from _slow_tails(runs)
    for side in SIDES:
        ended = (r for r in runs if r.side == side and r.status != "cut" and r.kind != "counted")
        if left := [run.leftovers for run in ended if run.leftovers]:
            names = listed(sorted({name for one in left for name in one.names}))
            text = f"{side.capitalize()} left processes running, which were ended: {names}."
            yield Note(code="leftover-processes", text=text, warning=True)
    if scenario.same_work == "none" and not scenario.harness and _outputs_differ(runs):
        text = "The outputs differ, so the sides may not do the same work."
        yield Note(code="outputs-differ", text=text)
    if _shows_no_work(scenario, runs):
        text = "There is no output to compare, so only exit codes show that the work is the same."
        yield Note(code="no-output", text=text)
    if not scenario.uses_sides and not policy.contest:
        text = (
            "The workload names neither {binary} nor {checkout}, so both sides run the same code."
        )
        yield Note(code="same-command", text=text, warning=True)
    if scenario.outside_imports:
        text = (
            f"Python finds {listed(scenario.outside_imports)} outside the sides' checkouts. Unless "
            "the program or its setup provides each side's own, both sides run the same code."
        )
        yield Note(code="outside-imports", text=text, warning=True)
    if scenario.uncounted:
        yield Note(code="not-counted", text=scenario.uncounted, warning=True)
    if scenario.unwatched:
        text = f"It was not checked that each side ran its own code: {scenario.unwatched}."
        yield Note(code="own-code-unchecked", text=text)
    yield from _lone_stderr(runs)
    yield from _ignored_failures(scenario, runs)
    if scenario.phases:
        yield from _unseen_phases(scenario.phases, runs)
    gap = abs(scenario.launch_bytes.head - scenario.launch_bytes.base)
    if gap and policy.contest != "rivals":
        text = (
            f"The sides' paths and arguments differ in length by {gap} "
            f"{'byte' if gap == 1 else 'bytes'}, which moves the stack and can bias a small result."
        )
        yield Note(code="unequal-lengths", text=text, warning=True)
    if scenario.schedule != policy.schedule:
        text = "There was no time for enough pairs, so the weaker eight-run rule (abba) was used."
        yield Note(code="fell-back", text=text, warning=True)
    if scenario.pair_limit:
        text = (
            f"The report has room for only {scenario.pair_limit:,} pairs, so more time would not "
            "help. Measure less at once, or make each run longer."
        )
        yield Note(code="report-full", text=text)
    if not any(run.kind == "warmup" for run in runs):
        text = "There was no time for a warm-up, so the first samples may have met cold caches."
        yield Note(code="no-warmup", text=text, warning=True)


def _lone_stderr(runs: Sequence[Run]) -> Iterator[Note]:
    """Yields a warning if only one side wrote to stderr, as one that skipped its work may do."""
    lines = {run.side: run.stderr_line for run in runs if run.kind == "warmup"}
    for side, other in (SIDES, SIDES[::-1]):
        if lines.get(side) and not lines.get(other):
            text = f"Only {side} wrote to stderr, starting with: {lines[side]}"
            yield Note(code="stderr-differs", text=text, warning=True)


def _ignored_failures(scenario: Scenario, runs: Sequence[Run]) -> Iterator[Note]:
    """Yields a warning for a side that failed under --ignore-failure, and may have done less."""
    for side in SIDES if tuple(scenario.exit_codes) == ANY_EXIT_CODE else ():
        if codes := sorted({run.exit_code for run in runs if run.side == side and run.exit_code}):
            text = (
                f"{side.capitalize()} exited with {listed([*map(str, codes)])}, which was ignored."
            )
            yield Note(code="failure-ignored", text=text, warning=True)


def _unseen_phases(rules: PhaseRules, runs: Sequence[Run]) -> Iterator[Note]:
    """Yields a warning if phases that the suite expects were never reported.

    A misspelled name would put an overlapping phase into the total.
    """
    seen = {name for run in runs for name in run.phases or ()}
    mentioned = {*rules.names, *rules.overlapping, *rules.contained}.union(
        *rules.contained.values()
    )
    if unseen := sorted(mentioned - seen):
        text = f"The suite names phases that neither side reports: {listed(unseen)}."
        yield Note(code="phases-unseen", text=text, warning=True)
    elif not seen and not any(run.counts for run in runs):
        text = "Neither side's verdict line has durations or counts where the suite looks."
        yield Note(code="phases-unseen", text=text, warning=True)


def _shows_no_work(scenario: Scenario, runs: Sequence[Run]) -> bool:
    """Returns whether both outputs are empty, and no counts can be compared instead."""
    empty = {_EMPTY_DIGESTS.get(scenario.same_work)}
    counting = {run.side for run in runs if run.counts}
    return len(counting) < len(SIDES) and all(output_digests(runs, s) == empty for s in SIDES)


def _outputs_differ(runs: Sequence[Run]) -> bool:
    base, head = (output_digests(runs, side) for side in SIDES)
    if base and head:
        return base != head
    return len({run.stdout_bytes for run in runs if run.kind == "sample"}) > 1


def _slow_tails(runs: Sequence[Run]) -> Iterator[Note]:
    """Yields a warning for a side that has many more very slow runs than the other.

    Verdicts concern the typical run, and are blind to one in ten that is slow.
    """
    slow = {side: count_slow(runs, side) for side in SIDES}
    total = sum(run.kind in ("sample", *SIMULTANEOUS) for run in runs) // 2
    for side, other in (SIDES, SIDES[::-1]):
        if slow[side] >= max(2, _SLOW_SHARE * total) and slow[side] > 3 * slow[other]:
            text = (
                f"{side.capitalize()} has a slow tail: {slow[side]} of its {total} runs took over "
                f"{_SLOW_FACTOR:g} times its median, against {slow[other]} of {other}'s. "
                "Verdicts concern the typical run."
            )
            yield Note(code="slow-tail", text=text, warning=True)


def count_slow(runs: Sequence[Run], side: SideName) -> int:
    """Returns how many of a side's timed runs took far longer than its median."""
    count = 0
    for kind in ("sample", *SIMULTANEOUS):
        times = [(r.elapsed, r.cpu) for r in runs if r.side == side and r.kind == kind]
        if times:
            elapsed, cpu = np.array(times).T
            elapsed = cpu if kind == "shared" else elapsed  # That includes the other side's turns.
            usual = np.median(elapsed)
            not_preempted = (cpu > 2 * np.median(cpu)) | (elapsed > usual + _PREEMPTION_SECONDS)
            count += int(((elapsed > _SLOW_FACTOR * usual) & not_preempted).sum())
    return count
