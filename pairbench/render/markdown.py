"""A report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pairbench.formats.contract import title
from pairbench.formats.outcome import Failed, Note, Summarized
from pairbench.formats.report import Report
from pairbench.render import remarks, tables, wording
from pairbench.render.facts import facts
from pairbench.render.text import visible

# An underscore between two letters or digits is no markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])")
# GitHub links these after it has undone escapes, so only a character in between stops it.
_AUTOLINK = re.compile(r"(?<=[@#])(?=\S)|(?<=:)(?=//|[\w+-]+:)|(?<=www)(?=\.)", re.IGNORECASE)
_WORD_JOINER = "&#8288;"
# Up to the mark that would make a line a list item or a rule.
_BLOCK_MARK = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+]))")
_LEFT_ALIGNED = ("workload", "metric", "side", "observed", "verdict")


def render_markdown(report: Report) -> str:
    """The answer and the judged cells, with all statistics folded away below."""
    outcome = report.outcome
    blocks: Iterable[str]
    if outcome.kind == "aborted":
        blocks = [
            f"**Aborted ({outcome.code}):** {escape(outcome.reason)}",
            _paragraph(outcome.next_action),
        ]
    elif outcome.kind == "failed":
        blocks = _failure(report, outcome)
    else:
        blocks = _summary(report, outcome)
    return "\n\n".join(blocks) + "\n"


def escape(text: str) -> str:
    """Text that stays text within a line: no markup, link, mention or new table cell."""
    pieces = _AUTOLINK.split(visible(text))
    return _WORD_JOINER.join(_MARKUP.sub(r"\\\g<0>", piece) for piece in pieces)


def _paragraph(text: str) -> str:
    """Text that stays text at the start of a line."""
    return _BLOCK_MARK.sub(r"\g<0>\\", escape(text).lstrip())


def _note(note: Note) -> str:
    return f"**Warning:** {escape(note.text)}" if note.warning else _paragraph(note.text)


def _list(items: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- {label}: {escape(text)}" for label, text in items)


def _failure(report: Report, outcome: Failed) -> Iterator[str]:
    for invalid in outcome.invalid:
        yield f"**{escape(wording.failure(report, invalid))}**"
        command = visible(wording.failed_command(report, invalid))
        text = "\n".join([f"$ {command}", *wording.tail_lines(invalid)])
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        yield f"{fence}text\n{text}\n{fence}"


def _summary(report: Report, outcome: Summarized) -> Iterator[str]:
    yield f"**{escape(outcome.headline)}**"
    yield from map(_note, remarks.beside_headline(outcome))
    yield _list(wording.side_lines(report))
    shown = tables.main_cells if len(outcome.workloads) == 1 else tables.overview_cells
    cells = [(workload, cell) for workload in outcome.workloads for cell in shown(workload)]
    cells.sort(key=lambda entry: entry[1].verdict != "regressed")
    rows = ([title(w.name, w.fixture), *tables.comparison_row(cell)] for w, cell in cells)
    yield _table(("workload", *tables.COMPARISON), rows)
    yield from map(_note, remarks.below_table(report, outcome, shown))
    yield from map(_note, remarks.time_to_decide(outcome))
    yield _paragraph(wording.method(report))
    yield "<details><summary>All metrics, and what was measured</summary>"
    yield from _details(report, outcome)
    yield "</details>"


def _details(report: Report, outcome: Summarized) -> Iterator[str]:
    yield _list(facts(report))
    for workload in outcome.workloads:
        yield f"#### {escape(title(workload.name, workload.fixture))}"
        yield _table(tables.COMPARISON, map(tables.comparison_row, workload.cells))
        if rules := wording.rules(report, workload):
            yield _paragraph(rules)
        yield _table(tables.STATISTICS, tables.statistics_rows(workload))
        if workload.observed:
            yield _table(tables.OBSERVED, tables.observed_rows(workload))


def _table(headings: Sequence[str], rows: Iterable[list[str]]) -> str:
    rule = [":--" if heading in _LEFT_ALIGNED else "--:" for heading in headings]
    lines = [headings, rule, *([escape(text) for text in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
