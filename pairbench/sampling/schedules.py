"""Warms up a measurement's scenarios, and samples them under its schedule."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pairbench.analysis.method_v2.evidence import Scales
from pairbench.analysis.same_work import check_same_work, output_digests
from pairbench.budget import Budget
from pairbench.errors import UsageError
from pairbench.formats.contract import Contract
from pairbench.formats.metrics import INSTRUCTIONS
from pairbench.runner.runner import OutOfTimeError, Runner
from pairbench.sampling import capacity, shared_pairs, time_allocation
from pairbench.sampling.adaptive import AdaptiveSampler, OnEvidence
from pairbench.sampling.counting import CountingSampler, FindCounter
from pairbench.sampling.orders import fixed_order
from pairbench.workloads.own_code import OwnCodeCheck

Announce = Callable[[float, bool], None]
"""Takes the seconds that sampling is expected to last, and whether it may stop sooner."""

_REPORTING_SECONDS_A_SCENARIO = 0.01
_PAIRS_TO_DESCRIBE = 5
_PAIRS_TO_KEEP_TIME_FOR = 4
_MANY_PAIRS = 30
_LONG_PAIR_SECONDS = 2.0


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


def warm_up(
    runners: Sequence[Runner], budget: Budget, own_code: OwnCodeCheck | None = None
) -> None:
    """Warms up every scenario, which shows what it reports and what a pair costs."""
    budget.reserved += _REPORTING_SECONDS_A_SCENARIO * len(runners)
    for runner in runners:
        runner.warm_up(own_code=own_code)
    for runner in runners:
        workload = runner.prepared.workload
        # A second round tells output that varies from output that changed.
        differ = output_digests(runner.runs, "base") != output_digests(runner.runs, "head")
        checked = workload.same_work in ("stdout", "sorted-lines")
        # Nothing else would show later runs doing other work, since their sizes may vary.
        unsteady = workload.ignore and workload.phase_source != "stdout"
        if (differ or unsteady) and checked and _has_time_to_spare(runner, runners, budget):
            runner.warm_up()
    round_seconds = sum(
        runner.shared_pair_seconds if runner.scenario.slicing else runner.pair_seconds
        for runner in runners
    )
    short_of_time = budget.remaining < _MANY_PAIRS * round_seconds
    for runner in runners:
        few_pairs = short_of_time or runner.pair_seconds >= _LONG_PAIR_SECONDS
        runner.finish_warm_up(few_pairs=few_pairs and runner.scenario.schedule == "adaptive")


def sample(
    runners: Sequence[Runner],
    contract: Contract,
    budget: Budget,
    allowance: Allowance,
    find_counter: FindCounter,
    announce: Announce,
    on_evidence: OnEvidence = lambda *_: None,
) -> None:
    """Makes the timed pairs of scenarios that are warmed up, and then the counted ones.

    Raises `RunFailedError` or `AbortError` if it cannot finish.
    """
    policy = contract.policy
    to_publish = allowance.to_publish and policy.repetitions is None
    most_pairs = capacity.max_pairs(contract, runners, to_publish=to_publish)
    if most_pairs < (policy.repetitions or _PAIRS_TO_DESCRIBE):
        raise UsageError(
            f"A report has room for {most_pairs:,} pairs of each workload. "
            "Lower --repetitions, or measure less at once."
        )
    for runner in runners if policy.observe else ():
        runner.observe()

    comparable = [runner for runner in runners if allowance.comparable and _does_same_work(runner)]
    counting = CountingSampler(comparable, contract, budget, find_counter)
    counting_seconds = counting.seconds_to_keep()

    if policy.repetitions:
        _sample_fixed(runners, contract, most_pairs, counting_seconds, announce)
        counting.sample(most_pairs, allowance.effort)
        return
    scales = Scales(contract)
    needs = {
        runner: time_allocation.Need(runner.pair_seconds, scales.fewest_pairs(runner.scenario))
        for runner in comparable
        if runner.scenario.floors.keys() - {INSTRUCTIONS}
    }
    # The others get a few pairs that describe them, or as many as there is time for.
    fit = (budget.remaining - counting_seconds) / max(
        sum(runner.pair_seconds for runner in runners), 1e-6
    )
    pairs = max(int(min(fit, _PAIRS_TO_DESCRIBE)), 1)
    described = [r for r in runners if r not in needs and not r.pairs["sample"]]
    fixed_seconds = pairs * sum(runner.pair_seconds for runner in described)
    seconds = budget.remaining - fixed_seconds if needs else 0.0
    # Counting never takes the time that the timed metrics need for their first verdicts.
    least = time_allocation.least_seconds(list(needs.values()))
    seconds = max(seconds - counting_seconds, min(seconds, least))
    if math.isinf(seconds) or allowance.effort:
        usual = time_allocation.usual_seconds(list(needs.values()), allowance.setup_seconds)
        usual = max(usual, time_allocation.PATIENCE_SECONDS) if policy.precision else usual
        seconds = min(seconds, (allowance.effort or 1) * usual)
    announce(fixed_seconds + seconds + counting_seconds, bool(needs or counting_seconds))
    for runner in described:
        runner.whole_pairs(fixed_order(runner.scenario, policy.seed, pairs))
    AdaptiveSampler(contract, budget, seconds, on_evidence).sample(list(needs), most_pairs)
    counting.sample(most_pairs, allowance.effort)


def _sample_fixed(
    runners: Sequence[Runner],
    contract: Contract,
    most_pairs: int,
    counting_seconds: float,
    announce: Announce,
) -> None:
    """Makes the policy's number of whole pairs, and then as many shared ones if they fit."""
    pairs = contract.policy.repetitions or 0
    shared = min(pairs, most_pairs - pairs) if pairs >= _PAIRS_TO_DESCRIBE else 0
    sharing = [runner for runner in runners if shared_pairs.is_possible(runner)]
    seconds = counting_seconds + pairs * sum(runner.pair_seconds for runner in runners)
    announce(seconds + shared * sum(runner.shared_pair_seconds for runner in sharing), False)
    for runner in runners:
        runner.whole_pairs(fixed_order(runner.scenario, contract.policy.seed, pairs))
    with contextlib.suppress(OutOfTimeError):
        for runner in sharing if shared else ():
            shared_pairs.add_fixed_pairs(runner, contract, shared)


def _does_same_work(runner: Runner) -> bool:
    return check_same_work(runner.scenario, runner.runs).status in ("same", "unchecked")


def _has_time_to_spare(runner: Runner, runners: Sequence[Runner], budget: Budget) -> bool:
    """Returns whether a few pairs of every scenario would still fit after another warm-up."""
    kept = _PAIRS_TO_KEEP_TIME_FOR * sum(other.pair_seconds for other in runners)
    return budget.remaining - kept > runner.pair_seconds
