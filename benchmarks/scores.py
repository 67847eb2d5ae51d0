"""Scores finished trials against the targets."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from benchmarks.trials import Trial, Trials

COVERAGE_HEADINGS = (
    "Program",
    "Neighbours",
    "Long series of whole runs",
    "Median estimate",
    "Signals",
    "Sliced",
    "Intervals that cover it",
)
_REFERENCED = ("gzip", "xz", "grep", "python", "sleep", "working-set", "large-set")


class Row(NamedTuple):
    """A row of the table: one figure for both tools, and its target."""

    case: str
    figure: str
    ours: str
    peers: str
    target: str = ""
    met: bool = True

    def cells(self) -> list[str]:
        """Returns the row's texts, as the table shows them."""
        return [*self[:4], self.target + ("" if self.met else ", missed")]


class Reference(NamedTuple):
    """The median ratio of a long series of whole pairs, with a sign test's 95% bounds."""

    low: float
    ratio: float
    high: float
    pairs: int


def reference(trials: Trials, case: str, noisy: bool) -> Reference | None:
    """Returns what the case's long series of whole runs shows, or None if none was run."""
    pieces = (t.pair_ratios for t in trials.of(case, "reference") if t.noisy == noisy)
    ratios = sorted(ratio for piece in pieces for ratio in piece)
    if not ratios:
        return None
    cut = max(0, math.floor(len(ratios) / 2 - 0.98 * math.sqrt(len(ratios))) - 1)
    return Reference(ratios[cut], median(ratios), ratios[-1 - cut], len(ratios))


def targets(trials: Trials) -> Iterator[Row]:
    """Yields a row for each target that has trials."""

    def count(
        case: str, label: str, figure: str, test: Callable[[Trial], object], low: float, high: float
    ) -> Iterator[Row]:
        ours, peers = trials.of(case, "pairbench"), trials.of(case, "hyperfine")
        target = f"at least {low:.0%}" if low else f"at most {high:.0%}" if high else "never"
        if ours:
            met = low <= sum(bool(test(trial)) for trial in ours) / len(ours) <= high
            shown = target if (low, high) != (0, 1) else ""
            yield Row(label, figure, _share(ours, test), _share(peers, test), shown, met)

    def unfounded(trial: Trial) -> bool:
        """Returns whether a signal in time disagrees with the long series, in sign or in size."""
        series = reference(trials, trial.case, trial.noisy)
        timed = [s for s in trial.signals if s.split()[1] in ("elapsed", "cpu")]
        if not timed or series is None:
            return bool(timed)
        low, high = trial.interval or (0, math.inf)
        signs = (series.low > 1 if s.endswith("regressed") else series.high < 1 for s in timed)
        return not (all(signs) and low <= series.high and series.low <= high)

    def beyond_threshold(trial: Trial) -> bool:
        past = abs((trial.ratio or 1) - 1) >= 0.02
        return bool(trial.signals) and (trial.tool == "pairbench" or past)

    def elsewhere(trial: Trial) -> bool:
        return any(not signal.startswith("0 ") for signal in trial.signals)

    yield from count("identical", "Identical, 6 s", "any signal", lambda t: t.signals, 0, 0.01)
    yield from count("identical", "", "a signal of 2% or more", beyond_threshold, 0, 1)
    yield from count("identical", "", "shown equivalent", lambda t: t.equivalent, 0, 1)
    yield from count("plus-3", "+3%, 6 s", "found", lambda t: t.direction > 0, 0.9, 1)
    yield from count("plus-3", "", "called faster", lambda t: t.direction < 0, 0, 0)
    yield from _median_error(trials)
    yield from count("plus-10", "+10%, 6 s", "found", lambda t: t.direction > 0, 0.95, 1)
    yield from _median_time(trials)
    yield from count(
        "twelve", "+3% in one of twelve, 60 s", "found", lambda t: t.direction > 0, 0.9, 1
    )
    yield from count("twelve", "", "a signal in the other eleven", elsewhere, 0, 1)
    yield from count(
        "sleep",
        "73 ms of CPU, 92 ms of sleep",
        "sleep called faster",
        lambda t: t.direction < 0,
        0,
        0,
    )
    yield from count(
        "working-set", "16 KiB, 1 MiB working sets", "signal not borne out", unfounded, 0, 0
    )
    yield from count(
        "large-set", "16 KiB, 8 MiB working sets", "signal not borne out", unfounded, 0, 0
    )


def _share(trials: Sequence[Trial], test: Callable[[Trial], object]) -> str:
    return f"{sum(bool(test(trial)) for trial in trials)} of {len(trials)}" if trials else "-"


def _median_error(trials: Trials) -> Iterator[Row]:
    ours, peers = (
        [abs((trial.ratio or 1) - 1.03) * 100 for trial in trials.of("plus-3", tool)]
        for tool in ("pairbench", "hyperfine")
    )
    if ours and peers:
        met = median(ours) < 0.5 and median(ours) <= median(peers) / 5
        figures = (f"{median(errors):.2f} points" for errors in (ours, peers))
        yield Row("", "median error", next(figures), next(figures), "under 0.5, and a fifth", met)


def _median_time(trials: Trials) -> Iterator[Row]:
    ours, peers = (
        [trial.seconds for trial in trials.of("plus-10", tool)]
        for tool in ("pairbench", "hyperfine")
    )
    if ours and peers:
        figures = f"{median(ours):.1f} s", f"{median(peers):.1f} s"
        yield Row("", "median wall time", *figures, "at most 3 s", median(ours) <= 3)


def coverage(trials: Trials) -> Iterator[list[str]]:
    """Yields rows that say how often pairbench's intervals hold the long series' ratio."""
    for case in _REFERENCED:
        for noisy in (False, True):
            series = reference(trials, case, noisy)
            ours = [trial for trial in trials.of(case, "pairbench") if trial.noisy == noisy]
            if series is None or not ours:
                continue
            bounds = [trial.interval for trial in ours if trial.interval]
            yield [
                case,
                "three" if noisy else "none",
                f"{series.ratio - 1:+.1%} ({series.low - 1:+.1%} to {series.high - 1:+.1%})",
                f"{median(trial.ratio or 1 for trial in ours) - 1:+.1%}",
                _share(ours, lambda trial: trial.direction),
                _share(ours, lambda trial: trial.sliced),
                f"{sum(low <= series.ratio <= high for low, high in bounds)} of {len(bounds)}",
            ]
