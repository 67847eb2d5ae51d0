"""Runs jobs that have a service: a server that is started before each run, and stopped after it."""

import contextlib
import dataclasses
import math
import os
import random
import socket
import time
from collections.abc import Callable, Sequence

from pairbench.probe.client import Probe
from pairbench.probe.invocation import PORT, Ending, Executor, Job, Limits, Observation

READY_SECONDS = 30.0
"""How long a service may take to get ready, if runs have no timeout."""

_Load = Callable[[Sequence[Job], Limits], list[Observation]]


class ServingProbe(contextlib.ExitStack, Executor):
    """An `Executor` that surrounds a probe's runs with their services. Closing it ends them all.

    If a service fails, its own observation takes the place of the run's.
    """

    def __init__(self, probe: Probe) -> None:
        super().__init__()
        self._probe = probe
        self._hosts: list[Probe] = []
        """A launcher for each service that is alive at one time, so that their usage is apart."""
        self._once_ready: set[tuple[str, ...]] = set()

    def run(self, jobs: Sequence[Job], order: Sequence[int], limits: Limits) -> list[Observation]:
        """See `Executor.run`. A job with a service must be the only one in `order`."""
        if not any(job.service for job in jobs):
            return self._probe.run(jobs, order, limits)
        (index,) = order
        return self._serve([jobs[index]], limits, lambda one, left: self._probe.run(one, [0], left))

    def linger(self, job: Job, limits: Limits) -> Observation:
        """See `Executor.linger`."""
        return self._probe.linger(job, limits)

    def watch(self, job: Job, limits: Limits) -> Observation:
        """See `Executor.watch`. What the service holds, such as a port, counts as written."""

        def load(jobs: Sequence[Job], left: Limits) -> list[Observation]:
            seen = self._probe.watch(jobs[0], left)
            if job.service and (stats := seen.task_stats):
                processes = self._hosts[0].service_processes()
                held = processes.held(job.scratch, jobs[0].environment.get("PORT"))
                unreaped = stats.unreaped or processes.discards_usage()
                stats = stats._replace(written=(*stats.written, *held), unreaped=unreaped)
                seen = seen._replace(task_stats=stats)
            return [seen]

        return self._serve([job], limits, load)[0]

    def inspect(self, job: Job, limits: Limits) -> Observation:
        """See `Executor.inspect`."""
        return self._serve([job], limits, lambda one, left: [self._probe.inspect(one[0], left)])[0]

    def run_shared(self, jobs: Sequence[Job], limits: Limits, *, cold: bool) -> list[Observation]:
        """See `Executor.run_shared`. Both services run on that CPU too."""
        cpu = None
        if jobs[0].service and hasattr(os, "sched_getaffinity"):
            cpu = random.choice(list(os.sched_getaffinity(0)))

        def load(both: Sequence[Job], left: Limits) -> list[Observation]:
            return self._probe.run_shared(both, left, cold=cold, cpu=cpu)

        return self._serve(jobs, limits, load, cpu)

    def _serve(
        self, jobs: Sequence[Job], limits: Limits, load: _Load, cpu: int | None = None
    ) -> list[Observation]:
        """Starts the jobs' services, if they have any, and runs `load` against them."""
        if not jobs[0].service:
            return load(jobs, limits)
        start, ports = time.monotonic(), []

        def left(timeout: float) -> Limits:
            return Limits(timeout, limits.budget - (time.monotonic() - start))

        while len(self._hosts) < len(jobs):
            self._hosts.append(self.enter_context(Probe()))
        hosts = self._hosts[: len(jobs)]
        for number, (host, job) in enumerate(zip(hosts, jobs, strict=True)):
            assert job.service
            ports.append(_free_port())
            timeout = READY_SECONDS if math.isinf(limits.timeout) else limits.timeout
            seen = host.start_service(_with_port(job.service, ports[-1]), left(timeout), cpu)
            if seen.ending is not Ending.READY:
                for earlier in hosts[:number]:
                    earlier.stop_service()
                # The budget is not to hide the last lines of a service that never gets ready.
                if seen.ending is Ending.OUT_OF_BUDGET and job.service.argv not in self._once_ready:
                    seen = seen._replace(ending=Ending.TIMED_OUT)
                return [seen._replace(service_fault="never-ready")] * len(jobs)
            self._once_ready.add(job.service.argv)

        before = [host.service_processes().cpu_seconds() for host in hosts]
        load_start = time.monotonic()
        runs = load(list(map(_with_port, jobs, ports)), left(limits.timeout))
        load_seconds = time.monotonic() - load_start
        after = [host.service_processes().cpu_seconds() for host in hosts]
        ends = [host.stop_service() for host in hosts]
        around = (time.monotonic() - start - load_seconds) / len(jobs)
        return [
            seen._replace(
                service_cpu=round(max(last - first, 0), 9),
                service_peak_rss=end.peak_rss,
                service_port=port,
                service_seconds=around,
            )
            if end.ending is Ending.READY
            else end._replace(service_fault="ended")
            for seen, end, port, first, last in zip(runs, ends, ports, before, after, strict=False)
        ]


def _free_port() -> int:
    """Returns a port that nothing uses. An earlier run's may be blocked by closed connections."""
    with socket.socket() as listener:
        listener.bind(("", 0))
        return int(listener.getsockname()[1])


def _with_port(job: Job, port: int) -> Job:
    def filled(text: str) -> str:
        return text.replace(PORT, str(port))

    return dataclasses.replace(
        job,
        argv=tuple(map(filled, job.argv)),
        environment={name: filled(value) for name, value in job.environment.items()},
        until=job.until and filled(job.until),
    )
