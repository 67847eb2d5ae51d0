"""Starts the launcher, and sends it jobs to run."""

import contextlib
import select
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from pairbench.errors import AbortError
from pairbench.probe import wire
from pairbench.probe.invocation import MAX_BATCH, Job, Limits, Observation

if TYPE_CHECKING:
    from pairbench.probe.service_processes import ServiceProcesses

LAUNCHER = Path(__file__).parent / "launcher"
_MEMORY_INTERVAL_MS = 2


class Probe(contextlib.AbstractContextManager["Probe"]):
    """An `Executor` that runs jobs through one launcher. Closing it kills whatever still runs."""

    def __init__(self) -> None:
        try:
            # In a session of its own, the launcher outlives a signal to our process group. It
            # then sees its input close, and cleans up.
            self._process = subprocess.Popen(
                [LAUNCHER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={},
                start_new_session=True,
            )
        except OSError as error:
            raise AbortError(
                "environment-incomplete",
                f"Cannot start the launcher {LAUNCHER}: {error.strerror}.",
                wire.REINSTALL,
            ) from error
        self._requests = cast("IO[bytes]", self._process.stdin)
        self._replies = cast("IO[bytes]", self._process.stdout)
        self._errors = cast("IO[bytes]", self._process.stderr)

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._requests.close()
        self._replies.close()
        self._errors.close()
        self._process.wait()

    def run(self, jobs: Sequence[Job], order: Sequence[int], limits: Limits) -> list[Observation]:
        """Runs a batch of whole runs, as `Executor.run` describes."""
        if len(order) > MAX_BATCH or not set(order) <= set(range(len(jobs))) <= {0, 1}:
            raise ValueError(f"cannot run {len(jobs)} jobs in the order {order}")
        self._send(wire.request_fields("whole", jobs, order, limits))
        return self._receive()

    def linger(self, job: Job, limits: Limits) -> Observation:
        """Runs a job, and leaves its descendants alive until the end of the next `run`."""
        self._send(wire.request_fields("lingering", [job], [0], limits))
        return self._receive()[0]

    def watch(self, job: Job, limits: Limits) -> Observation:
        """Runs a job while sampling the states of its tasks."""
        self._send(wire.request_fields("watched", [job], [0], limits))
        return self._receive()[0]

    def inspect(self, job: Job, limits: Limits) -> Observation:
        """Runs a job while counting its reads and sampling its process tree's memory."""
        from pairbench.probe.memory import tree_memory

        self._send(wire.request_fields("inspected", [job], [0], limits))
        peak, replies = 0, select.poll()
        replies.register(self._replies, select.POLLIN)
        pauses: list[int] = []
        handler = signal.signal(signal.SIGCONT, lambda number, _: pauses.append(number))
        try:
            while not replies.poll(_MEMORY_INTERVAL_MS):
                peak = max(peak, tree_memory(self._process.pid))
        finally:
            signal.signal(signal.SIGCONT, handler)
        observation = self._receive()[0]
        if pauses:  # Under Ctrl-Z the run went on, and its memory was not sampled.
            return observation._replace(tree_peak_memory=None)
        # A brief peak can fall between two samples, but the kernel saw the largest process's.
        return observation._replace(tree_peak_memory=max(peak, observation.peak_rss))

    def run_shared(
        self, jobs: Sequence[Job], limits: Limits, *, cold: bool, cpu: int | None = None
    ) -> list[Observation]:
        """Runs two jobs at once on one CPU: `cpu`, or else the one that the launcher is on."""
        if len(jobs) != 2 or any(job.until for job in jobs):
            raise ValueError("a shared pair needs two jobs that end by themselves")
        self._send(wire.request_fields("shared", jobs, [0, 1], limits, cold=cold, cpu=cpu))
        return self._receive()

    def start_service(self, job: Job, limits: Limits, cpu: int | None = None) -> Observation:
        """Starts a server, on that CPU if one is named, and waits for the job's `until`.

        If the ending is `READY`, the server runs on, and the next call must be `stop_service`.
        """
        self._send(wire.request_fields("start", [job], [0], limits, cpu=cpu))
        return self._receive()[0]

    def service_processes(self) -> "ServiceProcesses":
        """Returns the processes of the server that is running."""
        from pairbench.probe.service_processes import ServiceProcesses

        return ServiceProcesses(self._process.pid)

    def stop_service(self) -> Observation:
        """Stops the server and its descendants. The ending is `READY` unless it had exited."""
        self._send(wire.request_fields("stop", [], [], Limits()))
        return self._receive()[0]

    def _send(self, fields: wire.Fields) -> None:
        with contextlib.suppress(BrokenPipeError):  # `_read` then reports why the launcher ended.
            self._requests.write(wire.encode_request(fields))
            self._requests.flush()

    def _receive(self) -> list[Observation]:
        (size,) = wire.SIZE.unpack(self._read(wire.SIZE.size))
        return wire.decode_reply(self._read(size))

    def _read(self, size: int) -> bytes:
        data = self._replies.read(size)
        if len(data) < size:
            cause = self._errors.read().decode(errors="replace").strip()
            raise AbortError(
                "environment-incomplete",
                f"The launcher ended early: {cause or 'it was killed'}.",
                f"{'Put that right' if cause else 'Check the free memory'}, and run again.",
            )
        return data
