"""A scenario made ready to run."""

import os
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pairbench.formats.contract import Both, Policy, Scenario, Schedule, title
from pairbench.formats.metrics import DEFAULT_FLOORS
from pairbench.formats.run import Run
from pairbench.formats.suite import Workload
from pairbench.probe.invocation import Job
from pairbench.sides.digests import printable

_ABBA_THRESHOLD = 3.0
_THRESHOLD = 2.0


@dataclass
class Case:
    """A scenario, its two jobs, and the runs made of it so far."""

    scenario: Scenario
    jobs: tuple[Job, Job]
    own_paths: Mapping[str, str] = field(default_factory=dict)
    """The paths that only one side has, and the placeholder that each came from."""
    chosen_threshold: float | None = None
    runs: list[Run] = field(default_factory=list)
    pairs: dict[str, int] = field(default_factory=lambda: {"sample": 0, "sliced": 0})
    pair_seconds: float = 0.0
    """What the next pair is expected to cost."""

    @property
    def title(self) -> str:
        """Its name in a message."""
        return title(*self.scenario.key)

    def coin(self, seed: int, kind: str) -> random.Random:
        """Its own tosses, so that a seed gives the same order however time is shared out."""
        return random.Random(f"{seed} {kind} {self.scenario.key}")

    def fall_back(self) -> None:
        """Changes to the eight-run rule."""
        threshold = _threshold(self.chosen_threshold, "abba")
        self.scenario = self.scenario.model_copy(
            update={"schedule": "abba", "slicing": False, "threshold": threshold}
        )


def make_case(
    workload: Workload,
    fixture: str | None,
    jobs: tuple[Job, Job],
    policy: Policy,
    threshold: float | None,
) -> Case:
    """`threshold` is the command line's, which goes before the suite's."""
    chosen = workload.threshold if threshold is None else threshold
    base, head = jobs
    scenario = Scenario(
        name=workload.name,
        fixture=fixture,
        version=workload.version,
        workers=workload.workers,
        commands=Both[list[str]](base=_texts(base.argv), head=_texts(head.argv)),
        directory=printable(head.directory),
        stdin=None if head.stdin is None else printable(head.stdin),
        launch_bytes={"base": _launch_bytes(base), "head": _launch_bytes(head)},
        same_work=workload.same_work,
        schedule=policy.schedule,
        slicing=policy.slicing and workload.slicing,
        threshold=_threshold(chosen, policy.schedule),
        floors={metric: DEFAULT_FLOORS[metric] for metric in workload.metrics}
        | workload.floors.model_dump(include=set[str](workload.metrics), exclude_none=True),
    )
    return Case(scenario, jobs, chosen_threshold=chosen)


def _threshold(chosen: float | None, schedule: Schedule) -> float:
    if chosen is not None:
        return chosen
    return _ABBA_THRESHOLD if schedule == "abba" else _THRESHOLD


def _texts(words: Sequence[str]) -> list[str]:
    return [printable(word) for word in words]


def _launch_bytes(job: Job) -> int:
    words = (job.path, *job.argv, *map("=".join, job.environment.items()))
    return sum(len(os.fsencode(word)) + 1 for word in words)
