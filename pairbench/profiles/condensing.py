"""Condenses the samples of all profiled runs into what a report has room for."""

import collections
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from pairbench.formats.contract import Both
from pairbench.formats.profile import MAX_DEPTH, MAX_NAME, Call, Function
from pairbench.profiles.profiler import Frame, Samples, Stack
from pairbench.profiles.source_files import short_names

_Counts = collections.Counter[Frame]


class Room(NamedTuple):
    """One profile's part of a report's limits."""

    calls: int
    tested: int


def condense(
    base: Sequence[Samples], head: Sequence[Samples], room: Room, checkouts: Sequence[str] = ()
) -> tuple[list[Function], list[Call]]:
    """Returns the functions and the call tree of the sides' runs, the costliest of each."""
    files = short_names(_frames_seen(base), _frames_seen(head), checkouts)

    @functools.cache
    def stored(frame: Frame) -> Frame:
        return Frame(stored_name(frame.name), frame.file and stored_name(files[frame.file]))

    @functools.cache
    def tidied(stack: Stack) -> Stack:
        return _without_repeats(map(stored, stack))

    sides = [[_with_stacks(run, tidied) for run in runs] for runs in (base, head)]
    own = [[_own_counts(run) for run in runs] for runs in sides]
    total = [[_total_counts(run) for run in runs] for runs in sides]
    together = Samples(sum((run.stacks for runs in sides for run in runs), collections.Counter()))
    complete = together.has_complete_stacks
    tested = _costliest(own, total if complete else (), room.tested)

    def series(counts: Sequence[Sequence[_Counts]], frame: Frame) -> Both[list[int]]:
        first, second = ([run[frame] for run in runs] for runs in counts)
        return Both[list[int]](base=first, head=second)

    tree = _call_tree(sides, room.calls)
    frames = list(dict.fromkeys([*tested, *(path[-1] for path in tree)]))
    functions = [
        Function(
            name=frame.name,
            file=frame.file,
            own=series(own, frame) if index < len(tested) else None,
            total=series(total, frame) if index < len(tested) and complete else None,
        )
        for index, frame in enumerate(frames)
    ]
    frame_index = {frame: index for index, frame in enumerate(frames)}
    call_index = {path: index for index, path in enumerate(tree)}
    calls = [
        (call_index.get(path[:-1]), frame_index[path[-1]], _rounded(old), _rounded(new))
        for path, (old, new) in tree.items()
    ]
    return functions, calls


def _frames_seen(runs: Iterable[Samples]) -> _Counts:
    return sum(map(_total_counts, runs), collections.Counter())


def _with_stacks(run: Samples, change: Callable[[Stack], Stack]) -> Samples:
    changed = Samples(seconds=run.seconds)
    for stack, count in run.stacks.items():
        changed.stacks[change(stack)] += count
    return changed


def _without_repeats(frames: Iterable[Frame]) -> Stack:
    """Returns a stack without the further rounds of a recursion: a, b, a, b, c becomes a, b, c.

    Every function stays in it, under one that really called it, and the innermost stays last.
    """
    stack: list[Frame] = []
    for frame in frames:
        if frame in stack:
            last = len(stack) - 1 - stack[::-1].index(frame)
            if set(stack[last + 1 :]) <= set(stack[:last]):
                del stack[last:]
        stack.append(frame)
    return tuple(stack)


def _own_counts(run: Samples) -> _Counts:
    counts = _Counts()
    for stack, count in run.stacks.items():
        counts[stack[-1]] += count
    return counts


def _total_counts(run: Samples) -> _Counts:
    counts = _Counts()
    for stack, count in run.stacks.items():
        for frame in dict.fromkeys(stack):
            counts[frame] += count
    return counts


def _costliest(
    own: Sequence[Sequence[_Counts]], total: Sequence[Sequence[_Counts]], most: int
) -> list[Frame]:
    """Returns the functions to test: half by own time, and the rest by time with callees.

    Both sides' samples are added up, so that the choice favours no change.
    """
    by_own, by_total = (
        [
            frame
            for frame, _ in sum((run for runs in counts for run in runs), _Counts()).most_common()
        ]
        for counts in (own, total)
    )
    return list(dict.fromkeys([*by_own[: most // 2], *by_total, *by_own]))[:most]


def _call_tree(sides: Sequence[Sequence[Samples]], most: int) -> Mapping[Stack, Sequence[float]]:
    """Returns the costliest call paths, each after its caller's, with both sides' mean seconds."""
    own = collections.defaultdict[Stack, list[float]](lambda: [0.0, 0.0])
    for side, runs in enumerate(sides):
        for run in runs:
            each = run.seconds / run.stacks.total() / len(runs)
            for stack, count in run.stacks.items():
                own[stack[:MAX_DEPTH]][side] += count * each
    paths = collections.defaultdict[Stack, list[float]](lambda: [0.0, 0.0])
    for stack, (old, new) in own.items():
        for depth in range(1, len(stack) + 1):
            seconds = paths[stack[:depth]]
            seconds[0] += old
            seconds[1] += new
    # A caller has no less time than its callee, and was entered first.
    return dict(sorted(paths.items(), key=lambda item: -sum(item[1]))[:most])


def _rounded(seconds: float) -> float:
    return float(f"{seconds:.5g}")


def stored_name(name: str) -> str:
    """Returns a name as valid text, with its middle cut out if it is too long to store."""
    name = name.encode(errors="backslashreplace").decode()
    half = MAX_NAME // 2 - 2
    return f"{name[:half]}...{name[-half:]}" if len(name) > MAX_NAME else name
