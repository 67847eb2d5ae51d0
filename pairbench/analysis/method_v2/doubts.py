"""What a finding must survive before it is a verdict."""

import enum
import itertools
import math
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from pairbench.analysis import student
from pairbench.analysis.estimators import Values, interquartile_mean, robust_stdev
from pairbench.analysis.method_v1 import betting
from pairbench.analysis.method_v2.finding import FEW_TAIL_PAIRS, Finding
from pairbench.analysis.values import kind_of, value_of
from pairbench.formats.contract import SIDES
from pairbench.formats.outcome import SIGNALS
from pairbench.formats.run import Run

_COLD_TOLERANCE = 0.025
_STEADY_SPREAD = 0.06
_LEAST_SUPPORT = 1 / 3
_SHORTFALL_ERRORS = 2
_DOUBT_ERROR = 0.05
"""It takes less to doubt a finding than to make one."""
_SIGN_TEST_PAIRS = 6
_CLEAR_RANK_SCORE = 2.5


class Doubt(enum.Enum):
    """Why a finding is not a verdict."""

    UNTRIED_COLD = enum.auto()
    """Too few shared pairs had their caches emptied."""
    REFILL = enum.auto()
    """Emptying the caches moves the shift."""
    CONTRADICTED = enum.auto()
    """The whole runs speak against the shared ones."""
    UNEVEN = enum.auto()
    """The shared runs show no change, and the mean of the whole runs does."""
    UNSUPPORTED = enum.auto()
    """The shared runs scatter or are of a parallel program, and whole runs lack their shift."""
    UNCONFIRMED = enum.auto()
    """The shared runs show a gain, and the mean of enough whole runs has yet to."""
    PARALLEL = enum.auto()
    """One CPU cannot show that a parallel program is unchanged."""
    CARRY_OVER = enum.auto()
    """A side is slower after the other side than after itself."""
    UNTRIED_REPEAT = enum.auto()
    """The program writes files, and a side has run twice in a row too seldom to rule that out."""


def about_shared(
    shared: Finding,
    whole: Finding,
    cold: npt.NDArray[np.bool_],
    witnesses: Sequence[Values],
    *,
    serial: bool,
) -> Doubt | None:
    """Returns why a finding from shared runs does not stand, if there is a reason.

    `cold` marks its cold pairs. Each witness holds log ratios of whole runs, the sharpest first.
    """
    if any(_contradicts(witness, shared) for witness in witnesses):
        return Doubt.CONTRADICTED
    if shared.verdict == "equivalent" and not serial:
        return Doubt.PARALLEL
    if shared.verdict == "equivalent" and whole.mean_lean:
        return Doubt.UNEVEN
    if cold.sum() < (1 if shared.rule.student_pairs else 2) or (~cold).sum() < 2:
        return Doubt.UNTRIED_COLD
    # If the cold pairs happen to have one order, their shift passes for a cost of going first.
    if _moves_when_cold(shared.shifts[~cold], shared.shifts[cold]):
        return Doubt.REFILL
    # Sharing cancels the noise that both sides feel alike. What is left comes from feeling it
    # differently, as unlike working sets do, and those feel the sharing differently too.
    scatters = shared.spread > _STEADY_SPREAD
    if (
        scatters
        and shared.lean
        and not betting.shows_rise(shared.lean * witnesses[0], _DOUBT_ERROR)
    ):
        return Doubt.UNSUPPORTED
    # On one CPU a runtime may choose other code, such as another collector, for only one side.
    if shared.verdict in SIGNALS and not serial and _falls_short(witnesses[0], shared.estimate):
        return Doubt.UNSUPPORTED
    # One CPU shows neither an occasional wait nor contention, and either can undo a gain.
    confirmed = whole.pairs >= FEW_TAIL_PAIRS and shared.lean * whole.differences.mean() > 0
    if shared.verdict == "improved" and not confirmed:
        return Doubt.UNCONFIRMED
    return None


def _contradicts(whole: Values, shared: Finding) -> bool:
    """Returns whether the whole runs speak against what the shared ones show."""
    if shared.interval is None:
        return False
    low, high = _rough_interval(whole)
    if high < shared.interval[0] or low > shared.interval[1]:
        return True
    if shared.verdict in SIGNALS:
        return shared.direction(high if shared.lean > 0 else low) != shared.lean
    return shared.verdict == "equivalent" and (
        shared.direction(low) > 0 or shared.direction(high) < 0
    )


