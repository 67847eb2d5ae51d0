"""A scenario made ready to run."""

import math
import os
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pairbench.formats.contract import Both, Figure, PhaseRules, Policy, Scenario, Schedule, title
from pairbench.formats.metrics import DEFAULT_FLOORS, PHASE, PHASE_TOTAL, Unit
from pairbench.formats.run import Run
from pairbench.formats.workload import MAX_PHASES, Workload
from pairbench.probe.invocation import Job
from pairbench.readers.harnesses import registry
from pairbench.sampling.staging import Stage
from pairbench.sides.digests import printable

_ABBA_THRESHOLD = 3.0
_THRESHOLD = 2.0
_MILLISECOND = 1e-3
# Go prints whole bytes for an operation, which flip by one with the number of iterations.
_BENCHMARK_FLOORS: Mapping[Unit, float] = {"seconds": 1e-10, "bytes": 1.5}
_COUNTER_FLOOR = 1e-9


@dataclass
class Case:
    """A scenario, its two jobs, and the runs made of it so far."""

    scenario: Scenario
    workload: Workload
    jobs: tuple[Job, Job]
    stages: tuple[Stage, Stage] = (Stage(), Stage())
    fixture_altered: Callable[[], bool] = lambda: False
    own_paths: Mapping[str, str] = field(default_factory=dict)
    """The paths that only one side has, and the placeholder that each came from."""
    chosen_threshold: float | None = None
    only_metric: str | None = None
    """The one that is judged, if not all are."""
    runs: list[Run] = field(default_factory=list)
    pairs: dict[str, int] = field(default_factory=lambda: {"sample": 0, "sliced": 0})
    pair_seconds: float = 0.0
    """What the next pair is expected to cost."""
    staging_seconds: float = 0.0
    """Spent so far on the untimed work around its runs."""

    @property
    def title(self) -> str:
        """Its name in a message."""
        return title(*self.scenario.key)

    def coin(self, seed: int, kind: str) -> random.Random:
        """Its own tosses, so that a seed gives the same order however time is shared out."""
        return random.Random(f"{seed} {kind} {self.scenario.key}")

    @property
    def reports_itself(self) -> bool:
        """Whether each run leaves figures to be read."""
        return bool(self.workload.phases or self.workload.harness)

    @property
    def runs_singly(self) -> bool:
        """Whether each run needs attention before the next one starts."""
        plain = self.stages == (Stage(), Stage()) and self.workload.exit_codes == [0]
        return bool(not plain or self.workload.until or self.reports_itself)

    def learn_phases(self, names: Iterable[str], overlapping: Iterable[str]) -> None:
        """Adds what a run's verdict line shows."""
        if rules := self.scenario.phases:
            known = {
                "names": _interleaved(rules.names, list(names))[: 2 * MAX_PHASES],
                "overlapping": sorted({*rules.overlapping, *overlapping}),
            }
            self._change(phases=rules.model_copy(update=known))

    def learn_figures(self, figures: Iterable[Figure]) -> None:
        """Adds what a harness's warm-up shows. A figure of either side gets a cell."""
        known = {figure.metric: figure for figure in (*self.scenario.figures, *figures)}
        self._change(figures=list(known.values()))

    def settle(self) -> None:
        """Fixes what the warm-up showed. From here on, the cells that share the error are known."""
        self._change(fixture_altered=self.fixture_altered())
        if self.workload.phases and self.scenario.phases and self.scenario.phases.names:
            chosen = self.workload.phases.floor
            floor = _phase_floor(self.runs) if chosen is None else chosen
            metrics = [*(PHASE + name for name in self.scenario.phases.names), PHASE_TOTAL]
            self._change(floors=self.scenario.floors | dict.fromkeys(metrics, floor))
        figures = self.scenario.figures
        if self.workload.harness:
            figures = registry.figures_with_cells(self.workload.harness, figures, self.runs)
        floors = self.scenario.floors | {
            f.metric: _BENCHMARK_FLOORS.get(f.unit, _COUNTER_FLOOR) for f in figures if f.better
        }
        judged = {name: floor for name, floor in floors.items() if self.only_metric in (None, name)}
        self._change(figures=figures, floors=judged)

    def fall_back(self) -> None:
        """Changes to the eight-run rule."""
        threshold = _threshold(self.chosen_threshold, "abba")
        self._change(schedule="abba", slicing=False, threshold=threshold)

    def run_out_of_room(self, pairs: int) -> None:
        """Records that it is undecided, and that the report can hold no more of its runs."""
        self._change(pair_limit=pairs)

    def _change(self, **fields: object) -> None:
        self.scenario = self.scenario.model_copy(update=fields)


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
        identity=workload.identity,
        workers=workload.workers,
        commands=commands_of(base, head),
        directory=printable(head.directory),
        stdin=None if head.stdin is None else printable(head.stdin),
        launch_bytes={"base": _launch_bytes(base), "head": _launch_bytes(head)},
        env=workload.env,
        exit_codes=workload.exit_codes,
        until=workload.until,
        pristine=workload.pristine,
        phases=_phase_rules(workload),
        harness=workload.harness,
        ignore=workload.ignore,
        same_work=workload.same_work,
        schedule=policy.schedule,
        # Two servers would share a port, and two setups whatever they set up. A harness would
        # count the other side's turns as its own time.
        slicing=policy.slicing
        and workload.slicing
        and not (workload.until or workload.setup or workload.teardown or workload.harness),
        threshold=_threshold(chosen, policy.schedule),
        floors={str(metric): DEFAULT_FLOORS[metric] for metric in workload.metrics}
        | workload.floors.model_dump(include=set[str](workload.metrics), exclude_none=True),
    )
    return Case(scenario, workload, jobs, chosen_threshold=chosen)


def commands_of(base: Job, head: Job) -> Both[list[str]]:
    """As a report holds them."""
    return Both[list[str]](base=_texts(base.argv), head=_texts(head.argv))


def _phase_rules(workload: Workload) -> PhaseRules | None:
    keys, source = workload.phases, workload.phase_source
    if keys is None or source is None:
        return None
    return PhaseRules(
        source=source, names=keys.names, overlapping=keys.overlapping, contained=keys.contained
    )


def _interleaved(known: list[str], reported: list[str]) -> list[str]:
    """A new phase goes where its program has it: after the one that it follows there."""
    names, place = list(known), 0
    for name in reported:
        if name not in names:
            names.insert(place, name)
        place = names.index(name) + 1
    return names


def _phase_floor(runs: Sequence[Run]) -> float:
    """Whole milliseconds flip by one for next to no reason."""
    values = [v for run in runs for v in (run.phases or {}).values() if not isinstance(v, str)]
    whole = all(math.isclose(value / _MILLISECOND, round(value / _MILLISECOND)) for value in values)
    return 1.5 * _MILLISECOND if whole else DEFAULT_FLOORS["elapsed"]


def _threshold(chosen: float | None, schedule: Schedule) -> float:
    if chosen is not None:
        return chosen
    return _ABBA_THRESHOLD if schedule == "abba" else _THRESHOLD


def _texts(words: Sequence[str]) -> list[str]:
    return [printable(word) for word in words]


def _launch_bytes(job: Job) -> int:
    words = (job.path, *job.argv, *map("=".join, job.environment.items()))
    return sum(len(os.fsencode(word)) + 1 for word in words)
