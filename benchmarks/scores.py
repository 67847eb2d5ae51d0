"""Scores finished trials against the targets."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from benchmarks.real_programs import LONG, NAMES, REMEDIES
from benchmarks.trials import TIMES, Tool, Trial, Trials

TARGET_HEADINGS = ("Case", "Figure", "pairbench", "hyperfine", "Target")
PROGRAM_HEADINGS = (
    "Program",
    "Found",
    "Median CPU estimate",
    "Median time",
    "hyperfine found",
    "Identical sides signal",
)
_TRAPS = {
    "parallelism": "Lost parallelism",
    "contention": "Added lock contention",
    "sleep": "73 ms of CPU, 92 ms of sleep",
    "working-set": "16 KiB, 1 MiB working sets",
    "large-set": "16 KiB, 8 MiB working sets",
}
Test = Callable[[Trial], object]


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
        return [*self[:4], self.target + ("" if self.met else ", **missed**")]


def targets(trials: Trials) -> Iterator[Row]:
    """Yields a row for each target that has trials."""

    def count(
        cases: Sequence[str], label: str, figure: str, test: Test, low: float = 0, high: float = 1
    ) -> Iterator[Row]:
        ours, peers = (_of(trials, cases, tool) for tool in ("pairbench", "hyperfine"))
        target = f"at least {low:.0%}" if low else f"at most {high:.0%}" if high else "never"
        if ours:
            met = low <= _rate(ours, test) <= high
            shown = target if (low, high) != (0, 1) else ""
            yield Row(label, figure, _share(ours, test), _share(peers, test), shown, met)

    def wrong_sign(trial: Trial) -> bool:
        return any(
            f"0 {metric} {verdict}" in trial.signals
            for metric in TIMES
            for verdict in _refuted(trial, metric)
        )

    def elsewhere(trial: Trial) -> bool:
        return any(not signal.startswith("0 ") for signal in trial.signals)

    real, same = list(NAMES), [f"{name}-same" for name in NAMES]
    yield from count(real, "Real programs, +5%, 15 s", "found", _found, 0.9)
    if tried := [name for name in real if trials.of(name, "pairbench")]:
        worst = min(tried, key=lambda name: _rate(trials.of(name, "pairbench"), _found))
        yield from count([worst], "", "found in the hardest", _found, 0.7)
    yield from count(real, "", "called faster", _faster, high=0)
    yield from count(same, "Real programs, identical, 15 s", "any signal", _signals, high=0.01)
    for name, label in LONG.items():
        yield from count([name], f"{label}, +10%, 180 s", "found", _found, 0.9)
        yield from count([f"{name}-same"], f"{label}, identical", "any signal", _signals, high=0)
    yield from count(["identical"], "60 ms, identical, 6 s", "any signal", _signals, high=0.01)
    yield from count(["identical"], "", "shown equivalent", lambda trial: trial.equivalent)
    yield from count(["plus-3"], "60 ms, +3%, 6 s", "found", _found, 0.9)
    yield from count(["plus-3"], "", "called faster", _faster, high=0)
    yield from _median_error(trials)
    yield from count(["plus-10"], "60 ms, +10%, 6 s", "found", _found, 0.95)
    yield from _median_time(trials)
    yield from count(["twelve"], "60 ms, +3% in one of twelve, 60 s", "found", _found, 0.9)
    yield from count(["twelve"], "", "a signal in the other eleven", elsewhere)
    for case, label in _TRAPS.items():
        yield from count([case], label, "the wrong sign", wrong_sign, high=0)


def programs(trials: Trials) -> Iterator[list[str]]:
    """Yields a row for each real program that has trials."""
    for name, label in (NAMES | REMEDIES | LONG).items():
        if ours := trials.of(name, "pairbench"):
            yield [
                label,
                _share(ours, _found),
                f"{median(trial.cpu_ratio or 1 for trial in ours) - 1:+.1%}",
                f"{median(trial.seconds for trial in ours):.0f} s",
                _share(trials.of(name, "hyperfine"), _found),
                _share(trials.of(f"{name}-same", "pairbench"), _signals),
            ]


def _found(trial: Trial) -> bool:
    return trial.called("regressed")


def _faster(trial: Trial) -> bool:
    return trial.called("improved")


def _signals(trial: Trial) -> bool:
    return bool(trial.signals)


def _of(trials: Trials, cases: Sequence[str], tool: Tool) -> list[Trial]:
    return [trial for case in cases for trial in trials.of(case, tool)]


def _rate(trials: Sequence[Trial], test: Test) -> float:
    return sum(bool(test(trial)) for trial in trials) / len(trials)


def _share(trials: Sequence[Trial], test: Test) -> str:
    return f"{sum(bool(test(trial)) for trial in trials)} of {len(trials)}" if trials else ""


def _refuted(trial: Trial, metric: str) -> list[str]:
    """Returns the verdicts that the trial's series of whole runs refutes, by a sign test at 95%.

    Without a series, no signal is trusted.
    """
    ratios = sorted(trial.pair_ratios.get(metric, ()))
    if not ratios:
        return ["improved", "regressed"]
    cut = max(0, math.floor(len(ratios) / 2 - 0.98 * math.sqrt(len(ratios))) - 1)
    return ["improved"] if ratios[cut] > 1 else ["regressed"] if ratios[-1 - cut] < 1 else []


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
