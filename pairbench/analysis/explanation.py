"""Derives from a profile where a workload's time changed, and whether its code did."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from pairbench.analysis import moved_time
from pairbench.analysis.call_tree import CallTree
from pairbench.analysis.function_times import ERROR, FEWEST_PAIRS, Series, Times
from pairbench.formats.contract import Both
from pairbench.formats.outcome import SIGNALS, Cell, Change, Explanation, FunctionChange, Note
from pairbench.formats.profile import MAX_TESTED, UNKNOWN_CALLERS, Function, Profile

_OWN_ERROR = 0.7 * ERROR
"""The rest of the error is for the times with callees."""
_CALLERS_NAMED = 3
_SAME_INSTRUCTIONS = 0.005
_HOT = 0.005
_KNOWN_CODE = 0.8


def explanation(profile: Profile, cells: Sequence[Cell]) -> Explanation:
    """Returns what a profile shows. `cells` are its workload's, with their verdicts."""
    bare = Explanation(
        profiler=profile.profiler,
        benchmark=profile.benchmark,
        pairs=profile.pairs,
        seconds=None,
        functions=[],
        callers=[],
        instructions=profile.instructions,
        layout_likely=False,
        notes=profile.notes,
    )
    if not profile.pairs:
        return bare
    if profile.pairs < FEWEST_PAIRS:
        text = (
            f"There was time for only {profile.pairs} of the {FEWEST_PAIRS} profiled pairs that "
            "naming a function takes. Run `pairbench explain` with a larger --budget."
        )
        few = Note(code="profile-out-of-time", text=text)
        return bare.model_copy(update={"notes": [*profile.notes, few]})
    changes = _Changes(profile, next(iter(_signals(profile, cells)), None))
    whole = changes.times.whole
    waiting = [*_waiting_notes(profile, cells)]
    in_user_mode = not waiting and _is_in_user_mode(profile, cells, whole)
    return bare.model_copy(
        update={
            "seconds": Both[float](
                base=float(f"{whole.base:.6g}"), head=float(f"{whole.head:.6g}")
            ),
            "notes": [*profile.notes, *waiting],
            "functions": changes.functions,
            "callers": changes.callers,
            "layout_likely": in_user_mode and _is_layout(profile, changes),
        }
    )


def _signals(profile: Profile, cells: Sequence[Cell]) -> list[Cell]:
    """Returns the times that signal, the nearest to what the profiler sampled first."""
    metrics = [profile.benchmark] if profile.benchmark else ["service_cpu", "cpu", "elapsed"]
    signals = {cell.metric: cell for cell in cells if cell.verdict in SIGNALS}
    return [signals[metric] for metric in metrics if metric in signals]


def _is_in_user_mode(profile: Profile, cells: Sequence[Cell], whole: Series) -> bool:
    """Returns whether there is a signal, and most of it is time in the program's own instructions.

    Waits and the kernel's work add none of those, so an equal count says nothing about them.
    """
    sampled = whole.difference / whole.base
    changes = [cell.ratio - 1 for cell in _signals(profile, cells) if cell.ratio]
    if not changes or any(sampled * change < change**2 / 2 for change in changes):
        return False
    seconds = {cell.metric: cell.difference or 0 for cell in cells if not profile.benchmark}
    cpu, kernel = seconds.get("cpu", 0), seconds.get("system_cpu", 0)
    return kernel * cpu <= cpu**2 / 2


def _waiting_notes(profile: Profile, cells: Sequence[Cell]) -> Iterator[Note]:
    """Yields a note if CPU time cannot make up half of a signal in elapsed time.

    That must hold in seconds and in percent, since neighbours stretch only the elapsed time.
    """
    by_metric = {cell.metric: cell for cell in cells}
    elapsed, cpu = by_metric.get("elapsed"), by_metric.get("cpu")
    if profile.benchmark or "service_cpu" in by_metric or not (cpu and cpu.base and cpu.interval):
        return
    if not (elapsed and elapsed.verdict in SIGNALS and elapsed.ratio and cpu.ratio):
        return
    most = 2 * max(abs(bound - 1) for bound in cpu.interval)
    if most < abs(elapsed.ratio - 1) and most * cpu.base.median < abs(elapsed.difference or 0):
        yield Note(
            code="not-cpu-time",
            text="Most of the change is not CPU time, so a profile may not show it. Look at what "
            "the program waits for, and at how much of it runs in parallel.",
        )


