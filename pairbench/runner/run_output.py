"""Passes what a finished run wrote to the readers that its workload calls for."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pairbench.formats.contract import Figure
from pairbench.formats.workload import Workload
from pairbench.probe.invocation import Job, Observation
from pairbench.readers.harnesses import registry
from pairbench.readers.harnesses.readings import NoResultsError
from pairbench.readers.output_digest import output_digest
from pairbench.readers.verdict_line import read_verdict_line
from pairbench.readers.verdict_search import StreamError
from pairbench.sides.setup_commands import tail_of
from pairbench.workloads.prepared import PreparedScenario


class RunOutput(NamedTuple):
    """What was read from one run's output."""

    fields: dict[str, Any]
    """The fields to set in the run's record. They include a `status` if the output is unusable."""
    figures: Sequence[Figure] = ()
    """The figures that a harness reported."""


def read_output(
    prepared: PreparedScenario, side: int, job: Job, seen: Observation, check: Callable[[], None]
) -> RunOutput:
    """Reads the output of a whole run that succeeded. `check` may raise to stop a long read."""
    workload, scratch = prepared.workload, prepared.sides[side].scratch
    metrics = scratch.metrics if scratch else None
    if workload.harness:
        assert metrics and job.capture
        return _read_harness(workload, metrics, job.capture, seen)
    stdout = job.capture if seen.stdout_bytes <= job.capture_limit else None
    fields: dict[str, Any] = {}
    timing_line = b""
    if workload.phases:
        on_stdout = workload.phase_source == "stdout"
        try:
            path = stdout if on_stdout else metrics
            if path is None:
                raise StreamError("stream-undecodable", "stdout is too large to keep")
            line = read_verdict_line(path, workload.phases, check)
        except StreamError as error:
            return RunOutput(
                {"status": error.code, "stream_fault": str(error), "stderr_tail": seen.stderr_tail}
            )
        fields = {
            "phases": line.phases,
            "overlapping": sorted(line.overlapping.union(workload.phases.overlapping)) or None,
            "counts": line.counts or None,
        }
        timing_line = line.text if on_stdout else b""
    if stdout:
        ports = {f":{seen.service_port}": "port"} if seen.service_port else {}
        fields["output_digest"] = output_digest(
            stdout,
            {**prepared.own_paths, **ports},
            in_any_order=workload.same_work == "sorted-lines",
            check=check,
            timing_line=timing_line,
            ignore=workload.ignore,
        )
    return RunOutput(fields)


def read_shared_output(
    prepared: PreparedScenario, side: int, job: Job, seen: Observation
) -> RunOutput:
    """Reads a harness's figures on the CPU clock, from a shared run that succeeded."""
    scratch = prepared.sides[side].scratch
    assert scratch and job.capture
    return _read_harness(prepared.workload, scratch.metrics, job.capture, seen, shared=True)


def _read_harness(
    workload: Workload, results: Path, stdout: Path, seen: Observation, *, shared: bool = False
) -> RunOutput:
    """Reads a harness's results. It may exit with 1 only if they name a benchmark that failed."""
    assert workload.harness
    # Some harnesses say what went wrong on stdout.
    failure = {"status": "nonzero-exit", "stderr_tail": seen.stderr_tail or tail_of(stdout)}
    try:
        readings = registry.collect(
            workload.harness, results, stdout, workload.better, shared=shared
        )
    except (NoResultsError, ValueError) as error:
        if not seen.exit_code:
            code = "stream-invalid" if isinstance(error, NoResultsError) else "stream-undecodable"
            fault = str(error).encode(errors="backslashreplace").decode()[:500]
            failure |= {"status": code, "stream_fault": fault}
        return RunOutput(failure)
    if seen.exit_code and "failed" not in readings.mishaps.values():
        return RunOutput(failure)
    fields = {"figures": readings.values(), "mishaps": readings.mishaps or None}
    return RunOutput(fields, list(readings.figures.values()))
