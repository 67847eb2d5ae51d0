"""Lays out differential flame graphs, which `templates/explanation.html` draws.

A frame's width is the mean of both sides' times, so that a call which only one side makes is seen.
"""

import bisect
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pairbench.analysis import outcomes
from pairbench.formats.outcome import Explanation, FunctionChange
from pairbench.formats.profile import Function, Profile
from pairbench.formats.report import Report
from pairbench.render import explanations, numbers

MOST_GRAPHS = 12
MOST_FRAMES = 600
"""The most calls that all the graphs of one page draw together."""
SHADES = (0.01, 0.03, 0.1)
"""The changes at which a frame's colour deepens, as parts of the whole run."""
_NARROWEST = 0.001
_LEAST_OF_A_CHANGE = 0.1
_WIDE = 0.3
_MOST_NARROW_ROWS = 8
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)<[^<>]*>")
_OUTER_SCOPES = re.compile(r"^(?:[\w.-]+/)+|\b(?:\w+::)+(?=\w+::)")


@dataclass
class Frame:
    """One call, with its callees. Times are mean seconds a run, and include the callees."""

    name: str
    caption: str
    """What is written in the frame."""
    base: float
    head: float
    finding: FunctionChange | None = None
    """The function's established change, if this call has a real part in it."""
    left: float = 0
    width: float = 1
    """Like `left`, as a part of the whole graph."""
    colour: str = ""
    folded: bool = False
    """Whether its callees are hidden until the reader zooms in."""
    callees: list["Frame"] = field(default_factory=list)

    @property
    def figures(self) -> str:
        """Returns both sides' times and their difference, as a sentence."""
        larger = max(self.base, self.head)
        base, head = (numbers.amount(time, "seconds", larger) for time in (self.base, self.head))
        if bool(self.base) != bool(self.head):
            return f"{base}, only in base." if self.base else f"{head}, only in head."
        difference = numbers.signed(self.head - self.base, "seconds", larger)
        return f"{base} in base, {head} in head: {difference}."


def graphs(reports: Sequence[Report]) -> dict[tuple[int, str, str | None], Frame]:
    """Returns the root of each graph of a page, by its report's index and its scenario's key.

    If there are more profiles than a page draws, those of regressions come first.
    """
    found = []
    for index, report in enumerate(reports):
        profiles = {profile.key: profile for profile in report.profiles or ()}
        for scenario, workload in outcomes.results(report):
            profile = profiles.get(scenario.key)
            if profile and profile.pairs and profile.calls and workload.explanation:
                regressed = explanations.has_regressed_time(workload)
                found.append((regressed, index, profile, workload.explanation))
    drawn = sorted(found, key=lambda one: not one[0])[:MOST_GRAPHS]
    return {
        (index, *profile.key): graph(profile, explanation, MOST_FRAMES // len(drawn))
        for _, index, profile, explanation in drawn
    }


def graph(profile: Profile, explanation: Explanation, most_frames: int) -> Frame:
    """Returns a frame for the whole run, with at most this many frames under it."""
    seconds = profile.seconds
    root = Frame("all", "all", statistics.fmean(seconds.base), statistics.fmean(seconds.head))
    findings = {(f.name, f.file): f for f in (*explanation.callers, *explanation.functions)}
    frames: list[Frame] = []
    for caller, index, base, head in profile.calls:
        function = profile.functions[index]
        frame = Frame(function.label, _caption(function), base, head)
        finding = findings.get((function.name, function.file))
        if finding and (head - base) / (finding.difference or 1) >= _LEAST_OF_A_CHANGE:
            frame.finding = finding
        (root if caller is None else frames[caller]).callees.append(frame)
        frames.append(frame)

    for frame in (root, *frames):
        frame.colour = _colour(frame, (root.base + root.head) / 2)
        _divide_width(frame)
    kept = {id(frames[index]) for index in _most_telling(profile, frames)[:most_frames]}
    for frame in (root, *frames):
        frame.callees = list(_placed([c for c in frame.callees if id(c) in kept], frame.left))
    _fold(root, 0)
    return root


def _caption(function: Function) -> str:
    """Returns a native name without what would push its end out of sight: paths and types."""
    if function.file:
        return function.label
    name, found = function.name, 1
    while found:
        name, found = _TYPE_ARGUMENTS.subn("", name)
    return _OUTER_SCOPES.sub("", name)


def _colour(frame: Frame, run_seconds: float) -> str:
    """Returns the frame's CSS classes.

    A call that one side lacks gets no shade: a renamed function would be red beside blue.
    """
    direction = "slower" if frame.head > frame.base else "faster"
    if frame.finding:
        return f"{direction} established"
    if bool(frame.base) != bool(frame.head):
        return "one-sided"
    shade = bisect.bisect(SHADES, abs(frame.head - frame.base) / run_seconds)
    return f"{direction} shade{shade}" if shade else ""


def _divide_width(frame: Frame) -> None:
    """Gives the callees their widths. If they claim more time than their caller, they shrink."""
    whole = max(frame.base + frame.head, sum(one.base + one.head for one in frame.callees))
    for one in frame.callees:
        one.width = frame.width * ((one.base + one.head) / whole) if whole else 0


def _most_telling(profile: Profile, frames: Sequence[Frame]) -> list[int]:
    """Returns the indexes of the frames that are wide enough to draw, each after its caller.

    The paths to established functions come first, and then the widest frames.
    """
    ranks = [(bool(frame.finding and frame.width), frame.width) for frame in frames]
    for index in reversed(range(len(frames))):
        if (caller := profile.calls[index][0]) is not None:
            ranks[caller] = max(ranks[caller], ranks[index])
    visible = (index for index, rank in enumerate(ranks) if rank >= (False, _NARROWEST))
    return sorted(visible, key=ranks.__getitem__, reverse=True)


def _fold(frame: Frame, narrow_rows: int) -> bool:
    """Folds the tall, narrow stacks that lead to no finding. Returns whether this one does."""
    narrow_rows = 0 if frame.width >= _WIDE else narrow_rows + 1
    leads = [_fold(callee, narrow_rows) for callee in frame.callees]
    frame.folded = narrow_rows >= _MOST_NARROW_ROWS and bool(leads) and not any(leads)
    return bool(frame.finding) or any(leads)


def _placed(frames: Sequence[Frame], left: float) -> Iterator[Frame]:
    """Yields the frames side by side from `left`, the widest first."""
    for frame in sorted(frames, key=lambda one: -one.width):
        frame.left = left
        left += frame.width
        yield frame
