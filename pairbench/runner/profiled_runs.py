"""Makes the profiled runs of one scenario."""

import dataclasses
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from pairbench.formats.contract import SIDES
from pairbench.probe.invocation import Job, Observation
from pairbench.profiles import registry
from pairbench.profiles.instructions import Counter
from pairbench.profiles.profiler import Profiler, Samples
from pairbench.profiles.programs import ProgramWatch
from pairbench.profiles.tools import Tools, UnavailableError
from pairbench.runner.lone_benchmark import LoneBenchmark
from pairbench.runner.untimed_runs import UntimedRuns
from pairbench.temporary import remove_tree

_NO_LOAD = Job("/bin/sh", ("sh", "-c", ""), Path("/"))


class ProfiledRuns:
    """Runs a scenario's sides under a profiler. Each method may raise `UnavailableError`."""

    def __init__(self, runs: UntimedRuns, tools: Tools, benchmark: LoneBenchmark | None) -> None:
        self._runs, self._tools, self._benchmark = runs, tools, benchmark
        self._programs: list[Path] = []
        self._folder = tools.work / "pair"
        self.cpu_seconds = 0.0
        """The CPU time of the slower side's run, without a profiler."""

    def choose_profiler(self) -> Profiler:
        """Runs each side to see what it is, and returns the cheapest way to its whole stacks."""
        self._clear()
        for side in range(len(SIDES)):
            job = self._job(side, shared=False)
            with ProgramWatch(job.service or job) as watch:
                seen = self._runs.whole(side, _changed(job, lambda _: watch.job))
            self._programs.append(watch.busiest)
            cpu = seen.user_cpu + seen.system_cpu
            self.cpu_seconds = max(self.cpu_seconds, seen.service_cpu or cpu)
        first, *others = registry.profilers_for(self._programs, self.cpu_seconds, self._tools)
        if not others or self._whole(first, 1).has_complete_stacks:
            return first
        return next((one for one in others if self._finds_callers(one)), first)

    def pair(self, profiler: Profiler, first: int, *, shared: bool) -> Sequence[Samples]:
        """Returns base's and head's samples in a pair, in which the side `first` starts."""
        if not shared:
            samples = {side: self._whole(profiler, side) for side in (first, 1 - first)}
            return samples[0], samples[1]
        self._clear()
        jobs, folders = zip(
            *(self._profiled(profiler, s, shared=True) for s in (0, 1)), strict=True
        )
        observations = self._runs.shared(jobs, first)
        return [
            self._samples(profiler.read(folders[side]), side, jobs[side], seen, shared=True)
            for side, seen in enumerate(observations)
        ]

    def check_countable(self) -> None:
        """Raises unless each run does a set amount of work."""
        job = self._runs.prepared.sides[0].job
        if job.service or job.until:
            raise UnavailableError("uncounted", "A server's are not counted.")
        if self._benchmark and not self._benchmark.iterations:
            raise UnavailableError("uncounted", "The harness runs for a set time.")

    def instructions(self, counter: Counter, side: int) -> int:
        """Returns the instructions in a run of the side, or in an iteration of its benchmark."""
        self._clear()
        job, folder = self._job(side, shared=False), self._new_folder()
        iterations = (self._benchmark and self._benchmark.iterations) or 1
        self._runs.whole(side, counter.counted(job, folder))
        return max(round(counter.read(folder) / iterations), 1)

    def _finds_callers(self, profiler: Profiler) -> bool:
        """Returns whether a way to profile works here, and gives stacks of some depth."""
        try:
            stacks = self._whole(profiler, 1).stacks
        except UnavailableError:
            return False
        return 2 * sum(count for stack, count in stacks.items() if len(stack) > 2) > stacks.total()

    def _whole(self, profiler: Profiler, side: int) -> Samples:
        self._clear()
        job, folder = self._profiled(profiler, side, shared=False)
        seen = self._runs.whole(side, job)
        return self._samples(profiler.read(folder), side, job, seen, shared=False)

    def _samples(
        self, samples: Samples, side: int, job: Job, seen: Observation, *, shared: bool
    ) -> Samples:
        if self._benchmark:
            return self._benchmark.per_iteration(samples, side, job, seen, shared=shared)
        return samples

    def _profiled(self, profiler: Profiler, side: int, *, shared: bool) -> tuple[Job, Path]:
        """Returns the side's job under the profiler, and the folder that its profile will be in."""
        folder, program = self._new_folder(), self._programs[side]
        job = self._job(side, shared=shared)
        return _changed(job, lambda one: profiler.profiled(one, program, folder)), folder

    def _job(self, side: int, *, shared: bool) -> Job:
        if self._benchmark:
            return self._benchmark.job(side, self._folder, shared=shared)
        job = dataclasses.replace(self._runs.prepared.sides[side].job, keep_tail=True)
        # `until` ends a run at once. A service is asked to stop, so its profiler gets to write.
        return dataclasses.replace(_NO_LOAD, service=job) if job.until and not job.service else job

    def _clear(self) -> None:
        remove_tree(self._folder)
        self._folder.mkdir()

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))


def _changed(job: Job, change: Callable[[Job], Job]) -> Job:
    """Returns the job with a change to the part that is profiled: its service, if it has one."""
    return dataclasses.replace(job, service=change(job.service)) if job.service else change(job)
