"""A report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pairbench.formats.contract import title
from pairbench.formats.outcome import SIGNALS, Failed, Summarized
from pairbench.formats.report import Report
from pairbench.render import tables, wording
from pairbench.render.text import visible

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!#]")
# GitHub links these after it has undone escapes, so only a character in between stops it.
_AUTOLINK = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//|[\w+-]+:)|(?<=www)(?=\.)", re.IGNORECASE)
_WORD_JOINER = "&#8288;"
_LEFT_ALIGNED = ("workload", "metric", "side", "observed", "verdict")


def render_markdown(report: Report) -> str:
    """The answer and the judged cells, with all statistics folded away below."""
    outcome = report.outcome
    blocks: Iterable[str]
    if outcome.kind == "aborted":
        blocks = [
            f"**Aborted ({outcome.code}):** {escape(outcome.reason)}",
            escape(outcome.next_action),
        ]
    elif outcome.kind == "failed":
        blocks = _failure(report, outcome)
    else:
        blocks = _summary(report, outcome)
    return "\n\n".join(blocks) + "\n"


def escape(text: str) -> str:
    """Text that stays text: no markup, no link, no mention and no new table cell."""
    pieces = _AUTOLINK.split(visible(text))
    escaped = _WORD_JOINER.join(_MARKUP.sub(r"\\\g<0>", piece) for piece in pieces)
    return (
        re.sub(r"^(\s*\d*)([-+.)=])(?=\s|$|[-=])", r"\1\\\2", escaped.lstrip())
        if text != "-"
        else text
    )


def _failure(report: Report, outcome: Failed) -> Iterator[str]:
    for invalid in outcome.invalid:
        yield f"**{escape(wording.failure(report, invalid))}**"
        command = visible(wording.failed_command(report, invalid))
        text = "\n".join([f"$ {command}", *wording.tail_lines(invalid)])
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        yield f"{fence}text\n{text}\n{fence}"


def _summary(report: Report, outcome: Summarized) -> Iterator[str]:
    yield f"**{escape(outcome.headline)}**"
    yield "\n".join(f"- {name}: {escape(text)}" for name, text in wording.side_lines(report))
    cells = [
        (workload, cell)
        for workload in outcome.workloads
        for cell in workload.cells
        if cell.metric == "elapsed" or cell.verdict in SIGNALS or len(outcome.workloads) == 1
    ]
    cells.sort(key=lambda entry: entry[1].verdict != "regressed")
    rows = ([title(w.name, w.fixture), *tables.comparison_row(cell)] for w, cell in cells)
    yield _table(("workload", *tables.COMPARISON), rows)
    for note in wording.remarks(report, outcome):
        yield ("**Warning:** " if note.warning else "") + escape(note.text)
    yield escape(wording.method(report))

    yield "<details><summary>All metrics</summary>"
    for workload in outcome.workloads:
        yield f"#### {escape(title(workload.name, workload.fixture))}"
        if len(outcome.workloads) > 1:
            yield _table(tables.COMPARISON, map(tables.comparison_row, workload.cells))
        yield _table(tables.STATISTICS, tables.statistics_rows(workload))
        if workload.observed:
            yield _table(tables.OBSERVED, tables.observed_rows(workload))
    yield "</details>"


def _table(headings: Sequence[str], rows: Iterable[list[str]]) -> str:
    rule = [":--" if heading in _LEFT_ALIGNED else "--:" for heading in headings]
    lines = [headings, rule, *([escape(text) for text in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
