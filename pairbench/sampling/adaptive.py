"""The adaptive schedule: pairs in a random order, until each workload is decided."""

import heapq
import statistics
from collections.abc import Sequence

from pairbench.analysis.method_v1 import sliceable
from pairbench.analysis.method_v1.evidence import series_error, weigh
from pairbench.analysis.method_v1.finding import EQUIVALENCE_PAIRS, fewest_pairs
from pairbench.analysis.method_v1.sliced_checks import LONG_TURN_FACTOR
from pairbench.analysis.workload_notes import count_slow
from pairbench.formats.contract import SIDES, Contract
from pairbench.probe.invocation import Turns
from pairbench.sampling.case import Case
from pairbench.sampling.runner import OutOfTimeError, Runner
from pairbench.sampling.strategy import FIRST_PAIRS, Standing

_STEP_SECONDS = 0.05
_NARROWING_SECONDS = 1.0
_TURNS_A_RUN = 60
_SHORTEST_TURN = 0.001
_LONGEST_TURN = 0.01
_SHORTEST_SLICED_RUN = 0.008
_LOOKS = 3


class _Track:
    """One workload's progress."""

    def __init__(self, case: Case, contract: Contract, error: float) -> None:
        self.case = case
        self.fewest = fewest_pairs(error)
        self.coins = {kind: case.coin(contract.policy.seed, kind) for kind in case.pairs}
        self.standing: Standing | None = None
        self.weight = 1.0
        self.spent = 0.0
        self.turn = 0.0

    @property
    def pairs(self) -> int:
        return sum(self.case.pairs.values())

    def is_worth_more(self) -> bool:
        """Whether to go on, although every cell is decided."""
        # A signal at the fewest pairs has a wide interval, which is worth a moment to narrow.
        if self.pairs < 2 * self.fewest and self.spent < _NARROWING_SECONDS:
            return True
        # One slow run may be chance or the start of a tail, which equivalence would hide.
        elapsed = self.standing and self.standing.evidence.cells.get("elapsed")
        equivalent = elapsed and elapsed.best.verdict == "equivalent"
        lone = sum(count_slow(self.case.runs, side) for side in SIDES) == 1
        return bool(equivalent and lone and self.pairs < 2 * EQUIVALENCE_PAIRS)

    def priority(self) -> tuple[bool, bool, float]:
        """The least goes next. Every workload gets its fewest pairs before any gets more."""
        return self.pairs >= FIRST_PAIRS, self.pairs >= self.fewest, self.spent / self.weight


class AdaptiveSampler:
    """Shares the time among the workloads that are still undecided."""

    def __init__(self, runner: Runner, contract: Contract, seconds: float) -> None:
        """`seconds` is how long to sample. The budget may end it sooner."""
        self._runner = runner
        self._contract = contract
        self._error = series_error(contract)
        self._clock = runner.budget.clock
        self._end = self._clock() + seconds

    def sample(self, cases: Sequence[Case], most_pairs: int) -> None:
        """Returns when all are decided, or no further pair fits. `most_pairs` is for each."""
        tracks = [_Track(case, self._contract, self._error) for case in cases]
        queue = sorted((track.priority(), index) for index, track in enumerate(tracks))
        weights = sum(track.weight for track in tracks)
        try:
            while queue:
                _, index = heapq.heappop(queue)
                track = tracks[index]
                left = min(self._end - self._clock(), self._runner.budget.remaining)
                fit = min(left / max(track.case.pair_seconds, 1e-6), most_pairs - track.pairs)
                share = fit * track.weight / weights
                weights -= track.weight
                if (fit >= 1 or not track.pairs) and self._advance(track, share, max(fit, 1)):
                    weights += track.weight
                    heapq.heappush(queue, (track.priority(), index))
        except OutOfTimeError:
            if any(case.pairs["sample"] == 0 for case in cases):
                raise
        for track in tracks:
            if track.pairs >= most_pairs and track.standing and track.standing.open_cells():
                track.case.run_out_of_room(most_pairs)

    def _advance(self, track: _Track, share: float, fit: float) -> bool:
        """Makes some runs, and says whether the workload is still undecided."""
        case, start = track.case, self._clock()
        # Looking at the evidence costs time, so looks thin out as pairs pile up.
        count = max(1, track.pairs // 12, int(_STEP_SECONDS / max(case.pair_seconds, 1e-6)))
        count = min(count, max(track.pairs, track.fewest), int(fit))
        if not self._try_slices(track, count, share, fit):
            firsts = [track.coins["sample"].getrandbits(1) for _ in range(count)]
            self._runner.whole_pairs(case, firsts)
        if case.pairs["sample"] >= FIRST_PAIRS:
            evidence = weigh(case.scenario, case.runs, self._contract, self._error)
            whole, sliced = case.pairs["sample"], case.pairs["sliced"]
            track.standing = Standing(evidence, whole, sliced, track.fewest)
            track.weight = track.standing.weight()
        track.spent += self._clock() - start
        return track.standing is None or bool(track.standing.open_cells()) or track.is_worth_more()

    def _try_slices(self, track: _Track, count: int, share: float, fit: float) -> bool:
        case, standing = track.case, track.standing
        if not case.scenario.slicing or standing is None:
            return False
        if standing.next_kind(share, min(2 * share, fit)) == "whole":
            return False
        if not track.turn:
            typical = min(
                statistics.median(r.elapsed for r in case.runs if r.side == side) for side in SIDES
            )
            if typical < _SHORTEST_SLICED_RUN:
                return False
            if self._look_again(case):
                return True
            track.turn = min(max(typical / _TURNS_A_RUN, _SHORTEST_TURN), _LONGEST_TURN)
        if standing.evidence.obstacle:
            return False
        cold = standing.wants_cold_pair
        for _ in range(1 if cold else count):
            long = case.pairs["sliced"] % 2 and not cold
            seconds = track.turn * (LONG_TURN_FACTOR if long else 1)
            turns = Turns(seconds, one_cpu=sliceable.is_serial(case.runs), cold=cold)
            self._runner.sliced_pair(case, track.coins["sliced"].getrandbits(1), turns)
            if any(run.status != "ok" for run in case.runs[-2:]):
                break
        return True

    def _look_again(self, case: Case) -> bool:
        """A first run may have waited for a cold disk, or the probe for a busy CPU."""
        if any(sliceable.lasting_obstacle(case.runs, side) for side in SIDES):
            return False
        for number, side in enumerate(SIDES):
            look = sliceable.last_look(case.runs, side)
            unsure = sliceable.passing_obstacle(case.runs, side) or (
                look and sliceable.nearly_serial(look)
            )
            if unsure and sum(r.kind == "watch" and r.side == side for r in case.runs) < _LOOKS:
                self._runner.watch(case, number)
                return True
        return False
