"""What the schedules do around shared pairs, in which both sides run at once on one CPU."""

from pairbench.analysis.method_v2 import sharing
from pairbench.formats.contract import SIDES, Contract
from pairbench.runner.runner import Runner
from pairbench.sampling.orders import coin

_MOST_WATCHES = 3
_COLD_PAIRS = (3, 6)


def is_possible(runner: Runner) -> bool:
    """Returns whether the scenario allows shared pairs, and computes long enough for them."""
    allowed = bool(sharing.shared_metrics(runner.scenario))
    return allowed and sharing.computes_long_enough(runner.runs)


def watch_again(runner: Runner) -> bool:
    """Watches a side again if its time may be CPU time after all. Returns whether it did."""
    for side in sharing.sides_to_watch_again(runner.runs):
        watches = sum(run.kind == "watch" and run.side == side for run in runner.runs)
        if watches < (1 if runner.scenario.few_pairs else _MOST_WATCHES):
            runner.watch(SIDES.index(side))
            return True
    return False


def add_fixed_pairs(runner: Runner, contract: Contract, pairs: int) -> None:
    """Makes that many shared pairs, unless something rules them out."""
    scenario = runner.scenario
    while watch_again(runner):
        pass
    metrics = sharing.shared_metrics(scenario)
    tosses = coin(scenario, contract.policy.seed, "shared")
    for number in range(pairs):
        # Whatever sharing changes shows within a few pairs.
        if number <= max(_COLD_PAIRS) and sharing.obstacle(scenario, runner.runs, contract.host):
            return
        if not runner.shared_pair(tosses.getrandbits(1), metrics, cold=number in _COLD_PAIRS):
            return
