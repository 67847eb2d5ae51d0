"""Groups the functions between which time only moved: by a rename, an inlining or a split."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pairbench.analysis.call_tree import CallTree, is_one_sided
from pairbench.analysis.function_times import Series
from pairbench.formats.profile import Function

_SETTLED = 0.2
"""What is left of a move when this share of it is, or would offset less, is not pursued."""
_STANDARD_ERRORS = 2.5
"""A function that both sides have takes part only if its own change is about this clear."""


@dataclass
class Group:
    """Functions whose own times are tested as one."""

    members: list[int]
    series: Series


def groups(
    functions: Sequence[Function], own: Mapping[int, Series], tree: CallTree, least: float
) -> list[Group]:
    """Returns the functions of `own` in groups. Most are alone.

    A function that only one side calls from somewhere is joined by those around that place whose
    time changed the other way. So joining can only make a change smaller.
    """
    group_of = {index: Group([index], series) for index, series in own.items()}
    lone = {index for index, series in own.items() if is_one_sided(series.base, series.head)}
    clear = {index for index, series in own.items() if _is_clear(series)}
    matched: set[int] = set()
    order = sorted(own, key=lambda one: (one not in lone, -abs(own[one].difference)))
    # Each finds its old self first, or one that got slower would take those of the others too.
    for only_itself, index in itertools.product((True, False), order):
        move, difference = tree.move(index), own[index].difference
        moved = difference if index in lone else min(move.own, difference, key=abs)
        if index in matched or moved * difference <= 0 or abs(moved) < least / 2:
            continue
        # Where the tree has no room for the function, any other may have taken its time.
        near = {one for anchor in move.anchors for one in tree.below[anchor]} or set(own)
        candidates = move.anchors | (near & (lone | clear))
        if only_itself:
            candidates = {
                one for one in near & lone if _is_same_function(functions[index], functions[one])
            }
        ranked = sorted(
            (
                not _is_same_function(functions[index], functions[other]),
                other not in lone,
                other not in move.anchors,
                abs(own[other].difference + moved),
                other,
            )
            for other in own
            if other in candidates
        )
        group = group_of[index]
        for *_, other in ranked:
            # The part of the move that the group has not made up for yet.
            left = min((group.series.difference - difference) / moved + 1, 1)
            if left <= _SETTLED:
                break
            joining = group_of[other]
            if joining is not group and -joining.series.difference / moved >= _SETTLED * left / 2:
                group.members += joining.members
                group.series = group.series.plus(joining.series)
                group_of |= dict.fromkeys(joining.members, group)
                matched.update(group.members if only_itself else ())
    return list({id(group): group for group in group_of.values()}.values())


def _is_clear(series: Series) -> bool:
    mean, standard_error, _ = series.estimate()
    return abs(mean) > _STANDARD_ERRORS * standard_error


def _is_same_function(first: Function, second: Function) -> bool:
    """Returns whether two functions have one name, less its package or class, or the same code."""
    digests = [
        {code.digest for code in (one.code.base, one.code.head) if code} if one.code else set()
        for one in (first, second)
    ]
    names = {re.split(r"\.|::", one.name)[-1] for one in (first, second)}
    return len(names) == 1 or bool(digests[0] & digests[1])
