"""The adaptive schedule: pairs in a random order, until each scenario is decided."""

import heapq
import statistics
from collections.abc import Sequence

from pairbench.analysis.method_v1 import sliceable
from pairbench.analysis.method_v1.evidence import series_error, weigh
from pairbench.analysis.method_v1.finding import EQUIVALENCE_PAIRS, fewest_pairs
from pairbench.analysis.method_v1.sliced_checks import LONG_TURN_FACTOR
from pairbench.analysis.workload_notes import count_slow
from pairbench.budget import Budget
from pairbench.formats.contract import SIDES, Contract
from pairbench.probe.invocation import Turns
from pairbench.runner.runner import OutOfTimeError, Runner
from pairbench.sampling.orders import coin
from pairbench.sampling.strategy import FIRST_PAIRS, Strategy

_STEP_SECONDS = 0.05
_NARROWING_SECONDS = 1.0
_TURNS_A_RUN = 60
_SHORTEST_TURN = 0.001
_LONGEST_TURN = 0.01
_SHORTEST_SLICED_RUN = 0.008
_LOOKS = 3


class _Track:
    """The state of one scenario's sampling."""

    def __init__(self, runner: Runner, seed: int, error: float) -> None:
        self.runner = runner
        self.fewest = fewest_pairs(error)
        self.coins = {kind: coin(runner.scenario, seed, kind) for kind in runner.pairs}
        self.strategy: Strategy | None = None
        self.priority = 1.0
        self.spent = 0.0
        self.turn = 0.0

    @property
    def pairs(self) -> int:
        return sum(self.runner.pairs.values())

    def is_worth_more(self) -> bool:
        """Returns whether to go on, although every cell is decided."""
        # A signal at the fewest pairs has a wide interval, which is worth a moment to narrow.
        if self.pairs < 2 * self.fewest and self.spent < _NARROWING_SECONDS:
            return True
        # One slow run may be chance or the start of a tail, which equivalence would hide.
        elapsed = self.strategy and self.strategy.evidence.cells.get("elapsed")
        equivalent = elapsed and elapsed.best.verdict == "equivalent"
        lone = sum(count_slow(self.runner.runs, side) for side in SIDES) == 1
        return bool(equivalent and lone and self.pairs < 2 * EQUIVALENCE_PAIRS)

    def queue_key(self) -> tuple[bool, bool, float]:
        """Returns its place in the queue. All get their fewest pairs before any gets more."""
        return self.pairs >= FIRST_PAIRS, self.pairs >= self.fewest, self.spent / self.priority


class AdaptiveSampler:
    """Shares the time among the scenarios that are still undecided."""

    def __init__(self, contract: Contract, budget: Budget, seconds: float) -> None:
        """Starts a period of `seconds` for sampling. The budget may end it sooner."""
        self._budget = budget
        self._contract = contract
        self._error = series_error(contract)
        self._clock = budget.clock
        self._end = self._clock() + seconds

    def sample(self, runners: Sequence[Runner], most_pairs: int) -> None:
        """Samples until each scenario is decided or has `most_pairs`, or the time is up."""
        tracks = [_Track(runner, self._contract.policy.seed, self._error) for runner in runners]
        queue = sorted((track.queue_key(), index) for index, track in enumerate(tracks))
        priorities = sum(track.priority for track in tracks)
        try:
            while queue:
                _, index = heapq.heappop(queue)
                track = tracks[index]
                left = min(self._end - self._clock(), self._budget.remaining)
                fit = min(left / max(track.runner.pair_seconds, 1e-6), most_pairs - track.pairs)
                share = fit * track.priority / priorities
                priorities -= track.priority
                if (fit >= 1 or not track.pairs) and self._advance(track, share, max(fit, 1)):
                    priorities += track.priority
                    heapq.heappush(queue, (track.queue_key(), index))
        except OutOfTimeError:
            if any(runner.pairs["sample"] == 0 for runner in runners):
                raise
        for track in tracks:
            if track.pairs >= most_pairs and track.strategy and track.strategy.open_cells():
                track.runner.record_pair_limit(most_pairs)

    def _advance(self, track: _Track, share: float, fit: float) -> bool:
        """Makes a few pairs, and returns whether the scenario needs more.

        `share` is how many pairs it can count on, and `fit` how many the time allows at most.
        """
        runner, start = track.runner, self._clock()
        # Looking at the evidence costs time, so looks thin out as pairs pile up.
        count = max(1, track.pairs // 12, int(_STEP_SECONDS / max(runner.pair_seconds, 1e-6)))
        count = min(count, max(track.pairs, track.fewest), int(fit))
        if not self._try_slices(track, count, share, fit):
            firsts = [track.coins["sample"].getrandbits(1) for _ in range(count)]
            runner.whole_pairs(firsts)
        if runner.pairs["sample"] >= FIRST_PAIRS:
            evidence = weigh(runner.scenario, runner.runs, self._contract, self._error)
            whole, sliced = runner.pairs["sample"], runner.pairs["sliced"]
            track.strategy = Strategy(evidence, whole, sliced, track.fewest)
            track.priority = track.strategy.priority()
        track.spent += self._clock() - start
        return track.strategy is None or bool(track.strategy.open_cells()) or track.is_worth_more()

    def _try_slices(self, track: _Track, count: int, share: float, fit: float) -> bool:
        """Makes time-sliced pairs if they promise a quicker verdict. Returns whether it ran any."""
        runner, strategy = track.runner, track.strategy
        if not runner.scenario.slicing or strategy is None:
            return False
        if strategy.next_kind(share, min(2 * share, fit)) == "whole":
            return False
        if not track.turn:
            typical = min(
                statistics.median(r.elapsed for r in runner.runs if r.side == side)
                for side in SIDES
            )
            if typical < _SHORTEST_SLICED_RUN:
                return False
            if self._look_again(runner):
                return True
            track.turn = min(max(typical / _TURNS_A_RUN, _SHORTEST_TURN), _LONGEST_TURN)
        if strategy.evidence.obstacle:
            return False
        cold = strategy.wants_cold_pair
        for _ in range(1 if cold else count):
            long = runner.pairs["sliced"] % 2 and not cold
            seconds = track.turn * (LONG_TURN_FACTOR if long else 1)
            turns = Turns(seconds, one_cpu=sliceable.is_serial(runner.runs), cold=cold)
            runner.sliced_pair(track.coins["sliced"].getrandbits(1), turns)
            if any(run.status != "ok" for run in runner.runs[-2:]):
                break
        return True

    def _look_again(self, runner: Runner) -> bool:
        """Watches a side again if its last run leaves slicing in doubt. Returns whether it did.

        A first run may have waited for a cold disk, or the probe for a busy CPU.
        """
        if any(sliceable.lasting_obstacle(runner.runs, side) for side in SIDES):
            return False
        for number, side in enumerate(SIDES):
            look = sliceable.last_look(runner.runs, side)
            unsure = sliceable.passing_obstacle(runner.runs, side) or (
                look and sliceable.nearly_serial(look)
            )
            if unsure and sum(r.kind == "watch" and r.side == side for r in runner.runs) < _LOOKS:
                runner.watch(number)
                return True
        return False
