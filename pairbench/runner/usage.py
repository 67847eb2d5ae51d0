"""Turns the probe's observations into the fields of a stored run."""

from typing import Any

from pairbench.formats.run import Leftovers, RunStatus, Tasks
from pairbench.probe.invocation import Ending, Job, Observation

_STATUS: dict[Ending, RunStatus] = {
    Ending.TIMED_OUT: "timeout",
    Ending.OUT_OF_BUDGET: "cut",
    Ending.NOT_STARTED: "not-started",
}


def usage_fields(seen: Observation, job: Job) -> dict[str, Any]:
    """Returns the fields of a `Usage` record for one run of the job."""
    status: RunStatus = "ok"
    if not job.accepts(seen):
        status = _STATUS.get(seen.ending, "nonzero-exit" if seen.signal is None else "signal")
        if seen.service_fault:
            unready = seen.service_fault == "never-ready" and status not in ("cut", "not-started")
        else:
            unready = bool(job.until) and seen.exit_code == 0
        status = "never-ready" if unready else status
    leftovers = None
    if seen.leftovers:
        leftovers = Leftovers(count=seen.leftovers, names=sorted(set(seen.leftover_names)))
    return {
        "status": status,
        "exit_code": seen.exit_code,
        "signal": seen.signal,
        "elapsed": seen.elapsed,
        "first_stdout": seen.first_stdout,
        "cpu": round(seen.user_cpu + seen.system_cpu, 9),
        "user_cpu": seen.user_cpu,
        "system_cpu": seen.system_cpu,
        "peak_rss": seen.peak_rss,
        "stdout_bytes": seen.stdout_bytes,
        "stderr_tail": None if status == "ok" else seen.stderr_tail,
        "leftovers": leftovers,
        "read_bytes": seen.read_bytes,
        "read_calls": seen.read_calls,
        "tree_peak_memory": seen.tree_peak_memory,
    }


def first_stderr_line(seen: Observation) -> str | None:
    """Returns the first line of stderr that is not blank, if the run wrote one."""
    return next(iter(seen.stderr_start.strip().splitlines()), None)


def tasks_of(seen: Observation, job: Job) -> Tasks | None:
    """Returns the record of what a watched run's tasks did, or None if it was not watched."""
    if seen.task_stats is None:
        return None
    # A file can be open too briefly to be seen, but the kernel counts the blocks written.
    written = sorted(seen.task_stats.written)
    writes = bool(written) or (seen.blocks_written > 0 and job.scratch is None)
    return Tasks(**seen.task_stats._asdict() | {"written": written or None}, writes=writes)
