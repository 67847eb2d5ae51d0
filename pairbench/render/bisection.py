"""What `bisect` says. It holds users' text, not yet escaped."""

from collections.abc import Iterator

from pairbench.analysis.comparability import overlay_notes
from pairbench.analysis.outcomes import explains_most
from pairbench.formats.outcome import Cell
from pairbench.formats.report import Report
from pairbench.render import numbers
from pairbench.render.failures import failures

_SHORT = 12
_WHY = {
    "unmeasurable": "The commits between could not be built, run or compared.",
    "gradual": "No single commit accounts for it, so it may have come gradually.",
    "unclear": "The runs were too few to tell. Raise --budget, or lower the workload's size.",
    "stopped": "The search was stopped, or its budget ran out. It can go on from this range.",
}


def unbuilt(end: str, good: str, bad: str) -> Iterator[str]:
    """Yields the lines for a good or bad end that does not build. The last is the range."""
    commit, other = (good, "a later") if end == "good" else (bad, "an earlier")
    yield f"The {end} commit {commit[:_SHORT]} does not build, so nothing was compared."
    yield f"Correct [build] in the suite, or give {other} commit as --{end}."
    yield f"{good}..{bad}"


def unconfirmed(good: str, bad: str, *, ruled_out: bool) -> Iterator[str]:
    """Yields the lines for no change. They end with the range, unless one was ruled out."""
    yield "No regression or improvement from the good commit to the bad one was confirmed."
    if not ruled_out:
        yield f"{good}..{bad}"


def confirmed(workload: str, cell: Cell, commits: int) -> str:
    """Returns the line that names the change that is searched for."""
    return f"Over {_commits(commits)}, {cell.name} {cell.verdict} in {workload}: {_change(cell)}."


def overlay(report: Report) -> Iterator[str]:
    """Yields a line for each note on the overlay."""
    for note in overlay_notes(report.sides):
        yield f"Warning: {note.text}" if note.warning else note.text


def step(head: str, base: str, report: Report, cell: Cell | None) -> str:
    """Returns the line for one measurement of the search."""
    start = f"{head[:_SHORT]} against {base[:_SHORT]}:"
    if cell:
        return f"{start} {_change(cell)}, {cell.verdict}"
    outcome = report.outcome
    why = outcome.headline if outcome.kind == "summarized" else failures(report)[0].what
    return f"{start} skipped. {why}"


def culprit(commit: str, subject: str, cell: Cell, whole: Cell) -> Iterator[str]:
    """Yields the lines that name the first slow or fast commit. The last is its hash alone."""
    speed = "fast" if whole.verdict == "improved" else "slow"
    yield f"The first {speed} commit is {commit[:_SHORT]}: {subject}"
    yield f"Against its parent, {cell.name} changed by {_change(cell)}."
    if not explains_most(cell, whole):
        yield f"Much of the {_noun(whole)} came later, and this part may have been undone since."
        yield "To find the rest, give this commit as --good."
    yield commit


def range_left(good: str, bad: str, commits: int, why: str, whole: Cell) -> Iterator[str]:
    """Yields the lines for a search that named no commit. The last is the range alone."""
    yield f"The {_noun(whole)} lies within {_commits(commits)}."
    yield _WHY[why]
    yield f"{good}..{bad}"


def _noun(whole: Cell) -> str:
    return "improvement" if whole.verdict == "improved" else "regression"


def _change(cell: Cell) -> str:
    return numbers.change(cell) + (f" ({numbers.interval(cell)})" if cell.interval else "")


def _commits(count: int) -> str:
    return f"{count:,} {'commit' if count == 1 else 'commits'}"