class _Changes:
    """The established changes of a profile's functions."""

    def __init__(self, profile: Profile, signal: Cell | None) -> None:
        self._functions, self._tree = profile.functions, CallTree(profile)
        self.times = times = Times(profile)
        self._whole = _whole_change(times, signal)
        numbered = [(i, f) for i, f in enumerate(profile.functions) if f.name != UNKNOWN_CALLERS]
        # Only a profile from elsewhere has more to test, and the work grows with their square.
        numbered = [(i, f) for i, f in numbered if f.own or f.total][:MAX_TESTED]
        self.own = {index: times.of(one.own) for index, one in numbered if one.own}
        totals = {index: times.of(one.total) for index, one in numbered if one.total}
        groups = moved_time.groups(profile.functions, self.own, self._tree, times.least)
        members = {self._leader(group): group for group in groups}
        own = times.changes({key: group.series for key, group in members.items()}, _OWN_ERROR)
        self._with_callees = {
            index: change
            for index, change in times.changes(totals, ERROR - _OWN_ERROR).items()
            if not self._only_moved(index, change.difference)
        }
        self.functions = _largest_first(
            [self._named(index, change, members[index].members) for index, change in own.items()]
        )
        # A group's time is named as one, or else it only moved.
        explained = {*own, *(one for group in groups if group.members[1:] for one in group.members)}
        self.callers = _largest_first(
            [
                self._named(index, self._with_callees[index], [index], is_caller=True)
                for index in self._deepest_callers(totals, explained)
            ]
        )

    def _leader(self, group: moved_time.Group) -> int:
        """Returns the member that a group is named after: the one that changed most like it."""
        direction = group.series.difference
        return max(group.members, key=lambda index: self.own[index].difference * direction)

    def _only_moved(
        self, index: int, difference: float, own: Collection[int] = (), whole: Collection[int] = ()
    ) -> bool:
        """Returns whether a time with callees changed by calls that their callers never felt.

        What they felt in `own`, or under `whole`, has another cause.
        """
        move = self._tree.move(index)
        felt = (self._tree.unexplained(one, own, whole) for one in sorted(move.anchors, key=str))
        return move.total / difference > 0.5 and not sum(felt) / difference > 0.5

    def _deepest_callers(self, totals: Mapping[int, Series], explained: set[int]) -> Iterator[int]:
        """Yields the functions with a change under them that is mostly not named otherwise."""
        found: list[int] = []
        for index in sorted(self._with_callees, key=lambda i: (totals[i].seconds.sum(), -i)):
            difference = self._with_callees[index].difference
            rest = self._tree.unexplained(index, explained, found)
            is_part = not self._tree.is_nearly_all(index)
            is_most = rest / difference > 0.5 and abs(rest) >= self.times.least
            if is_part and is_most and not self._only_moved(index, difference, explained, found):
                found.append(index)
                yield index

    def _named(
        self, index: int, change: Change, members: Sequence[int], *, is_caller: bool = False
    ) -> FunctionChange:
        function = self._functions[index]
        chain = self._tree.called_from(index, with_callees=is_caller)
        callers = [f for i in chain if (f := self._functions[i]).name != UNKNOWN_CALLERS]
        changed = (caller.label for caller in callers if _code(caller) == "changed")
        return FunctionChange(
            name=function.name,
            file=function.file,
            difference=change.difference,
            interval=change.interval,
            share=round(change.difference / self._whole, 4) if self._whole else None,
            code=_code(function),
            merged=[self._functions[member].label for member in members if member != index],
            called_from=[caller.label for caller in callers[:_CALLERS_NAMED]],
            changed_caller=None if _code(function) == "changed" else next(changed, None),
            with_callees=None if is_caller or members[1:] else self._with_callees.get(index),
        )


def _largest_first(changes: list[FunctionChange]) -> list[FunctionChange]:
    return sorted(changes, key=lambda change: -abs(change.difference))


def _whole_change(times: Times, signal: Cell | None) -> float | None:
    """Returns the change in a run's time: the profile's if it is established, or the verdict's."""
    if change := times.change(times.whole, ERROR):
        return change.difference
    return (signal.ratio - 1) * times.whole.base if signal and signal.ratio else None


def _code(function: Function) -> Literal["changed", "same", "unknown"]:
    """Returns whether a function's machine code changed. Code that only one side has, did."""
    if function.code is None or function.own is None:
        return "unknown"
    base, head = function.code.base, function.code.head
    if base and head:
        return "same" if base.digest == head.digest else "changed"
    samples = function.total or function.own
    return "unknown" if any(samples.head if base else samples.base) else "changed"


def _is_layout(profile: Profile, changes: _Changes) -> bool:
    """Returns whether the same instructions ran, and the hot code moved and did not change."""
    base, head = profile.instructions.base, profile.instructions.head
    if not base or not head or abs(head / base - 1) > _SAME_INSTRUCTIONS:
        return False
    whole = changes.times.whole.base + changes.times.whole.head
    shares = [
        (profile.functions[i], (one.base + one.head) / whole) for i, one in changes.own.items()
    ]
    hot = [function for function, share in shares if share >= _HOT / 2]
    return (
        sum(share for function, share in shares if _code(function) == "same") >= _KNOWN_CODE
        and not any(_code(function) == "changed" for function in hot)
        # A caller that changed may hand the same code other data, which misses the cache more.
        and all(one.code == "same" and not one.changed_caller for one in changes.functions)
        and any(f.code and f.code.base != f.code.head and _code(f) == "same" for f in hot)
    )
