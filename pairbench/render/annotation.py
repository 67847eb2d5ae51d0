"""A report, or a warning, as one workflow command of GitHub Actions."""

from collections.abc import Iterator

from pairbench.formats.contract import title
from pairbench.formats.outcome import Summarized
from pairbench.formats.report import Bundle, Report
from pairbench.formats.suite import DEFAULT_ENTRY
from pairbench.render import contests, failures, figures, footnotes
from pairbench.render.text import defused, visible

_MOST_CHARACTERS = 4000
_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})


def annotation(report: Report) -> str:
    """One line, whatever the names and the programs' output hold."""
    outcome = report.outcome
    if outcome.kind == "summarized":
        regressions = list(_regressions(outcome))
        command = "error title=Bench regression" if regressions else "notice title=Bench"
        notes = (note.text for note in footnotes.beside_headline(outcome))
        lines = [outcome.headline, *notes, *regressions]
    else:
        command = f"error title=Bench {outcome.kind}"
        lines = [line for failure in failures.of(report) for line in failure.lines()]
    if report.entry != DEFAULT_ENTRY:
        lines[0] = f"{report.entry}: {lines[0]}"
    return _command(command, lines)


def contest_annotation(bundle: Bundle) -> str:
    """A rival that is slower is no regression."""
    outcomes = [report.outcome for report in bundle.reports]
    command = "notice title=Bench"
    if stopped := [outcome.kind for outcome in outcomes if outcome.kind != "summarized"]:
        command = f"error title=Bench {stopped[0]}"
    elif bundle.contest == "commands" and any(
        any(_regressions(outcome)) for outcome in outcomes if outcome.kind == "summarized"
    ):
        command = "error title=Bench regression"
    why = (line for r in bundle.reports for one in failures.of(r) for line in one.lines())
    return _command(command, [contests.headline(bundle), *why])


def warning(text: str) -> str:
    """For what went amiss in a job that still passes, whose log nobody would read."""
    return _command("warning title=Bench", [text])


def _command(command: str, lines: list[str]) -> str:
    message = defused("\n".join(map(visible, lines)))
    if len(message) > _MOST_CHARACTERS:
        message = message[:_MOST_CHARACTERS] + "..."
    return f"::{command}::{message.translate(_ESCAPES)}"


def _regressions(outcome: Summarized) -> Iterator[str]:
    for workload in outcome.workloads:
        for cell in workload.cells:
            if cell.verdict == "regressed":
                base, head = figures.medians(cell)
                name = title(workload.name, workload.fixture)
                yield f"{name}, {cell.name}: {figures.change(cell)}, from {base} to {head}"
