"""The jobs of a shared pair, and the record of what they did.

A pair is one round of the workload's command. A harness with only a wall clock gets a round for
each benchmark, so that the process's CPU time can stand in for the missing clock.
"""

import dataclasses
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pairbench.formats.contract import SIDES, Figure, Scenario
from pairbench.formats.metrics import BENCHMARK_CPU_TIME, BENCHMARK_TIME, WALL_CLOCK_HARNESSES
from pairbench.formats.run import Run
from pairbench.probe.invocation import Job, Observation
from pairbench.readers.harnesses import registry
from pairbench.runner.run_output import read_shared_output
from pairbench.workloads.prepared import PreparedScenario

_ROUND_SECONDS = 0.1
"""How long a benchmark computes in its round: enough for a dozen turns, and to dwarf start-up."""
_FEWEST_ITERATIONS = 8
"""Unless only one is asked for, a harness makes an untimed one first."""
_MOST_ITERATIONS = 10**9
_LEAST_TIMED_SHARE = 0.8
"""With this much of a process timed, a change in the rest moves its figure by under 1%."""


@dataclass(frozen=True)
class Round:
    """Base's and head's jobs, which run at once on one CPU."""

    jobs: Sequence[Job]
    benchmark: Figure | None = None
    """The only benchmark that they run, if they do not run all."""
    iterations: int = 0


def rounds_of(
    prepared: PreparedScenario,
    scenario: Scenario,
    runs: Sequence[Run],
    metrics: Collection[str],
    capture: Path,
) -> list[Round]:
    """Returns the rounds of a shared pair that is to judge the metrics."""
    jobs = [side.job for side in prepared.sides]
    if not scenario.harness:
        return [Round(jobs)]
    reader = registry.reader_for(scenario.harness)
    common = capture.with_suffix(".common")
    common.write_bytes(b"")
    jobs = [
        dataclasses.replace(
            job,
            environment={**job.environment, **reader.shared_variables(common, job.environment)},
            capture=capture.with_suffix(f".{side}"),
        )
        for side, job in zip(SIDES, jobs, strict=True)
    ]
    if scenario.harness not in WALL_CLOCK_HARNESSES:
        return [Round(jobs)]
    rounds = []
    for figure in scenario.figures:
        wanted = figure.measure == BENCHMARK_TIME and figure.metric in metrics
        if wanted and (iterations := _iterations(figure.metric, runs)):
            flags = reader.flags_for_one(figure, iterations, jobs[1].argv)
            alone = [dataclasses.replace(job, argv=(*job.argv, *flags)) for job in jobs]
            rounds.append(Round(alone, figure, iterations))
    return rounds


def _iterations(metric: str, runs: Sequence[Run]) -> int | None:
    """Returns how many iterations fill a round on the slower side, unless a side has no time."""
    times: dict[str, list[float]] = {side: [] for side in SIDES}
    for run in runs:
        if run.kind != "shared" and (seconds := (run.figures or {}).get(metric)):
            times[run.side].append(seconds)
    if not all(times.values()):
        return None
    iterations = math.ceil(min(_ROUND_SECONDS / max(map(min, times.values())), _MOST_ITERATIONS))
    return max(iterations, _FEWEST_ITERATIONS) if iterations > 2 else 1


@dataclass
class SharedRun:
    """One side's part in a shared pair, added up over the rounds."""

    prepared: PreparedScenario
    side: int
    seen: Observation | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    """What a harness's output adds to the run's record."""

    def add(self, one: Round, seen: Observation) -> bool:
        """Adds a round, and returns whether the side succeeded in it."""
        job, earlier = one.jobs[self.side], self.seen
        if job.accepts(seen) and self.prepared.workload.harness:
            fields, figures = read_shared_output(self.prepared, self.side, job, seen)
            if one.benchmark and figures:
                values = fields["figures"]
                times = [values.get(f.metric, 0) for f in figures if f.measure == BENCHMARK_TIME]
                clocked = _clocked(one.benchmark, one.iterations, times, seen)
                fields = {"figures": self.fields.get("figures", {}) | clocked}
            self.fields |= fields
        self.seen = seen if earlier is None else _sum(earlier, seen)
        return job.accepts(seen) and "status" not in self.fields


def _sum(earlier: Observation, last: Observation) -> Observation:
    return last._replace(
        elapsed=earlier.elapsed + last.elapsed,
        user_cpu=earlier.user_cpu + last.user_cpu,
        system_cpu=earlier.system_cpu + last.system_cpu,
        peak_rss=max(earlier.peak_rss, last.peak_rss),
        stdout_bytes=earlier.stdout_bytes + last.stdout_bytes,
    )


def _clocked(
    benchmark: Figure, iterations: int, times: Sequence[float], seen: Observation
) -> dict[str, float]:
    """Returns a lone benchmark's time and, if that fills its process, its CPU time.

    The wall clock counted others' turns too, so it is scaled by the process's share of the CPU.
    """
    wall = max(times, default=0)
    clocked = {benchmark.metric: wall}
    if len(times) == 1 and wall * iterations >= _LEAST_TIMED_SHARE * seen.elapsed:
        clock = benchmark.model_copy(update={"measure": BENCHMARK_CPU_TIME})
        share = (seen.user_cpu + seen.system_cpu) / seen.elapsed
        clocked[clock.metric] = float(f"{wall * share:.9g}")
    return clocked
