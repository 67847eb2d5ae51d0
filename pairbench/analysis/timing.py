"""Describes the runs of one command alone, and notes what could mislead their reader."""

import statistics
from collections.abc import Iterator, Sequence

from pairbench.formats.contract import Host
from pairbench.formats.model import listed
from pairbench.formats.outcome import Failed, InvalidRun, Note
from pairbench.formats.timing import Described, Statistics, TimedCommand, TimedRun, Timing

ENOUGH_RUNS = 10
_OUTLIER_DEVIATIONS = 10 * 1.4826  # Ten standard deviations, in median absolute deviations.
_NOTABLE_SHIFT = 0.02
_NOTABLE_DRIFT = 0.1
_COLD_FACTOR = 2
_PREEMPTION_SECONDS = 0.01  # What another process can take from any run.
_SHELL_MATTERS_SECONDS = 0.005


def recomputed_timing(timing: Timing) -> Timing:
    """Returns the timing with the outcome that its raw runs give."""
    if timing.outcome.kind == "aborted":
        return timing
    return timing.model_copy(update={"outcome": describe(timing.command, timing.host, timing.runs)})


def describe(command: TimedCommand, host: Host, runs: Sequence[TimedRun]) -> Described | Failed:
    """Returns the statistics of the samples, or else the runs that failed."""
    invalid = [
        InvalidRun(
            run=index, code=run.status, exit_code=run.exit_code, stderr_tail=run.stderr_tail or ""
        )
        for index, run in enumerate(runs)
        if run.status != "ok" and run.status != "cut"
    ]
    if invalid:
        return Failed(invalid=invalid)
    samples = [run for run in runs if run.kind == "sample" and run.status == "ok"]
    warm_ups = [run for run in runs if run.kind == "warmup"]
    times = [run.elapsed for run in samples]
    return Described(
        elapsed=_statistics(times),
        cpu=_statistics([run.cpu for run in samples]),
        user_cpu=_statistics([run.user_cpu for run in samples]),
        system_cpu=_statistics([run.system_cpu for run in samples]),
        peak_rss=_statistics([run.peak_rss for run in samples]),
        notes=[
            *_work_notes(samples),
            *_spread_notes(times),
            *_condition_notes(command, host, statistics.median(times)),
            *(note for run in warm_ups for note in _warm_up_notes(run, max(times))),
        ],
    )


def _statistics(values: Sequence[float]) -> Statistics:
    return Statistics(
        count=len(values),
        mean=statistics.fmean(values),
        stdev=statistics.stdev(values) if len(values) > 1 else None,
        median=statistics.median(values),
        min=min(values),
        max=max(values),
    )


def _work_notes(samples: Sequence[TimedRun]) -> Iterator[Note]:
    """Yields the warnings that the runs may not have done all their work."""
    if codes := [run.exit_code for run in samples if run.exit_code]:
        text = (
            f"{len(codes):,} of {len(samples):,} runs exited with "
            f"{listed([*map(str, sorted(set(codes)))])}, which was ignored."
        )
        yield Note(code="failure-ignored", text=text, warning=True)
    if left := [run.leftovers for run in samples if run.leftovers]:
        names = listed(sorted({name for one in left for name in one.names}))
        text = f"It left processes running, which were ended and not waited for: {names}."
        yield Note(code="leftover-processes", text=text, warning=True)


def _spread_notes(times: Sequence[float]) -> Iterator[Note]:
    """Yields the warnings that a mean and a standard deviation describe the times badly."""
    if len(times) < ENOUGH_RUNS:
        text = f"With under {ENOUGH_RUNS} runs, these figures say little about the spread."
        yield Note(code="few-runs", text=text)
        return
    third = len(times) // 3
    early, late = (statistics.quantiles(part, n=4) for part in (times[:third], times[-third:]))
    apart = late[0] > early[2] or late[2] < early[0]
    if apart and early[1] and abs(drift := late[1] / early[1] - 1) > _NOTABLE_DRIFT:
        text = (
            f"The last third of the runs took {abs(drift):.0%} {'more' if drift > 0 else 'less'} "
            "time than the first. The machine's load changed, or each run leaves something "
            "behind, which --prepare can reset."
        )
        yield Note(code="drift", text=text, warning=True)
    median = statistics.median(times)
    limit = _OUTLIER_DEVIATIONS * statistics.median(abs(time - median) for time in times)
    usual = [time for time in times if abs(time - median) <= limit]
    mean = statistics.fmean(usual)
    if mean and abs(shift := statistics.fmean(times) / mean - 1) > _NOTABLE_SHIFT:
        text = (
            f"Outliers, in {len(times) - len(usual):,} of {len(times):,} runs, move the mean by "
            f"{shift:+.0%}. The median describes the typical run better."
        )
        yield Note(code="outliers", text=text, warning=True)


def _condition_notes(command: TimedCommand, host: Host, median: float) -> Iterator[Note]:
    """Yields the warnings that the times hold more than the command's own work."""
    if command.shell and median < _SHELL_MATTERS_SECONDS:
        text = (
            "The times include starting sh, which is a large part of a run under "
            f"{_SHELL_MATTERS_SECONDS * 1000:g} ms. Leave out --shell if you can."
        )
        yield Note(code="shell-start", text=text, warning=True)
    if host.load_average >= host.cpu_count:
        text = (
            f"The machine was busy, with a load of {host.load_average:.1f} on {host.cpu_count} "
            f"{'CPU' if host.cpu_count == 1 else 'CPUs'}, so the times may be too long."
        )
        yield Note(code="busy-host", text=text, warning=True)


def _warm_up_notes(run: TimedRun, slowest: float) -> Iterator[Note]:
    if run.stderr_line:
        yield Note(code="stderr", text=f"It wrote to stderr, starting with: {run.stderr_line}")
    if slowest and run.elapsed > max(_COLD_FACTOR * slowest, slowest + _PREEMPTION_SECONDS):
        text = (
            f"The warm-up took {run.elapsed / slowest:.1f} times as long as the slowest timed run. "
            "If it filled a cache or did the work for good, undo that with --prepare."
        )
        yield Note(code="slow-warmup", text=text, warning=True)
