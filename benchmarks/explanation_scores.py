"""Scores explained reports against the targets, beside what one profile a side would say."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from benchmarks.profiled_programs import PROGRAMS
from benchmarks.scores import Row
from pairbench.formats.contract import SIDES
from pairbench.formats.outcome import Explanation
from pairbench.formats.profile import Profile

TARGET_HEADINGS = ("Case", "Figure", "pairbench", "One profile a side", "Target")
TRIAL_HEADINGS = ("Case", "Trial", "Pairs", "Functions sampled", "Planted", "Named", "Notes")
_LIVE_FUNCTIONS = 50
_PEER_THRESHOLD = 0.01
_INSTRUCTIONS_TOLERANCE = 0.002

Named = list[tuple[str, float]]
"""Functions with their changes in seconds a run, the largest first."""


@dataclass(frozen=True)
class Explained:
    """One trial's explanation, and the function and seconds that were planted, if any."""

    number: int
    explanation: Explanation
    profile: Profile
    planted: tuple[str, float] | None = None

    @property
    def ours(self) -> Named:
        """Returns what pairbench named."""
        return [(function.name, function.difference) for function in self.explanation.functions]

    @property
    def peers(self) -> Named:
        """Returns the functions whose own time differs by over 1% of the run in the first pair."""
        if not self.profile.pairs:
            return []
        samples, seconds = self.profile.samples, self.profile.seconds
        base, head = (seconds.of(side)[0] / samples.of(side)[0] for side in SIDES)
        changes = [
            (function.name, function.own.head[0] * head - function.own.base[0] * base)
            for function in self.profile.functions
            if function.own
        ]
        large = [one for one in changes if abs(one[1]) > _PEER_THRESHOLD * seconds.base[0]]
        return sorted(large, key=lambda one: -abs(one[1]))

    def size(self, named: Named) -> float | None:
        """Returns the first function's change over the truth, if it is the planted one."""
        if not (self.planted and named):
            return None
        (name, difference), (function, seconds) = named[0], self.planted
        matches = re.fullmatch(rf"(.*\.)?{function}(\.(constprop|isra|part)\.\d+)*", name)
        return difference / seconds if matches and difference > 0 else None

    @property
    def digests_agree(self) -> list[bool]:
        """Returns, for each function whose code was read on both sides, whether it is the same."""
        codes = [function.code for function in self.profile.functions if function.code]
        return [code.base.digest == code.head.digest for code in codes if code.base and code.head]

    @property
    def instructions_gap(self) -> float | None:
        """Returns by what share the sides' instructions differ, if they were counted."""
        counts = self.explanation.instructions
        return abs(counts.head / counts.base - 1) if counts.base and counts.head else None


def targets(trials: Mapping[str, Sequence[Explained]]) -> Iterator[Row]:
    """Yields the rows of each case that has trials. A trial with no pairs meets no target."""
    for name, program in PROGRAMS.items():
        if planted := trials.get(name):
            yield from _planted(f"{program.label}, +10% in one function", planted)
    if identical := [one for name in PROGRAMS for one in trials.get(f"{name}-same", ())]:
        yield from _identical(identical)
    if padded := trials.get("padding"):
        yield from _padded(padded)
    if every := [one for case in trials.values() for one in case]:
        fewest = min(len(one.profile.functions) for one in every)
        target, met = f"at least {_LIVE_FUNCTIONS}", fewest >= _LIVE_FUNCTIONS
        yield Row("All", "fewest functions sampled", str(fewest), "", target, met)


def trial_cells(case: str, trial: Explained) -> list[str]:
    """Returns one trial's row, for finding the cause of a miss."""

    def listed(named: Named) -> str:
        return ", ".join(f"`{name}` {seconds * 1000:+.1f} ms" for name, seconds in named[:3])

    counts = (trial.number, trial.profile.pairs, len(trial.profile.functions))
    planted = listed([trial.planted] if trial.planted else [])
    notes = ", ".join(note.code for note in trial.explanation.notes)
    return [case, *map(str, counts), planted, listed(trial.ours), notes]


def _count(
    case: str, figure: str, ours: Sequence[bool], peers: Sequence[bool] = (), least: float = 0
) -> Row:
    """Returns a row that counts the trials that passed. The target is the share `least`."""
    shares = [f"{sum(passed)} of {len(passed)}" if passed else "" for passed in (ours, peers)]
    target = "all" if least == 1 else f"at least {100 * least:g}%" if least else ""
    return Row(case, figure, shares[0], shares[1], target, sum(ours) / len(ours) >= least)


def _planted(case: str, trials: Sequence[Explained]) -> Iterator[Row]:
    sizes = [one.size(one.ours) for one in trials], [one.size(one.peers) for one in trials]

    def count(case: str, figure: str, test: Callable[[float], bool]) -> Row:
        ours, peers = ([size is not None and test(size) for size in tool] for tool in sizes)
        return _count(case, figure, ours, peers, 0.9)

    yield count(case, "named first", lambda _: True)
    yield count("", "and its size within a third", lambda size: abs(size - 1) <= 1 / 3)
    found = ([size for size in tool if size] for tool in sizes)
    medians = [f"{median(tool):.2f}" if tool else "" for tool in found]
    yield Row("", "median size over the truth", medians[0], medians[1])


def _identical(trials: Sequence[Explained]) -> Iterator[Row]:
    ours = [one.profile.pairs > 0 and not one.ours for one in trials]
    peers = [one.profile.pairs > 0 and not one.peers for one in trials]
    callers = [one.profile.pairs > 0 and not one.explanation.callers for one in trials]
    yield _count("Identical sides", "no function named", ours, peers, 39 / 40)
    yield _count("", "no caller named", callers)


def _padded(trials: Sequence[Explained]) -> Iterator[Row]:
    named = [
        one.profile.pairs > 0
        and all(f.code != "changed" for f in (*one.explanation.functions, *one.explanation.callers))
        for one in trials
    ]
    yield _count("Padding ahead of SQLite", "no named function's code changed", named, least=1)
    every = [bool(one.digests_agree) and all(one.digests_agree) for one in trials]
    yield _count("", "nor that of any other that was read", every, least=1)
    yield Row("", "functions read", str(sum(len(one.digests_agree) for one in trials)), "")
    gaps = [one.instructions_gap for one in trials]
    agree = [gap is not None and gap <= _INSTRUCTIONS_TOLERANCE for gap in gaps]
    yield _count("", "the instructions agree within 0.2%", agree, least=1)
    if counted := [gap for gap in gaps if gap is not None]:
        yield Row("", "their largest difference", f"{max(counted):.3%}", "")
