"""A report for a terminal of 80 columns."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from pairbench.formats.contract import title
from pairbench.formats.metrics import JUDGED_BY_DEFAULT
from pairbench.formats.outcome import SIGNALS, Cell, Failed, Summarized
from pairbench.formats.report import Report
from pairbench.render import figures, tables, wording
from pairbench.render.text import visible

WIDTH = 80
_FEW_WORKLOADS = 3
_STYLES = {"regressed": "bold red", "improved": "bold green", "no-signal": "yellow"}
_LEFT_ALIGNED = ("metric", "side", "observed", "verdict", "elapsed")


def print_report(report: Report, console: Console, *, details: bool = False) -> None:
    """Prints the answer, then the figures, then the notes."""
    outcome = report.outcome
    if outcome.kind == "aborted":
        console.print(_text(f"Aborted ({outcome.code}): {outcome.reason}", "bold"))
        console.print(_text(outcome.next_action))
    elif outcome.kind == "failed":
        _print_failure(report, outcome, console)
    else:
        _print_summary(report, outcome, console, details=details)


def _print_failure(report: Report, outcome: Failed, console: Console) -> None:
    for invalid in outcome.invalid:
        console.print(_text(wording.failure(report, invalid), "bold"))
        console.print(_labelled([("command", wording.failed_command(report, invalid))]))
        for line in wording.tail_lines(invalid):
            console.print(_labelled([("      |", line)]))


def _print_summary(report: Report, outcome: Summarized, console: Console, *, details: bool) -> None:
    console.print(_text(outcome.headline, "bold"), end="\n\n")
    console.print(_labelled(wording.side_lines(report)), end="\n")
    compact = len(outcome.workloads) > _FEW_WORKLOADS and not details
    if compact:
        _print_table(console, ("elapsed", *tables.COMPARISON[1:]), _overview(outcome))
    for workload in outcome.workloads:
        if compact and workload.observed is None:
            continue
        if len(outcome.workloads) > 1:
            console.print()
            console.print(_text(title(workload.name, workload.fixture), "bold"))
        spaced = len(outcome.workloads) == 1
        if not compact:
            cells = [c for c in workload.cells if details or _is_main(c)]
            _print_table(
                console, tables.COMPARISON, map(tables.comparison_row, cells), spaced=spaced
            )
        if details:
            _print_table(console, tables.STATISTICS, tables.statistics_rows(workload))
        if workload.observed:
            _print_table(
                console, tables.OBSERVED, tables.observed_rows(workload), spaced=not compact
            )

    console.print()
    for note in wording.remarks(report, outcome):
        prefix, style = ("Warning: ", "yellow") if note.warning else ("", "")
        console.print(_text(prefix + note.text, style))
    console.print(_text(wording.method(report), "dim"))


def _is_main(cell: Cell) -> bool:
    return cell.verdict is not None or cell.metric in JUDGED_BY_DEFAULT


def _overview(outcome: Summarized) -> Iterable[list[str]]:
    """Each workload's elapsed time, and below it any other cell that signals."""
    for workload in outcome.workloads:
        for cell in workload.cells:
            _, *row = tables.comparison_row(cell)
            if cell.metric == "elapsed":
                yield [title(workload.name, workload.fixture), *row]
            elif cell.verdict in SIGNALS:
                yield [f"  {cell.metric}", *row]


def _print_table(
    console: Console, headings: Sequence[str], rows: Iterable[list[str]], *, spaced: bool = True
) -> None:
    """Columns with nothing to say are left out, and only the first may wrap."""
    body = list(rows)
    shown = [i for i in range(len(headings)) if any(r[i] not in ("", figures.ABSENT) for r in body)]
    table = Table(
        box=None, padding=(0, 1), pad_edge=False, collapse_padding=False, header_style="dim"
    )
    for index in shown:
        table.add_column(
            headings[index],
            justify="left" if headings[index] in _LEFT_ALIGNED else "right",
            no_wrap=index > 0,
            overflow="fold",
        )
    for row in body:
        style = _STYLES.get(row[-1].rstrip("*"), "")
        table.add_row(*(_text(row[i], style if headings[i] == "verdict" else "") for i in shown))
    console.print(Padding(table, (int(spaced), 0, 0, 0), expand=False))


def _labelled(lines: Iterable[tuple[str, str]]) -> Table:
    grid = Table.grid(padding=(0, 2, 0, 0))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in lines:
        grid.add_row(label, _text(text))
    return grid


def _text(text: str, style: str = "") -> Text:
    return Text(visible(text), style=style, overflow="fold")
