"""Has a harness run one benchmark alone, so that its profile is of one iteration."""

import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path

from pairbench.formats.contract import SIDES, Figure
from pairbench.formats.metrics import BENCHMARK_CPU_TIME, BENCHMARK_TIME
from pairbench.probe.invocation import Job, Observation
from pairbench.profiles.profiler import Samples
from pairbench.profiles.tools import UnavailableError
from pairbench.readers.harnesses import registry
from pairbench.readers.harnesses.reader import Alone, HarnessReader
from pairbench.runner.run_output import read_output, read_shared_output
from pairbench.workloads.prepared import PreparedScenario


@dataclass(frozen=True)
class LoneBenchmark:
    """One benchmark of a scenario that has a harness."""

    prepared: PreparedScenario
    figure: Figure
    seconds: float
    """About what one iteration takes."""

    @property
    def iterations(self) -> int | None:
        """How many iterations a run makes, or None if the harness runs for a set time."""
        return self._alone(0).iterations

    def job(self, side: int, folder: Path, *, shared: bool) -> Job:
        """Returns the side's job. Both sides get the same `folder`, which is new for each pair."""
        alone = self._alone(side)
        variables = {**self.prepared.sides[side].job.environment, **alone.variables}
        if shared:
            (folder / "common").touch()
            variables |= self._reader.shared_variables(folder / "common", variables)
        return dataclasses.replace(
            self.prepared.sides[side].job,
            argv=tuple(alone.argv),
            environment=variables,
            capture=folder / f"{SIDES[side]}.stdout",
        )

    def per_iteration(
        self, samples: Samples, side: int, job: Job, seen: Observation, *, shared: bool
    ) -> Samples:
        """Returns the samples in the benchmark itself, standing for the time of one iteration."""
        figures = self._figures(side, job, seen, shared=shared)
        timed = re.compile(self._reader.timed_frames)
        kept = samples.only(lambda stack: any(timed.search(frame.label) for frame in stack))
        clock = self.figure.model_copy(update={"measure": BENCHMARK_CPU_TIME})
        seconds = figures.get(clock.metric if shared else "") or figures[self.figure.metric]
        if self.iterations:
            seconds = kept.seconds / self.iterations
        return dataclasses.replace(kept, seconds=seconds)

    @property
    def _reader(self) -> HarnessReader:
        assert self.prepared.workload.harness
        return registry.reader_for(self.prepared.workload.harness)

    def _alone(self, side: int) -> Alone:
        job = self.prepared.sides[side].job
        return self._reader.alone(self.figure, self.seconds, job.argv, job.environment)

    def _figures(self, side: int, job: Job, seen: Observation, *, shared: bool) -> dict[str, float]:
        """Returns what a run reported. Raises unless that is of this benchmark, and no other."""
        if shared:
            fields, figures = read_shared_output(self.prepared, side, job, seen)
        else:
            fields, figures = read_output(self.prepared, side, job, seen, lambda: None)
        values: dict[str, float] = fields.get("figures") or {}
        times = [f for f in figures if f.measure == BENCHMARK_TIME and values.get(f.metric)]
        if len(times) != 1:
            raise UnavailableError(
                "benchmark-not-alone",
                f"Asked for {self.figure.name} alone, the harness measured {len(times)} "
                "benchmarks. Start the harness with no shell or script around it, or give the "
                "benchmark a workload of its own.",
            )
        # Alone, it may have another name: Go adds the number of CPUs.
        return {
            self.figure.model_copy(update={"measure": one.measure}).metric: values[one.metric]
            for one in figures
            if one.full_name == times[0].full_name and one.metric in values
        }
