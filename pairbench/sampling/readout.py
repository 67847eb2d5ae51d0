"""What a finished run printed and reported, as fields of its record."""

from collections.abc import Callable
from typing import Any

from pairbench.formats.contract import SIDES
from pairbench.formats.run import Run
from pairbench.formats.workload import Harness
from pairbench.probe.invocation import Job, Observation
from pairbench.readers.harnesses import registry
from pairbench.readers.harnesses.readings import NoResultsError
from pairbench.readers.output_digest import output_digest
from pairbench.readers.verdict_line import read_verdict_line
from pairbench.readers.verdict_search import StreamError
from pairbench.sampling.case import Case
from pairbench.sides.setup_commands import tail_of


def read_out(
    case: Case, run: Run, job: Job, seen: Observation, check: Callable[[], None]
) -> dict[str, Any]:
    """For a whole run that succeeded. `check` is called now and then, and may raise."""
    workload, fields, timing_line = case.workload, {}, b""
    kept = job.capture if seen.stdout_bytes <= job.capture_limit else None
    if workload.harness:
        return _read_harness(workload.harness, case, run, job, seen)
    if workload.phases:
        on_stdout = workload.phase_source == "stdout"
        try:
            path = kept if on_stdout else case.stages[SIDES.index(run.side)].metrics
            if path is None:
                raise StreamError("stream-undecodable", "stdout is too large to keep")
            line = read_verdict_line(path, workload.phases, check)
        except StreamError as error:
            return {
                "status": error.code,
                "stream_fault": str(error),
                "stderr_tail": seen.stderr_tail,
            }
        case.learn_phases(line.phases, line.overlapping)
        beside = sorted(line.overlapping.union(workload.phases.overlapping))
        fields = {
            "phases": line.phases,
            "overlapping": beside or None,
            "counts": line.counts or None,
        }
        timing_line = line.text if on_stdout else b""
    if kept is None:
        return fields
    digest = output_digest(
        kept,
        case.own_paths,
        in_any_order=workload.same_work == "sorted-lines",
        check=check,
        timing_line=timing_line,
        ignore=workload.ignore,
    )
    return {**fields, "output_digest": digest}


def _read_harness(
    harness: Harness, case: Case, run: Run, job: Job, seen: Observation
) -> dict[str, Any]:
    results = case.stages[SIDES.index(run.side)].metrics
    assert results and job.capture
    # pytest and Go tell what went wrong on stdout.
    failure = {"status": "nonzero-exit", "stderr_tail": seen.stderr_tail or tail_of(job.capture)}
    try:
        readings = registry.collect(harness, results, job.capture, case.workload.better)
    except (NoResultsError, ValueError) as error:
        code = "stream-invalid" if isinstance(error, NoResultsError) else "stream-undecodable"
        fault = str(error).encode(errors="backslashreplace").decode()[:500]
        return failure if seen.exit_code else failure | {"status": code, "stream_fault": fault}
    if seen.exit_code and "failed" not in readings.mishaps.values():
        return failure
    if run.kind == "warmup":
        case.learn_figures(readings.figures.values())
    return {"figures": readings.values(), "mishaps": readings.mishaps or None}
