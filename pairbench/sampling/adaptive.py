"""The adaptive schedule: pairs in a random order, until each scenario is decided."""

import heapq
from collections.abc import Callable, Sequence

from pairbench.analysis.method_v2.evidence import Evidence, Scales
from pairbench.analysis.method_v2.finding import TAIL_PAIRS
from pairbench.analysis.workload_notes import count_slow
from pairbench.budget import Budget
from pairbench.formats.contract import SIDES, Contract
from pairbench.formats.metrics import BENCHMARK_TIME, MAIN_TIMES
from pairbench.runner.runner import OutOfTimeError, Runner
from pairbench.sampling import shared_pairs
from pairbench.sampling.orders import coin
from pairbench.sampling.strategy import Strategy

OnEvidence = Callable[[str, Evidence], None]
"""Takes a scenario's title, and what its pairs show so far."""

_STEP_SECONDS = 0.05
_NARROWING_SECONDS = 1.0


class _Track:
    """The state of one scenario's sampling."""

    def __init__(self, runner: Runner, seed: int, fewest: int, seconds: float) -> None:
        """Prepares to sample a scenario that can count on about that many `seconds`."""
        self.runner = runner
        self.fewest = fewest
        spare = seconds - (fewest + 1) * runner.shared_pair_seconds
        few = 2 if spare > 2 * runner.pair_seconds else 1
        self.first_pairs = few if runner.scenario.few_pairs else 3
        """How many whole pairs are made before anything is concluded about the noise."""
        earlier = sum(runner.pairs.values())
        self.coins = {kind: coin(runner.scenario, seed, kind, earlier) for kind in runner.pairs}
        self.strategy: Strategy | None = None
        self.priority = 1.0
        self.spent = 0.0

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
        equivalent = elapsed and elapsed.verdict == "equivalent"
        lone = sum(count_slow(self.runner.runs, side) for side in SIDES) == 1
        return bool(equivalent and lone and self.pairs < 2 * TAIL_PAIRS)

    def queue_key(self) -> tuple[bool, bool, float]:
        """Returns its place in the queue. All get their fewest pairs before any gets more."""
        return self.pairs >= self.first_pairs, self.pairs >= self.fewest, self.spent / self.priority


class AdaptiveSampler:
    """Shares the time among the scenarios that are still undecided."""

    def __init__(
        self, contract: Contract, budget: Budget, seconds: float, on_evidence: OnEvidence
    ) -> None:
        """Starts a period of `seconds` for sampling. The budget may end it sooner."""
        self._budget = budget
        self._policy = contract.policy
        self._scales = Scales(contract)
        self._on_evidence = on_evidence
        self._end = budget.clock() + seconds

    def sample(self, runners: Sequence[Runner], most_pairs: int) -> None:
        """Samples until each scenario is decided or has `most_pairs`, or the time is up."""
        seconds = self._seconds_left / max(len(runners), 1)
        tracks = [
            _Track(runner, self._policy.seed, self._scales.fewest_pairs(runner.scenario), seconds)
            for runner in runners
        ]
        queue = sorted((track.queue_key(), index) for index, track in enumerate(tracks))
        priorities = sum(track.priority for track in tracks)
        try:
            while queue:
                _, index = heapq.heappop(queue)
                track = tracks[index]
                left = self._seconds_left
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
            if track.pairs >= most_pairs and track.strategy and track.strategy.open_cells:
                track.runner.record_pair_limit(most_pairs)

    @property
    def _seconds_left(self) -> float:
        return min(self._end - self._budget.clock(), self._budget.remaining)

    def _advance(self, track: _Track, share: float, fit: float) -> bool:
        """Makes a few pairs, and returns whether the scenario needs more.

        `share` is how many whole pairs it can count on, and `fit` how many the time allows at most.
        """
        runner, start = track.runner, self._budget.clock()
        # Looking at the evidence costs time, so looks thin out as pairs pile up.
        count = max(1, track.pairs // 12, int(_STEP_SECONDS / max(runner.pair_seconds, 1e-6)))
        count = min(count, max(track.pairs, track.fewest), int(fit))
        if not self._try_sharing(track, count, share, fit):
            runner.whole_pairs([track.coins["sample"].getrandbits(1) for _ in range(count)])
        if runner.pairs["sample"] >= track.first_pairs:
            track.strategy = self._strategy(track)
            track.priority = track.strategy.priority()
            self._on_evidence(runner.title, track.strategy.evidence)
        track.spent += self._budget.clock() - start
        return track.strategy is None or bool(track.strategy.open_cells) or track.is_worth_more()

    def _strategy(self, track: _Track) -> Strategy:
        runner, precision = track.runner, self._policy.precision
        times = {f.metric for f in runner.scenario.figures if f.measure == BENCHMARK_TIME}
        evidence = self._scales.weigh(runner.scenario, runner.runs)
        main = {*MAIN_TIMES, *times} & evidence.cells.keys()
        return Strategy(
            evidence,
            runner.pairs["sample"],
            runner.pairs["shared"],
            track.fewest,
            precision and precision / 100,
            frozenset(main or evidence.cells),
        )

    def _try_sharing(self, track: _Track, count: int, share: float, fit: float) -> bool:
        """Makes shared pairs if they promise a quicker verdict. Returns whether it made any run."""
        runner, strategy = track.runner, track.strategy
        cost = runner.shared_pair_seconds / max(runner.pair_seconds, 1e-6)
        if strategy is None or cost > fit or not shared_pairs.is_possible(runner):
            return False
        if strategy.wants_watch:
            return shared_pairs.watch_again(runner)
        if not strategy.wants_shared_pair(share, min(2 * share, fit), cost):
            return False
        cold = strategy.wants_cold_pair
        earlier, tosses = len(runner.runs), track.coins["shared"]
        for _ in range(1 if cold else count):
            if not runner.shared_pair(tosses.getrandbits(1), strategy.to_share, cold=cold):
                break
        return len(runner.runs) > earlier
