"""Runs a measurement's cases under its schedule."""

import math
from collections.abc import Callable

from pairbench.analysis.comparability import refusal
from pairbench.analysis.method_v1.evidence import series_error
from pairbench.analysis.method_v1.finding import fewest_pairs
from pairbench.analysis.same_work import check_same_work, output_digests
from pairbench.errors import UsageError, exceeded
from pairbench.sampling import capacity, time_allocation
from pairbench.sampling.adaptive import AdaptiveSampler
from pairbench.sampling.case import Case
from pairbench.sampling.draft import Draft
from pairbench.sampling.runner import Runner
from pairbench.sampling.strategy import FIRST_PAIRS

ABBA_FIRSTS = (0, 1, 1, 0)
"""A B, B A, B A, A B."""

Announce = Callable[[float, bool], None]
"""Takes the seconds that sampling is expected to last, and whether it may stop sooner."""

_REPORTING_SECONDS_A_CASE = 0.01
_SLOWED_FACTOR = 1.3


def sample(draft: Draft, runner: Runner, announce: Announce) -> None:
    """Adds the runs to the draft. Raises `RunFailedError` or `AbortError` if it cannot finish."""
    policy, cases = draft.policy, draft.cases
    runner.budget.reserved += _REPORTING_SECONDS_A_CASE * len(cases)
    _warm_up(cases, runner)
    if (room := capacity.readable_pairs(draft)) < (policy.repetitions or FIRST_PAIRS):
        raise UsageError(
            f"A report has room for {room:,} pairs of each workload. "
            "Lower --repetitions, or measure less at once."
        )
    for case in cases if policy.observe else ():
        runner.observe(case)

    if policy.repetitions is None:
        _until_decided(draft, runner, announce)
        return
    announce(policy.repetitions * sum(case.pair_seconds for case in cases), False)
    for case in cases:
        runner.whole_pairs(case, _fixed_order(case, policy.seed, policy.repetitions))


def _warm_up(cases: list[Case], runner: Runner) -> None:
    for case in cases:
        runner.warm_up(case)
    for case in cases:
        # A second round tells output that varies from output that changed.
        differ = output_digests(case.runs, "base") != output_digests(case.runs, "head")
        checked = case.scenario.same_work in ("stdout", "sorted-lines")
        # Nothing else would show later runs doing other work, since their sizes may vary.
        unsteady = case.workload.ignore and case.workload.phase_source != "stdout"
        if (differ or unsteady) and checked and _has_room_for_a_pair(case, cases, runner):
            runner.warm_up(case)
    for case in cases:
        case.settle()


def _has_room_for_a_pair(case: Case, cases: list[Case], runner: Runner) -> bool:
    """Whether eight runs of every workload would still fit afterwards."""
    kept = len(ABBA_FIRSTS) * sum(other.pair_seconds for other in cases)
    return runner.budget.remaining - kept > case.pair_seconds


def _may_be_quicker(case: Case) -> bool:
    """Whether the first runs look slowed, by a cold cache or by a neighbour."""
    base, head = [run for run in case.runs if run.kind == "warmup"][-2:]
    stalled = base.elapsed + head.elapsed > _SLOWED_FACTOR * (base.cpu + head.cpu)
    return stalled or base.elapsed > _SLOWED_FACTOR * head.elapsed


def _fixed_order(case: Case, seed: int, pairs: int) -> list[int]:
    if case.scenario.schedule == "abba":
        return list(ABBA_FIRSTS[case.pairs["sample"] :])
    if case.scenario.schedule == "alternate":
        return [number % 2 for number in range(pairs)]
    coin = case.coin(seed, "sample")
    return [coin.getrandbits(1) for _ in range(pairs)]


def _until_decided(draft: Draft, runner: Runner, announce: Announce) -> None:
    cases, budget = draft.cases, runner.budget
    contract = draft.contract()
    error = series_error(contract)
    barred = refusal(contract, draft.side_records)

    def can_signal(case: Case) -> bool:
        status = check_same_work(case.scenario, case.runs).status
        return not barred and bool(case.scenario.floors) and status in ("same", "unchecked")

    def needs() -> list[time_allocation.Need]:
        return [
            time_allocation.Need(
                case.pair_seconds,
                fewest_pairs(error) if can_signal(case) else FIRST_PAIRS,
            )
            for case in cases
        ]

    for index in sorted(time_allocation.falling_back(needs(), budget.remaining)):
        if _may_be_quicker(cases[index]) and _has_room_for_a_pair(cases[index], cases, runner):
            runner.warm_up(cases[index])
    for index in time_allocation.falling_back(needs(), budget.remaining):
        cases[index].fall_back()
    is_open = [case.scenario.schedule == "adaptive" and can_signal(case) for case in cases]
    fixed = [case for case, opened in zip(cases, is_open, strict=True) if not opened]
    _make_room(fixed, runner)

    orders = [_fixed_order(case, draft.policy.seed, FIRST_PAIRS) for case in fixed]
    fixed_seconds = sum(len(o) * case.pair_seconds for case, o in zip(fixed, orders, strict=True))
    seconds = budget.remaining - fixed_seconds if any(is_open) else 0.0
    if math.isinf(seconds) or budget.effort:
        open_needs = [need for need, opened in zip(needs(), is_open, strict=True) if opened]
        usual = time_allocation.estimated_seconds(
            open_needs, sum(s.seconds for s in draft.setup_steps)
        )
        seconds = min(seconds, (budget.effort or 1) * usual)
    announce(fixed_seconds + seconds, any(is_open))

    for case, order in zip(fixed, orders, strict=True):
        runner.whole_pairs(case, order)
    sampler = AdaptiveSampler(runner, draft.contract(), seconds)
    undecided = [case for case, opened in zip(cases, is_open, strict=True) if opened]
    sampler.sample(undecided, capacity.useful_pairs(draft))


def _make_room(cases: list[Case], runner: Runner) -> None:
    """Gives up the warm-up if eight runs fit only with it, and aborts if they cannot fit at all."""
    remaining, pairs = runner.budget.remaining, len(ABBA_FIRSTS)
    if pairs * sum(case.pair_seconds for case in cases) * 1.05 <= remaining:
        return
    # First runs are often the slowest, so only a wide miss is believed before it happens.
    needed = (pairs - 1) * sum(case.pair_seconds for case in cases)
    if needed > 2 * remaining:
        raise exceeded(
            f"Even eight runs of each workload need about {needed:.3g} s more, and "
            f"{max(remaining, 0):.3g} s of the budget are left."
        )
    for case in cases:
        if case.scenario.schedule == "abba" and sum(r.kind == "warmup" for r in case.runs) == 2:
            runner.count_warm_up_as_samples(case)
