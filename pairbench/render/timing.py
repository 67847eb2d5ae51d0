"""Words the timing of one command, for a terminal and as Markdown."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from pairbench.formats.outcome import Aborted, InvalidRun
from pairbench.formats.timing import Described, Timing
from pairbench.render import numbers
from pairbench.render.failures import Failure, last_lines, signal_name
from pairbench.render.markdown import escape, failure_blocks, note_block
from pairbench.render.terminal import labelled, print_notes
from pairbench.text import visible

_MOST_TIMES = 6
_HEADINGS = ("command", "mean ± σ", "median", "min", "max", "user", "system", "peak_rss", "runs")  # noqa: RUF001


def print_timing(timing: Timing, console: Console) -> None:
    """Prints the command, its figures and their notes, or else why it has none."""
    outcome = timing.outcome
    if outcome.kind == "summarized":
        mean, median, least, most, user, system, memory, runs = _figures(outcome)
        console.print(Text(visible(timing.command.text), "bold"), soft_wrap=True)
        lines = [
            (_HEADINGS[1] if outcome.elapsed.count > 1 else "elapsed", mean),
            ("median", median),
            ("range", f"{least} to {most}, in {runs} {'run' if runs == '1' else 'runs'}"),
            ("cpu", f"{user} user, {system} system"),
            ("peak_rss", memory),
        ]
        console.print(labelled(lines))
        if outcome.notes:
            console.print()
        print_notes(console, outcome.notes)
    for failure in timing_failures(timing):
        first, *rest = failure._replace(next_action=None).lines()
        console.print(Text(visible(first), "bold"))
        for line in filter(None, (*rest, failure.next_action)):
            console.print(Text(visible(line)), soft_wrap=True)


def timing_markdown(timing: Timing) -> str:
    """Returns a table of one row and its notes, or else why there are no figures."""
    outcome = timing.outcome
    blocks = [block for failure in timing_failures(timing) for block in failure_blocks(failure)]
    if outcome.kind == "summarized":
        rule = [":--", *["--:"] * (len(_HEADINGS) - 1)]
        lines = (_HEADINGS, rule, [escape(timing.command.text), *_figures(outcome)])
        blocks = [
            "\n".join(f"| {' | '.join(line)} |" for line in lines),
            *map(note_block, outcome.notes),
        ]
    return "\n\n".join(blocks) + "\n"


def _figures(outcome: Described) -> list[str]:
    """Returns the texts under the headings after the command's. The times share one unit."""
    elapsed = outcome.elapsed

    def time(seconds: float) -> str:
        return numbers.amount(seconds, "seconds", elapsed.median)

    return [
        time(elapsed.mean) + ("" if elapsed.stdev is None else f" ± {time(elapsed.stdev)}"),
        *map(time, (elapsed.median, elapsed.min, elapsed.max)),
        *map(time, (outcome.user_cpu.mean, outcome.system_cpu.mean)),
        numbers.amount(outcome.peak_rss.max, "bytes"),
        f"{elapsed.count:,}",
    ]


def timing_failures(timing: Timing) -> Iterator[Failure]:
    """Yields why the timing has no figures: nothing if it has them."""
    outcome = timing.outcome
    if outcome.kind == "aborted":
        yield _abort(timing, outcome)
    elif outcome.kind == "failed":
        yield from (_failure(timing, invalid) for invalid in outcome.invalid)


def _abort(timing: Timing, outcome: Aborted) -> Failure:
    done = [run.elapsed for run in timing.runs if run.status == "ok"]
    times = ", ".join(numbers.amount(time, "seconds") for time in done[:_MOST_TIMES])
    rest = f" and {len(done) - _MOST_TIMES:,} more" if len(done) > _MOST_TIMES else ""
    finished = (("finished runs", times + rest),) if done else ()
    what = f"Aborted ({outcome.code}): {outcome.reason}"
    return Failure(what, outcome.next_action, finished=finished)


def _failure(timing: Timing, invalid: InvalidRun) -> Failure:
    run, command = timing.runs[invalid.run], timing.command
    what = {
        "nonzero-exit": f"exited with {run.exit_code}",
        "signal": f"was ended by signal {run.signal}{signal_name(run.signal)}",
        "timeout": f"timed out after {numbers.amount(run.elapsed, 'seconds')}",
    }.get(invalid.code, "did not start")
    hook = {"prepare": command.prepare, "conclude": command.conclude}.get(run.kind)
    remedy = "Run the command yourself to see why."
    if invalid.code == "timeout":
        remedy = "Raise --timeout, or give the program less to do."
    elif invalid.code == "nonzero-exit" and hook:
        remedy = "Fix it, or end it with `|| true` if that is no fault."
    elif invalid.code == "nonzero-exit":
        remedy = "Fix the command, or pass --ignore-failure if that is no fault."
    when = "the warm-up" if run.kind == "warmup" else f"run {invalid.run}"
    return Failure(
        f"Failed: --{run.kind} {what}." if hook else f"Failed: the command {what} in {when}.",
        remedy,
        hook or command.text,
        last_lines(invalid.stderr_tail),
    )
