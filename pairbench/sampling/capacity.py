"""How many pairs fit in a report."""

from collections.abc import Sequence

from pairbench.formats.contract import Contract
from pairbench.formats.metrics import INSTRUCTIONS
from pairbench.formats.report import metric_count
from pairbench.formats.report_file import LIMIT_MIB, PUBLISHED_LIMIT_MIB
from pairbench.runner.runner import Runner

_PAIRS_TO_DECIDE = 200
_VALUE_BYTES = 48  # A sample in its distribution, and its share.
_CELL_BYTES = 800
_UNTIMED_PAIRS = 8


def max_pairs(contract: Contract, runners: Sequence[Runner], *, to_publish: bool) -> int:
    """Returns how many pairs of each warmed-up scenario keep the report small enough to read.

    A report that is `to_publish` keeps to the lower limit of a site, unless that leaves too few.
    """
    metrics = sum(map(metric_count, contract.scenarios))
    # The contract counts twice, since the outcome repeats its names.
    fixed = 2 * len(contract.model_dump_json().encode()) + _CELL_BYTES * metrics
    # There may be as many counted pairs as timed ones.
    largest_runs = (
        max(len(run.model_dump_json().encode()) for run in runner.runs)
        * (2 if INSTRUCTIONS in runner.scenario.floors else 1)
        for runner in runners
    )
    pair = 2 * (sum(largest_runs) + _VALUE_BYTES * metrics)
    entries = max(len(contract.entries), 1)
    readable, publishable = (
        max((room - fixed) // pair - _UNTIMED_PAIRS, 0)
        for room in (
            (LIMIT_MIB << 20) // (entries if contract.policy.contest else 1),
            (PUBLISHED_LIMIT_MIB << 20) // entries,
        )
    )
    return min(max(publishable, _PAIRS_TO_DECIDE), readable) if to_publish else readable