def _falls_short(whole: Values, shift: float) -> bool:
    """Returns whether the whole runs show little of a shift, and their noise does not excuse it."""
    centre = interquartile_mean(whole)
    noise = robust_stdev(whole - centre) / math.sqrt(len(whole))
    return centre / shift < _LEAST_SUPPORT and abs(shift - centre) > _SHORTFALL_ERRORS * noise


def _rough_interval(values: Values) -> tuple[float, float]:
    """Returns bounds on the centre at about 95%: a sign test's, or Student's for fewer values."""
    count = len(values)
    if count >= _SIGN_TEST_PAIRS:
        ordered, cut = np.sort(values), math.floor(count / 2 - math.sqrt(count))
        return float(ordered[cut]), float(ordered[-1 - cut])
    if count == 1:
        return -math.inf, math.inf
    reach = student.quantile(_DOUBT_ERROR, count - 1) * float(values.std(ddof=1)) / math.sqrt(count)
    return float(values.mean()) - reach, float(values.mean()) + reach


def _moves_when_cold(warm: Values, cold: Values) -> bool:
    """Returns whether the shift is plainly another when every turn starts with empty caches.

    If refilling the caches costs the sides differently, the most refill moves their ratio.
    """
    centre = interquartile_mean(warm)
    noise = float(warm.std()) * math.sqrt(1 / len(warm) + 1 / len(cold))
    return abs(float(np.median(cold)) - centre) > max(_COLD_TOLERANCE, abs(centre) / 3, 2 * noise)


def about_carry_over(
    finding: Finding, runs: Sequence[Run], metric: str, *, shared: bool
) -> Doubt | None:
    """Returns why a time may come from what the other side's run left behind, if it may.

    Sides that use one cache on disk can evict each other's entry. One is then slower after the
    other than after itself, and that is no part of its users' runs.
    """
    times: dict[tuple[str, bool], list[float]] = {
        (s, own): [] for s in SIDES for own in (True, False)
    }
    kind = kind_of(metric)
    for before, run in itertools.pairwise(runs):
        if run.kind == kind and before.kind != "shared" and (value := value_of(run, metric)):
            times[run.side, before.side == run.side and not run.after_other].append(math.log(value))
    groups = {key: np.array(values) for key, values in times.items() if values}
    residuals = [values - np.median(values) for values in groups.values() if len(values) > 2]
    penalty, variance, score = 0.0, 0.0, 0.0
    for side, sign in zip(SIDES, (-1, 1), strict=True):
        if (side, True) in groups and (side, False) in groups:
            own, other = groups[side, True], groups[side, False]
            penalty += sign * float(np.median(other) - np.median(own))
            variance += 1 / len(own) + 1 / len(other)
            score = max(score, abs(_rank_score(own, other)))
    suspect = False
    if residuals and finding.unit is None:
        noise = robust_stdev(np.concatenate(residuals)) * math.sqrt(variance)
        suspect = abs(penalty) > max(4 * noise, finding.margins()[1], abs(finding.estimate) / 2)
    # On a machine with two speeds, the medians of a few runs often lie far apart by chance.
    if suspect and score > _CLEAR_RANK_SCORE:
        return Doubt.CARRY_OVER
    writes = any(run.tasks and run.tasks.writes for run in runs)
    few_pairs = finding.rule.student_pairs
    untried = (SIDES[finding.lean > 0], True) not in groups and not (shared and few_pairs)
    explains = suspect and finding.lean * penalty > 0
    unsure = finding.verdict in SIGNALS and writes and (untried or explains)
    return Doubt.UNTRIED_REPEAT if unsure else None


def _rank_score(first: Values, second: Values) -> float:
    """Returns the Mann-Whitney statistic in standard errors."""
    ordered = np.sort(first)
    below = np.searchsorted(ordered, second, "left") + np.searchsorted(ordered, second, "right")
    n, m = len(first), len(second)
    return (float(below.sum()) - n * m) / 2 / math.sqrt(n * m * (n + m + 1) / 12)
