"""Questions about a profile's call tree. Functions are known by their index in the profile."""

import collections
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pairbench.formats.profile import Profile

_RARE = 0.05
"""A side that spends less than this share of the other's time somewhere does not go there."""
_MOST_OF_A_CHANGE = 0.6
_NEARLY_ALL = 0.9


def is_one_sided(base: float, head: float) -> bool:
    """Returns whether only one side has a time to speak of."""
    return min(base, head) < _RARE * max(base, head)


@dataclass
class Node:
    """One call path, from a root to the function that it ends in."""

    path: tuple[int, ...]
    total: float
    """Head's seconds minus base's, with callees."""
    own: float
    """The same without the callees that the tree has."""


class Move(NamedTuple):
    """A function's time under calls that only one side makes, as after a rename or an inlining."""

    own: float
    total: float
    anchors: set[int | None]
    """The nearest callers that both sides reach. None stands for the top of the stack."""


class CallTree:
    """The call paths of a profile, with the change in the time of each."""

    def __init__(self, profile: Profile) -> None:
        self.nodes: list[Node] = []
        edges = collections.defaultdict[tuple[int | None, int], list[float]](lambda: [0.0, 0.0])
        self._seconds = collections.defaultdict[int | None, float](float)
        for caller, function, base, head in profile.calls:
            above = () if caller is None else self.nodes[caller].path
            self.nodes.append(Node((*above, function), head - base, head - base))
            if caller is not None:
                self.nodes[caller].own -= head - base
            self._seconds[function] += (base + head) * (function not in above)
            self._seconds[None] += (base + head) * (not above)
            seconds = edges[above[-1] if above else None, function]
            seconds[:] = seconds[0] + base, seconds[1] + head
        self._one_sided = {edge for edge, seconds in edges.items() if is_one_sided(*seconds)}
        self._ending = collections.defaultdict[int, list[Node]](list)
        self.below = collections.defaultdict[int | None, set[int]](set)
        """For each function, its callees, and all else whose anchor it is."""
        for node in self.nodes:
            self._ending[node.path[-1]].append(node)
            self.below[self._anchor(node.path)].add(node.path[-1])

    def move(self, function: int) -> Move:
        """Returns the function's change under calls that only one side makes."""
        moved = [n for n in self._ending[function] if _edge(n.path) in self._one_sided]
        return Move(
            sum(node.own for node in moved),
            sum(node.total for node in moved),
            {self._anchor(node.path) for node in moved},
        )

    def is_nearly_all(self, function: int, root: int | None = None) -> bool:
        """Returns whether nearly all the time of a run, or of that root, is under a function."""
        return self._seconds[function] >= _NEARLY_ALL * self._seconds[root]

    def unexplained(
        self, function: int | None, own: Collection[int], whole: Collection[int]
    ) -> float:
        """Returns the change under a function, or in all, but not in `own` or under `whole`."""
        left_out = set(whole)
        return sum(
            node.own
            for node in self.nodes
            if function is None or function in node.path
            if node.path[-1] not in own and left_out.isdisjoint(node.path)
        )

    def called_from(self, function: int, *, with_callees: bool) -> Iterator[int]:
        """Yields the callers under which most of the function's change lies, the nearest first."""
        changes = [
            (node.path[:-1], node.total if with_callees else node.own)
            for node in self._ending[function]
        ]
        whole, seen = sum(change for _, change in changes), {function}
        while whole:
            shares = collections.defaultdict[int, float](float)
            for path, change in changes:
                for caller in path[-1:]:
                    shares[caller] += change / whole
            if max(shares.values(), default=0) < _MOST_OF_A_CHANGE:
                return
            caller = max(shares, key=shares.__getitem__)
            changes = [(path[:-1], change) for path, change in changes if path[-1:] == (caller,)]
            if caller not in seen:
                seen.add(caller)
                yield caller
            root = max(changes, key=lambda one: one[1] / whole)[0][:1]
            if not root or self.is_nearly_all(caller, *root):  # The rest is start-up code.
                return

    def _anchor(self, path: tuple[int, ...]) -> int | None:
        """Returns the nearest caller in the path that is reached by a call of both sides."""
        path = path[:-1]
        while path and _edge(path) in self._one_sided:
            path = path[:-1]
        return path[-1] if path else None


def _edge(path: tuple[int, ...]) -> tuple[int | None, int]:
    return path[-2] if len(path) > 1 else None, path[-1]
