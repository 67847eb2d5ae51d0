"""Warms up a measurement's scenarios, and samples them under its schedule."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pairbench.analysis.method_v1.evidence import series_error
from pairbench.analysis.method_v1.finding import fewest_pairs
from pairbench.analysis.same_work import check_same_work, output_digests
from pairbench.budget import Budget
from pairbench.errors import UsageError, budget_exceeded
from pairbench.formats.contract import Contract
from pairbench.runner.runner import Runner
from pairbench.sampling import capacity, time_allocation
from pairbench.sampling.adaptive import AdaptiveSampler
from pairbench.sampling.orders import ABBA, fixed_order
from pairbench.sampling.strategy import FIRST_PAIRS

Announce = Callable[[float, bool], None]
"""Takes the seconds that sampling is expected to last, and whether it may stop sooner."""

_REPORTING_SECONDS_A_SCENARIO = 0.01
_SLOWED_FACTOR = 1.3


@dataclass(frozen=True)
class Allowance:
    """What decides how long adaptive sampling goes on, besides the budget."""

    comparable: bool = True
    """Whether the builds may be compared. If not, a few pairs describe each scenario."""
    to_publish: bool = False
    """Whether the report has to fit in a site."""
    setup_seconds: float = 0.0
    """How long the user has waited for builds, which makes longer sampling worth while."""
    effort: float | None = None
    """If set, sampling takes at most this many times its usual time, however much is left."""


def warm_up(runners: Sequence[Runner], budget: Budget) -> None:
    """Warms up every scenario, which shows what it reports and what a pair costs."""
    budget.reserved += _REPORTING_SECONDS_A_SCENARIO * len(runners)
    for runner in runners:
        runner.warm_up()
    for runner in runners:
        workload = runner.prepared.workload
        # A second round tells output that varies from output that changed.
        differ = output_digests(runner.runs, "base") != output_digests(runner.runs, "head")
        checked = workload.same_work in ("stdout", "sorted-lines")
        # Nothing else would show later runs doing other work, since their sizes may vary.
        unsteady = workload.ignore and workload.phase_source != "stdout"
        if (differ or unsteady) and checked and _has_time_to_spare(runner, runners, budget):
            runner.warm_up()
    for runner in runners:
        runner.finish_warm_up()


def sample(
    runners: Sequence[Runner],
    contract: Contract,
    budget: Budget,
    allowance: Allowance,
    announce: Announce,
) -> None:
    """Makes the timed pairs of scenarios that are warmed up.

    Raises `RunFailedError` or `AbortError` if it cannot finish.
    """
    policy = contract.policy
    to_publish = allowance.to_publish and policy.repetitions is None
    most_pairs = capacity.max_pairs(contract, runners, to_publish=to_publish)
    if most_pairs < (policy.repetitions or FIRST_PAIRS):
        raise UsageError(
            f"A report has room for {most_pairs:,} pairs of each workload. "
            "Lower --repetitions, or measure less at once."
        )
    for runner in runners if policy.observe else ():
        runner.observe()

    needs = {} if policy.repetitions else _fit_to_budget(runners, contract, budget, allowance)
    pairs = policy.repetitions or FIRST_PAIRS
    orders = {
        runner: fixed_order(runner.scenario, policy.seed, pairs)[runner.pairs["sample"] :]
        for runner in runners
        if runner not in needs
    }
    fixed_seconds = sum(len(order) * runner.pair_seconds for runner, order in orders.items())
    seconds = budget.remaining - fixed_seconds if needs else 0.0
    if math.isinf(seconds) or allowance.effort:
        usual = time_allocation.usual_seconds(list(needs.values()), allowance.setup_seconds)
        seconds = min(seconds, (allowance.effort or 1) * usual)
    announce(fixed_seconds + seconds, bool(needs))

    for runner, order in orders.items():
        runner.whole_pairs(order)
    contract = contract.model_copy(update={"scenarios": [r.scenario for r in runners]})
    AdaptiveSampler(contract, budget, seconds).sample(list(needs), most_pairs)


def _fit_to_budget(
    runners: Sequence[Runner], contract: Contract, budget: Budget, allowance: Allowance
) -> dict[Runner, time_allocation.Need]:
    """Returns the scenarios to sample until decided. The slowest may fall back to `abba`."""
    fewest = fewest_pairs(series_error(contract))

    def can_signal(runner: Runner) -> bool:
        same_work = check_same_work(runner.scenario, runner.runs).status in ("same", "unchecked")
        return allowance.comparable and bool(runner.scenario.floors) and same_work

    def need(runner: Runner) -> time_allocation.Need:
        pairs = fewest if can_signal(runner) else FIRST_PAIRS
        return time_allocation.Need(runner.pair_seconds, pairs)

    def too_slow() -> list[Runner]:
        chosen = time_allocation.too_slow([*map(need, runners)], budget.remaining)
        return [runners[index] for index in sorted(chosen)]

    for runner in too_slow():
        if _looks_slowed(runner) and _has_time_to_spare(runner, runners, budget):
            runner.warm_up()
    for runner in too_slow():
        runner.fall_back()
    needs = {r: need(r) for r in runners if r.scenario.schedule == "adaptive" and can_signal(r)}
    _fit_eight_runs([runner for runner in runners if runner not in needs], budget)
    return needs


def _has_time_to_spare(runner: Runner, runners: Sequence[Runner], budget: Budget) -> bool:
    """Returns whether eight runs of every scenario would still fit after another warm-up."""
    kept = len(ABBA) * sum(other.pair_seconds for other in runners)
    return budget.remaining - kept > runner.pair_seconds


def _looks_slowed(runner: Runner) -> bool:
    """Returns whether a cold cache or a neighbour seems to have slowed the latest warm-up."""
    base, head = [run for run in runner.runs if run.kind == "warmup"][-2:]
    stalled = base.elapsed + head.elapsed > _SLOWED_FACTOR * (base.cpu + head.cpu)
    return stalled or base.elapsed > _SLOWED_FACTOR * head.elapsed


def _fit_eight_runs(runners: Sequence[Runner], budget: Budget) -> None:
    """Counts the warm-up as a pair if eight runs fit only so, and aborts if they cannot fit."""
    remaining, pair_seconds = budget.remaining, sum(runner.pair_seconds for runner in runners)
    if len(ABBA) * pair_seconds * 1.05 <= remaining:
        return
    # First runs are often the slowest, so only a wide miss is believed before it happens.
    needed = (len(ABBA) - 1) * pair_seconds
    if needed > 2 * remaining:
        raise budget_exceeded(
            f"Even eight runs of each workload need about {needed:.3g} s more, and "
            f"{max(remaining, 0):.3g} s of the budget are left."
        )
    for runner in runners:
        if runner.scenario.schedule == "abba" and sum(r.kind == "warmup" for r in runner.runs) == 2:
            runner.count_warm_up_as_pair()
