"""Makes the counted pairs of the scenarios that list `instructions`, after all timed pairs."""

import contextlib
import math
from collections.abc import Callable, Sequence

from pairbench.analysis.method_v2.doubts import Doubt
from pairbench.analysis.method_v2.evidence import Scales
from pairbench.analysis.method_v2.finding import FEW_TAIL_PAIRS
from pairbench.budget import Budget
from pairbench.formats.contract import Contract
from pairbench.formats.metrics import INSTRUCTIONS
from pairbench.profiles.instructions import Counter
from pairbench.profiles.tools import UnavailableError
from pairbench.runner import counted_runs
from pairbench.runner.runner import OutOfTimeError, Runner
from pairbench.sampling import time_allocation
from pairbench.sampling.orders import coin, fixed_order

FindCounter = Callable[[], Counter]
"""Returns this machine's counter, or raises `UnavailableError`."""

_MOST_OF_THE_BUDGET = 0.5


class CountingSampler:
    """Counts instructions until they are decided, or as often as a fixed schedule says."""

    def __init__(
        self, runners: Sequence[Runner], contract: Contract, budget: Budget, find: FindCounter
    ) -> None:
        """Looks for a counter if a scenario needs one, and records which cannot be counted."""
        self._budget, self._policy, self._scales = budget, contract.policy, Scales(contract)
        self._counters: dict[Runner, Counter] = {}
        counter = None
        for runner in (runner for runner in runners if INSTRUCTIONS in runner.scenario.floors):
            reason, earlier = counted_runs.obstacle(runner.scenario), runner.scenario.counter
            try:
                counter = counter if reason else counter or find()
            except UnavailableError as error:
                reason = str(error)
            if counter and earlier not in (None, counter.name):
                reason = (
                    f"{earlier} counted the earlier instructions, and {counter.name} would count "
                    "otherwise. Measure again without --resume."
                )
            if reason:
                runner.record_uncounted(reason)
            elif counter:
                self._counters[runner] = counter

    def seconds_to_keep(self) -> float:
        """Returns the time that timed pairs should leave: at most half, and none in vain."""
        if pairs := self._policy.repetitions:
            return sum(pairs * self._pair_seconds(runner) for runner in self._counters)
        most = _MOST_OF_THE_BUDGET * self._budget.remaining
        most = time_allocation.PATIENCE_SECONDS if math.isinf(most) else most
        needs = [self._need(r) for r in self._counters if self._seconds_to_a_verdict(r) <= most]
        return min(time_allocation.least_seconds(needs), most)

    def sample(self, most_pairs: int, effort: float | None) -> None:
        """Makes the pairs. For `effort`, see `Allowance`."""
        start, waiting = self._budget.clock(), list(self._counters)
        with contextlib.suppress(OutOfTimeError):
            while waiting:
                runner = min(waiting, key=self._queue_key)
                left = self._seconds_allowed(effort) - (self._budget.clock() - start)
                fits = self._fits(runner, min(left, self._budget.remaining))
                if not (fits and runner.counted_pairs < most_pairs and self._advance(runner)):
                    waiting.remove(runner)
        for runner, counter in self._counters.items():
            if not runner.counted_pairs and not runner.scenario.uncounted:
                seconds = (self._policy.repetitions or FEW_TAIL_PAIRS) * self._pair_seconds(runner)
                runner.record_uncounted(
                    f"There was no time to count instructions with {counter.name}. "
                    f"Allow about {math.ceil(seconds):,} s more with --budget, or shorten the run."
                )

    def _advance(self, runner: Runner) -> bool:
        """Makes one pair, and returns whether the scenario needs more."""
        scenario, seed, fixed = runner.scenario, self._policy.seed, self._policy.repetitions
        number = runner.counted_pairs
        first = coin(scenario, seed, "counted", number).getrandbits(1)
        if scenario.schedule != "adaptive":
            first = fixed_order(scenario, seed, number + 1)[number]
        try:
            runner.counted_pair(first, self._counters[runner])
        except UnavailableError as error:
            runner.record_uncounted(str(error))
            return False
        if fixed:
            return number + 1 < fixed
        cell = self._scales.weigh_instructions(scenario, runner.runs)
        return cell.verdict == "no-signal" and cell.doubt is not Doubt.CARRY_OVER

    def _fits(self, runner: Runner, seconds: float) -> bool:
        """Returns whether a pair is worth starting. A first one gives figures, if no verdict."""
        if runner.counted_pairs and not self._policy.repetitions:
            return self._seconds_to_a_verdict(runner) <= seconds
        return self._pair_seconds(runner) <= seconds

    def _seconds_allowed(self, effort: float | None) -> float:
        """Returns how long counting may take, however much of the budget is left."""
        has_budget = math.isfinite(self._budget.remaining)
        if self._policy.repetitions or (has_budget and not effort):
            return math.inf
        timed = [time_allocation.Need(r.pair_seconds, FEW_TAIL_PAIRS) for r in self._counters]
        # Nobody expects to wait for hours because valgrind is slow.
        most = max(time_allocation.PATIENCE_SECONDS, time_allocation.usual_seconds(timed, 0))
        usual = time_allocation.usual_seconds([*map(self._need, self._counters)], 0)
        return (effort or 1) * (usual if has_budget else min(usual, most))

    def _queue_key(self, runner: Runner) -> tuple[bool, float]:
        """Returns a scenario's place in the queue.

        One after the other, from the cheapest, gets enough pairs for any verdict. Then those that
        are undecided share the time.
        """
        pairs, seconds = runner.counted_pairs, self._pair_seconds(runner)
        if pairs >= FEW_TAIL_PAIRS:
            return True, pairs * seconds
        return False, 0 if pairs else seconds

    def _need(self, runner: Runner) -> time_allocation.Need:
        return time_allocation.Need(self._pair_seconds(runner), FEW_TAIL_PAIRS)

    def _seconds_to_a_verdict(self, runner: Runner) -> float:
        """Returns the least time in which more pairs could decide the scenario."""
        fewest = self._scales.fewest_pairs(runner.scenario, INSTRUCTIONS)
        return max(fewest - runner.counted_pairs, 1) * self._pair_seconds(runner)

    def _pair_seconds(self, runner: Runner) -> float:
        """Returns what a counted pair costs, with its hooks."""
        timed = sum(run.kind != "counted" for run in runner.runs) / 2
        hooks = runner.untimed_seconds / (timed + runner.counted_pairs)
        return counted_runs.pair_seconds(self._counters[runner], runner.runs) + hooks
