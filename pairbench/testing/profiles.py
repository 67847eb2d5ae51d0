"""Made-up profiles and explanations, for tests of what stores and shows them."""

import random
from collections.abc import Mapping
from typing import Any

from pairbench.formats.contract import Both
from pairbench.formats.outcome import Explanation, FunctionChange, Instructions, Summarized
from pairbench.formats.profile import MAX_CALLS, MAX_PAIRS, MAX_TESTED, Call, Function, Profile
from pairbench.formats.report import Report

Stacks = Mapping[tuple[str, ...], tuple[float, float]]
"""Base's and head's own seconds a run in each stack. A stack starts at its root."""

SLOWER_HASH: Stacks = {
    ("main",): (0.005, 0.005),
    ("main", "read"): (0.025, 0.025),
    ("main", "count"): (0.01, 0.01),
    ("main", "count", "hash"): (0.02, 0.05),
}
_INSTRUCTIONS = Instructions(base=2 * 10**8, head=3 * 10**8, counter="valgrind")
_SAMPLES_A_SECOND = 10_000


def profile(stacks: Stacks = SLOWER_HASH, pairs: int = 20, **fields: Any) -> Profile:
    """Returns a profile of the workload "work", whose runs take these times with a little noise."""
    rng = random.Random(0)
    names = list(dict.fromkeys(name for stack in stacks for name in stack))
    own = {name: [0.0, 0.0] for name in names}
    totals: dict[tuple[str, ...], list[float]] = {}
    for stack, times in stacks.items():
        paths = (stack[: depth + 1] for depth in range(len(stack)))
        for sums in (own[stack[-1]], *(totals.setdefault(path, [0, 0]) for path in paths)):
            sums[:] = sums[0] + times[0], sums[1] + times[1]
    indexes = {path: index for index, path in enumerate(totals)}
    calls: list[Call] = [
        (indexes.get(path[:-1]), names.index(path[-1]), round(base, 12), round(head, 12))
        for path, (base, head) in totals.items()
    ]

    def counts(seconds: float) -> list[int]:
        return [round(seconds * _SAMPLES_A_SECOND * rng.uniform(0.98, 1.02)) for _ in range(pairs)]

    series = {
        name: Both[list[int]](base=counts(base), head=counts(head))
        for name, (base, head) in own.items()
    }
    samples = {
        side: [max(sum(one.of(side)[n] for one in series.values()), 1) for n in range(pairs)]
        for side in ("base", "head")
    }
    costliest = sorted(names, key=lambda name: -sum(own[name]))[:MAX_TESTED]
    usual = {
        "workload": "work",
        "fixture": None,
        "profiler": "perf",
        "samples": samples,
        "seconds": {side: [n / _SAMPLES_A_SECOND for n in some] for side, some in samples.items()},
        "functions": [
            {"name": name, "own": series[name].model_dump() if name in costliest else None}
            for name in names
        ],
        "calls": calls,
        "instructions": _INSTRUCTIONS,
    }
    return Profile.model_validate(usual | fields)


def largest_profile() -> Profile:
    """Returns a profile at the format's limits. Each call is of another function of a long name."""
    stacks: list[tuple[str, ...]] = []
    for number in range(MAX_CALLS):
        name = (
            f"<engine::query::plan::Operator{number}<alloc::vec::Vec<T, A>> as "
            "core::iter::traits::iterator::Iterator>::try_fold"
        )
        stacks.append((*stacks[-1], name) if number % 40 else (name,))
    times = {stack: (0.002, 0.2 if stack is stacks[-1] else 0.002) for stack in stacks}
    made = profile(times, MAX_PAIRS)
    functions = [Function(name=one.name, own=one.own, total=one.own) for one in made.functions]
    return made.model_copy(update={"functions": functions})


def change(name: str = "hash", difference: float = 0.03, **fields: Any) -> FunctionChange:
    """Returns a function's established change, whose interval is a tenth of it either way."""
    interval = sorted([difference * 0.9, difference * 1.1])
    usual = {"interval": interval, "file": None, "share": 0.96, "code": "changed"}
    return FunctionChange.model_validate(usual | {"name": name, "difference": difference} | fields)


def explanation(*functions: FunctionChange, **fields: Any) -> Explanation:
    """Returns an explanation that names these functions."""
    usual = {
        "profiler": "perf",
        "pairs": 20,
        "seconds": {"base": 0.06, "head": 0.09},
        "functions": functions,
        "callers": [],
        "instructions": _INSTRUCTIONS,
        "layout_likely": False,
    }
    return Explanation.model_validate(usual | fields)


def explained(report: Report, why: Explanation, raw: Profile | None = None) -> Report:
    """Returns the report with this explanation and profile in every workload, not recomputed."""
    outcome, raw = report.outcome, raw or profile()
    assert isinstance(outcome, Summarized)
    workloads = [one.model_copy(update={"explanation": why}) for one in outcome.workloads]
    profiles = [
        raw.model_copy(update={"workload": w.name, "fixture": w.fixture}) for w in workloads
    ]
    outcome = outcome.model_copy(update={"workloads": workloads})
    return report.model_copy(update={"outcome": outcome, "profiles": profiles})
