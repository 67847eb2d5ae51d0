"""Renders a result as a comment on a pull request."""

from collections.abc import Iterator

from pairbench.analysis import outcomes
from pairbench.formats.contract import title
from pairbench.formats.outcome import SIGNALS, Cell
from pairbench.formats.report import Bundle
from pairbench.formats.suite import DEFAULT_ENTRY
from pairbench.render import footnotes, tables, wording
from pairbench.render.markdown import escape, table

_MOST_CHARACTERS = 400
_MOST_ENTRIES = 10
_MOST_NOTES = 10


def render_comment(bundle: Bundle, link: str, most_bytes: int) -> str:
    """Returns the comment for a bundle, in at most `most_bytes`.

    The largest regressions come first, and the rows that do not fit are counted.
    """
    head = escape(str(bundle.reports[0].sides.head.commit)[:12])
    intro = [f"### Benchmarks of {head}", *_headlines(bundle)]
    ranked = sorted(_cells(bundle), key=lambda entry: _row_order(entry[1]))
    rows = ([name[:_MOST_CHARACTERS], *tables.comparison_row(cell)] for name, cell in ranked)
    lines = table(("workload", *tables.COMPARISON), rows).split("\n")
    outro = "\n\n".join(
        [*list(dict.fromkeys(_notes(bundle)))[:_MOST_NOTES], f"[The whole result]({link})"]
    )

    start = _clipped("\n\n".join(intro), most_bytes // 4) + "\n\n"
    outro = outro if len(outro.encode()) < most_bytes // 4 else f"[The whole result]({link})"
    body = _clipped("\n".join(lines), most_bytes - len((start + outro).encode()) - 100)
    left_out = len(lines) - len(body.split("\n"))
    more = f"{left_out:,} more rows do not fit here.\n\n" if left_out else ""
    return f"{start}{body}\n\n{more}{outro}\n"


def render_no_result(commit: str, cause: str, link: str) -> str:
    """Returns the comment that replaces a result which no longer fits the pull request."""
    return (
        f"### Benchmarks of {escape(commit[:12])}\n\n"
        f"There is no result: {escape(cause)}. [The run]({link})\n"
    )


def _clipped(text: str, most_bytes: int) -> str:
    """Returns as many whole lines of the text as fit."""
    return (text + "\n").encode()[:most_bytes].rpartition(b"\n")[0].decode()


def _headlines(bundle: Bundle) -> Iterator[str]:
    several = len(bundle.reports) > 1 or bundle.missing
    if several:
        yield f"**{escape(wording.bundle_headline(bundle)[:_MOST_CHARACTERS])}**"
    for report in bundle.reports if len(bundle.reports) <= _MOST_ENTRIES else ():
        if report.outcome.kind == "summarized":
            named = f"{report.entry}: " if several else ""
            base = f"Base is {escape(str(report.sides.base.commit)[:12])}."
            headline = (named + report.outcome.headline)[:_MOST_CHARACTERS].strip()
            yield f"**{escape(headline)}** {base}"


def _cells(bundle: Bundle) -> Iterator[tuple[str, Cell]]:
    for report in bundle.reports:
        named = "" if report.entry == DEFAULT_ENTRY else f"{report.entry}: "
        for _, workload in outcomes.results(report):
            for cell in tables.overview_cells(workload):
                yield named + title(workload.name, workload.fixture), cell


def _row_order(cell: Cell) -> tuple[int, float]:
    if cell.verdict not in SIGNALS:
        return len(SIGNALS), 0
    return SIGNALS.index(cell.verdict), -outcomes.size_of_change(cell)


def _notes(bundle: Bundle) -> Iterator[str]:
    for report in bundle.reports:
        if report.outcome.kind == "summarized":
            below = footnotes.below_table(report, report.outcome, tables.overview_cells)
            for note in (*footnotes.beside_headline(report.outcome), *below):
                label = "**Warning:**" if note.warning else "Note:"
                yield f"{label} {escape(note.text[:_MOST_CHARACTERS])}"
